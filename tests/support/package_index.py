"""A package index on loopback, with one Python package and one npm package, both named `greeting`."""

import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support.files import write

WHEEL = "greeting-1.0-py3-none-any.whl"
MANIFEST = {"name": "greeting", "version": "1.0.0"}


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def package_index(tasuki):
    """Serve the index, and name it in the user's own settings for pip, uv and npm."""
    folder = tasuki.folder / "index"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        _write_wheel(folder)
        _write_npm_package(folder, url)
        settings = {
            ".config/pip/pip.conf": f"[global]\nindex-url = {url}/simple\n",
            ".config/uv/uv.toml": f'[[index]]\nurl = "{url}/simple"\ndefault = true\n',
            ".npmrc": f"registry={url}/npm/\naudit=false\nupdate-notifier=false\n",
        }
        write(tasuki.folder / "home", settings)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _write_wheel(folder):
    write(folder, {"simple/greeting/index.html": f'<a href="/{WHEEL}">{WHEEL}</a>'})
    details = {
        "METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr("greeting.py", "TEXT = 'hello from the index'\n")
        for name, text in details.items():
            wheel.writestr(f"greeting-1.0.dist-info/{name}", text)


def _write_npm_package(folder, url):
    version = MANIFEST | {"dist": {"tarball": f"{url}/greeting.tgz"}}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    write(folder, {"npm/greeting": json.dumps(listing)})
    files = {"package.json": json.dumps(MANIFEST), "index.js": "module.exports = 'hello from npm'"}
    with tarfile.open(folder / "greeting.tgz", "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
