"""The gateway's REST API and its pages."""
