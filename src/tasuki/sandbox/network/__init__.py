"""Connects a sandbox to the hosts and ports that it may reach, and to no others.

A connection arrives at `listeners.py`. For another host it goes on to `proxy.py`, which asks
`allow_list.py` and then connects by `routes.py`.
"""
