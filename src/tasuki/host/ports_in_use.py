"""Reads Linux's list of listening TCP ports. Unlike a trial connection, that disturbs no server."""

import re
import socket
import sys
from contextlib import suppress
from pathlib import Path

_LISTENING = "0A"


def listening_on_localhost() -> set[int]:
    """Return the ports that answer on localhost."""
    reachable = {"127.0.0.1", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1"}
    ports = set()
    for name, family in (("tcp", socket.AF_INET), ("tcp6", socket.AF_INET6)):
        with suppress(OSError):
            for row in Path("/proc/thread-self/net", name).read_text("ascii").splitlines()[1:]:
                _, local_end, _, state, *_ = row.split()
                address, port = local_end.split(":")
                if state == _LISTENING and _address_text(address, family) in reachable:
                    ports.add(int(port, 16))
    return ports


def _address_text(digits: str, family: int) -> str:
    """Read an address as the kernel prints it: in words of 32 bits, in the processor's order."""
    words = [int(word, 16) for word in re.findall(".{8}", digits)]
    return socket.inet_ntop(family, b"".join(word.to_bytes(4, sys.byteorder) for word in words))
