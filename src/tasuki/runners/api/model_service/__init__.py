"""The process that talks to a provider, for all the runs that use it. See `service_start.py`.

Loading a provider's library takes longer than a whole short run, and more memory. So one process
does that, and holds the key and the open connections. It keeps nothing between two requests.
"""
