"""Works with this machine's processes, locks, pipes, sockets, files and folders."""
