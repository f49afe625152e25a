"""Decides where a command in a workspace runs, and confines it there.

Start with `commands.py` and `box.py`. `user_tools/` finds the files that the user's tools need
inside, and `network/` decides what commands can connect to.
"""
