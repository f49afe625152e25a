"""Gives a test a network that has nothing but loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from contextlib import contextmanager

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1


@contextmanager
def loopback_only():
    """Give this thread and its children only loopback. Yield whether the system allowed that."""
    if sys.platform != "linux":
        yield False
        return
    libc = ctypes.CDLL(None)
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    isolated = libc.unshare(_CLONE_NEWNET) == 0
    try:
        if isolated:
            with socket.socket() as probe:
                fcntl.ioctl(probe, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        yield isolated
    finally:
        assert not isolated or libc.setns(outside, _CLONE_NEWNET) == 0
        os.close(outside)
