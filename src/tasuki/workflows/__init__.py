"""Workflow definitions, and the pure function that says what comes next."""
