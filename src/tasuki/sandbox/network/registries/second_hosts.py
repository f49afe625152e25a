"""Asks a registry for a well-known file, to learn which other hosts it sends its clients to.

Many registries keep their files on a second host, which they name in a redirect or in an index.
"""

import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from tasuki.host.environment import Env
from tasuki.sandbox.network import endpoints
from tasuki.sandbox.network.registries.searches import Remembered, Search
from tasuki.sandbox.network.registries.settings import Registry, UserProxy
from tasuki.sandbox.network.routes import Destination, Routes

_TIMEOUT = 5  # The unit is seconds.
_MOST_STEPS = 5
_READ = 1 << 16  # An index names its first file within this many bytes.

# This is a link to a package in a Python index, or the address of files in a Cargo index.
_LINK = r"""(?:href="(?=[^"]*\.(?:whl|tar\.gz)[#"])|"dl"\s*:\s*")([^"#{]+)"""


class SecondHosts:
    """Asks registries for their other hosts, and remembers the answers."""

    def __init__(self, env: Env, proxies: Sequence[UserProxy], cache_folder: Path) -> None:
        self._env = env
        self._routes = Routes(env, proxies)
        self._cache_folder = cache_folder

    def remembered(self, registry: Registry) -> list[Registry]:
        """Return what a registry answered last time, without asking it."""
        return self._memory(registry).read() or []

    def search(self, registry: Registry, may_be_local: bool) -> dict[str, Search]:
        if not registry.samples:
            return {}
        ask = partial(self._ask, registry, may_be_local)
        name = f"{registry.endpoint}{urlsplit(registry.url).path}"
        return {name: partial(self._memory(registry).read_or_search, ask)}

    def _memory(self, registry: Registry) -> Remembered:
        return Remembered(self._cache_folder, [registry.url, registry.samples])

    def _ask(self, registry: Registry, may_be_local: bool) -> list[Registry]:
        found = []
        for sample in registry.samples:
            url = registry.url
            if sample:
                url = f"{url.rstrip('/')}/{sample}"
            for next_url in self._follow(url, registry, may_be_local):
                origin = urljoin(next_url, "/")  # The rest may hold a signature.
                found.append(Registry(origin, ecosystem=registry.ecosystem))
        return found

    def _follow(self, url: str, registry: Registry, may_be_local: bool) -> Iterator[str]:
        """Yield each address that a client is sent on to."""
        for step in range(_MOST_STEPS):
            endpoint = endpoints.of_url(url)
            if not endpoint:
                return
            is_registry = endpoint == registry.endpoint
            destination = Destination(endpoint, registry.ecosystem, may_be_local and is_registry)
            try:
                link = self._link_in_answer(url, destination)
            except (OSError, HTTPException):
                if step == 0:
                    raise  # This is no answer, so it must not be remembered as one.
                return
            if not link:
                return
            url = urljoin(url, link)
            yield url

    def _link_in_answer(self, url: str, destination: Destination) -> str | None:
        parts = urlsplit(url)
        headers = {"Host": parts.netloc.rpartition("@")[2], "User-Agent": "tasuki", "Accept": "*/*"}
        login = endpoints.login_of(url)
        if login:
            headers["Authorization"] = login
        target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"

        with closing(HTTPConnection(*destination.endpoint)) as client:
            client.sock, proxy = self._routes.open(destination, tunnel=parts.scheme == "https")
            client.sock.settimeout(_TIMEOUT)
            if parts.scheme == "https":
                client.sock = self._tls().wrap_socket(client.sock, server_hostname=client.host)
            if proxy:
                target = f"http://{destination.endpoint}{target}"
            if proxy and proxy.login:
                headers["Proxy-Authorization"] = proxy.login
            client.request("GET", target, headers=headers)

            with client.getresponse() as response:
                if response.status >= 500 or response.status in (407, 429):
                    raise HTTPException(response.status)
                if response.status != 200:
                    return response.getheader("Location")
                link = re.search(_LINK, response.read(_READ).decode(errors="replace"))
        if not link:
            return None
        return link[1]

    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"):
            if Path(self._env.get(name, "")).is_file():
                context.load_verify_locations(self._env[name])
        return context
