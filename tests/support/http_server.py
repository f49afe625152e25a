"""The HTTP server that every stand-in is built on, and a stand-in for a chat service."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server:
    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                if self.headers[
                    "Upgrade"
                ]:  # Codex asks for a WebSocket first, and retries unless it gets this
                    self.protocol_version = "HTTP/1.1"
                    self.send_error(426)
                    return
                request = json.loads(
                    self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null"
                )
                stand_in.authorization = self.headers["Authorization"]
                status, headers, text = stand_in.respond(self.path, request)
                self.send_response(status)
                for name, value in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: (
            None if isinstance(sys.exception(), OSError) else sys.excepthook(*sys.exc_info())
        )
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Endpoint(Server):
    """Takes the notifications that Apprise sends to a json:// address."""

    def __init__(self):
        self.received = []
        self.tried = 0
        self.status = 200
        self.hangs = False

    def respond(self, _path, body):
        self.tried += 1
        if self.hangs:
            self.closing.wait()
        elif self.status == 200:
            self.received.append(body)
        return self.status, {}, "{}"
