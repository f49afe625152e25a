"""The REST API and the web board."""
