"""Finds the package registries that the user's tools and a project's files name.

No registry's host is written here. Each ecosystem has a module that says where to look, and
`ecosystems.py` lists those modules.
"""
