"""Serves one provider: `python -m tasuki.runners.api.model_service SOCKET DESCRIPTOR`.

It inherits the listening socket as DESCRIPTOR, and the provider in a variable.
"""

import gc
import socket
import sys
from pathlib import Path

from tasuki.host import process_tree


def main(path: str, descriptor: str) -> None:
    process_tree.leave()  # Otherwise it would be ended with the run that has started it.
    gc.disable()  # The imports make many objects, and no garbage.

    import asyncio

    from tasuki.runners.api import service_start
    from tasuki.runners.api.model_service.server import Server

    server = Server(service_start.own_provider())
    gc.freeze()
    gc.enable()
    asyncio.run(server.serve(socket.socket(fileno=int(descriptor)), Path(path)))


main(*sys.argv[1:])
