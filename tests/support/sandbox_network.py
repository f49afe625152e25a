"""Servers on loopback that stand in for a web site, a registry and the user's own proxy."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tasuki.sandbox.network import relay


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    in_tunnel = False

    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        site.requests.append((self.command, self.path, self.headers, body))
        if site.login and not self.in_tunnel and self.headers["Proxy-Authorization"] != site.login:
            self._reply(407, {}, b"")
        elif self.command == "CONNECT":
            self.send_response(200)
            self.end_headers()  # The next request on this connection is the one in the tunnel.
            self.in_tunnel = True
            self.close_connection = False
        else:
            self._reply(*site.answer(self.path, self.headers))

    do_CONNECT = do_POST = do_GET

    def _reply(self, status, headers, body):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Site:
    """Serves `pages` by path, or by host and path. A page is bytes, or a redirect's address.

    It is also a proxy behind which every host has those pages. With `login`, it demands that.
    """

    def __init__(self, pages=None, address="127.0.0.1", login=None):
        self.pages = pages or {"/": b"hello"}
        self.login = login
        self.requests = []
        self._server = ThreadingHTTPServer((address, 0), _Handler)
        self._server.site = self
        self._server.handle_error = lambda *_: None
        self.port = self._server.server_port
        self.url = f"http://{address}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def targets(self):
        return [target for _, target, _, _ in self.requests]

    def answer(self, target, headers):
        path = urlsplit(target).path
        page = self.pages.get(f"{headers['Host']}{path}", self.pages.get(path))
        if page is None:
            return 404, {}, f"Nothing is here. You sent: {headers}".encode()
        if isinstance(page, str):
            return 302, {"Location": page}, b""
        kind = "application/json" if page.startswith(b"{") else "text/html"
        return 200, {"Content-Type": kind}, page


@contextmanager
def serving(handle):
    """Serve connections on a new port of loopback, and yield its address."""
    listener = socket.create_server(("127.0.0.1", 0))
    relay.serve(listener, handle)
    try:
        yield listener.getsockname()
    finally:
        relay.stop(listener)


def talk(address, data):
    """Send bytes, say that no more follow, and return all that comes back."""
    with socket.create_connection(address, 20) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as replies:
            return replies.read()
