"""A mirror on loopback that has one small package, `two`, for pip, uv, pnpm, Cargo, Go and Maven."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WHEEL = {
    "two.py": "VALUE = 2\n",
    "two-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: two\nVersion: 1.0\n",
    "two-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "two-1.0.dist-info/RECORD": "",
}
NODE_PACKAGE = {
    "package/package.json": '{"name": "two", "version": "1.0.0"}',
    "package/index.js": "module.exports = 2;\n",
}
CRATE = {
    "two-1.0.0/Cargo.toml": "[package]\nname = 'two'\nversion = '1.0.0'\n",
    "two-1.0.0/src/lib.rs": "pub const VALUE: i32 = 2;\n",
}
GO_MOD = "module example.invalid/two\n"
GO_MODULE = {
    "example.invalid/two@v1.0.0/go.mod": GO_MOD,
    "example.invalid/two@v1.0.0/two.go": "package two\n\nconst Value = 2\n",
}
POM = """<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
<groupId>example</groupId><artifactId>two</artifactId><version>1</version></project>"""


class PackageMirror:
    """Serves the packages until a test empties `files`."""

    def __enter__(self):
        mirror = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                content = mirror.files.get(self.path)
                if content is None:
                    self.send_error(404)
                    return
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(content)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.files = _files(self.url)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def _files(url):
    node_package = _tar(NODE_PACKAGE)
    dist = {"tarball": f"{url}/npm/two.tgz", "shasum": hashlib.sha1(node_package).hexdigest()}
    versions = {"1.0.0": {"name": "two", "version": "1.0.0", "dist": dist}}
    listing = {"name": "two", "dist-tags": {"latest": "1.0.0"}, "versions": versions}

    crate = _tar(CRATE)
    checksum = hashlib.sha256(crate).hexdigest()
    release = {"name": "two", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    return {
        "/python/two/": b'<a href="/python/two-1.0-py3-none-any.whl">two-1.0-py3-none-any.whl</a>',
        "/python/two-1.0-py3-none-any.whl": _zip(WHEEL),
        "/npm/two": json.dumps(listing).encode(),
        "/npm/two.tgz": node_package,
        "/cargo/config.json": json.dumps({"dl": f"{url}/cargo"}).encode(),
        "/cargo/3/t/two": json.dumps(release).encode(),
        "/cargo/two/1.0.0/download": crate,
        "/go/example.invalid/two/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
        "/go/example.invalid/two/@v/v1.0.0.mod": GO_MOD.encode(),
        "/go/example.invalid/two/@v/v1.0.0.zip": _zip(GO_MODULE),
        "/maven/example/two/1/two-1.pom": POM.encode(),
    }


def _zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def _tar(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()
