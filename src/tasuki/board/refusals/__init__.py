"""Turns a refusal by the sandbox into a question, and the answer into a grant."""
