"""Decides which hosts the commands in a sandbox may connect to.

These are the granted hosts and the package registries. Registries are looked for in four places,
and the slower ones only when a connection needs them:

1. the user's variables and settings files (`registries/user.py`);
2. the files that are committed in the checkout (`registries/project.py`);
3. the user's package managers themselves, which know the defaults (`registries/tools.py`);
4. the answers of those registries, which may name a second host (`registries/second_hosts.py`).
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tasuki.host.environment import Env
from tasuki.sandbox.network import endpoints, proxy_settings, routes
from tasuki.sandbox.network.endpoints import Endpoint
from tasuki.sandbox.network.registries import user
from tasuki.sandbox.network.registries.searches import Search, Searches
from tasuki.sandbox.network.registries.settings import Registry, UserProxy
from tasuki.sandbox.network.routes import Destination


class AllowList:
    """Finds the hosts of one sandbox. Creating it only reads the user's settings files.

    `env` holds the user's own variables. No run may be able to write to `cache_folder`, or to a
    folder on the PATH of `env`.
    """

    def __init__(
        self, granted_hosts: Iterable[str], env: Env, checkout: Path | None, cache_folder: Path
    ) -> None:
        self._granted = {key for entry in granted_hosts for key in _parse_entry(entry)}
        self._env = env
        self._checkout = checkout
        self._cache_folder = cache_folder

        settings = user.read_settings(env)
        self._configured = [item for item in settings if isinstance(item, Registry)]
        self.configured_proxies = [item for item in settings if isinstance(item, UserProxy)]
        all_proxies = [*routes.proxies_in(env), *self.configured_proxies]
        self._proxy_endpoints = {proxy.endpoint for proxy in all_proxies if proxy.endpoint}

        self._project = Searches()
        self._tools = Searches()
        self._second_hosts = Searches()
        self._used: set[Endpoint] = set()

    @property
    def local_ports(self) -> list[int]:
        """Return the ports of the user's registries on localhost, which must be relayed inside."""
        ports = {
            registry.endpoint.port
            for registry in self._configured
            if registry.endpoint and registry.endpoint.host in proxy_settings.DIRECT_HOSTS
        }
        proxy_ports = {proxy.port for proxy in self._proxy_endpoints if proxy.is_loopback}
        return sorted(ports - proxy_ports - {proxy_settings.PORT})

    def allows(self, host: str, port: int) -> bool:
        normal_host = endpoints.normal_host(host)
        return bool(normal_host and self.find(Endpoint(normal_host, port)))

    def find(self, endpoint: Endpoint) -> Destination | None:
        """Return how an endpoint may be reached, or None if it is refused. It is not looked up."""
        if endpoint in self._proxy_endpoints:
            return None  # A command that talks to the user's proxy itself could go anywhere.
        for destination in self._candidates(endpoint):
            if destination.endpoint == endpoint:
                return destination
        return None

    def note_use(self, endpoint: Endpoint) -> None:
        """Note that a command has connected. A registry there may now be asked for its hosts."""
        self._used.add(endpoint)

    def _candidates(self, endpoint: Endpoint) -> Iterator[Destination]:
        """Yield all that is allowed, and look for more only while the caller goes on."""
        for registry in self._configured:
            yield from _destinations(registry, may_be_local=True)
        if endpoint.is_loopback:
            return
        if self._is_granted(endpoint):
            yield Destination(endpoint)

        from tasuki.sandbox.network.registries import project, tools

        known = [(registry, True) for registry in self._configured]
        if self._checkout:
            search = project.search(self._checkout, self._env, self._cache_folder)
            for registry in self._project.results(search):
                known.append((registry, False))
                yield from _destinations(registry, may_be_local=False)
        questions = tools.searches(self._env, self._configured, self._cache_folder)
        for registry in self._tools.results(questions):
            known.append((registry, True))
            yield from _destinations(registry, may_be_local=True)
        yield from self._second_destinations(known)

    def _second_destinations(self, known: list[tuple[Registry, bool]]) -> Iterator[Destination]:
        """Yield the hosts that registries send their clients on to.

        Only registries that a command has used are asked. For the others, an earlier answer counts.
        """
        from tasuki.sandbox.network.registries.second_hosts import SecondHosts

        second_hosts = SecondHosts(self._env, self.configured_proxies, self._cache_folder)
        searches: dict[str, Search] = {}
        for registry, may_be_local in known:
            for earlier in second_hosts.remembered(registry):
                yield from _destinations(earlier, may_be_local=False)
            if registry.endpoint in self._used:
                searches |= second_hosts.search(registry, may_be_local)
        for registry in self._second_hosts.results(searches):
            yield from _destinations(registry, may_be_local=False)

    def _is_granted(self, endpoint: Endpoint) -> bool:
        patterns = [endpoint.host]
        if not endpoints.as_address(endpoint.host):
            labels = endpoint.host.split(".")
            patterns += [".".join(["*", *labels[start:]]) for start in range(1, len(labels))]
        return any((pattern, endpoint.port) in self._granted for pattern in patterns)


def _destinations(registry: Registry, *, may_be_local: bool) -> Iterator[Destination]:
    endpoint = registry.endpoint
    if endpoint:
        yield Destination(endpoint, registry.ecosystem, may_be_local)
        if endpoint.port == 80 and not endpoint.is_loopback:  # It often redirects to HTTPS.
            yield Destination(Endpoint(endpoint.host, 443), registry.ecosystem)


def _parse_entry(entry: str) -> list[tuple[str, int]]:
    """Return the pattern of a granted entry, with each port that it allows."""
    name, _, port = entry.rpartition(":")
    if port.isdecimal() and name:
        ports = [int(port)]
    else:
        name, ports = entry, list(endpoints.WEB_PORTS.values())

    pattern = endpoints.normal_host(name.removeprefix("*."))
    if not pattern:
        return []
    if name.startswith("*."):
        pattern = f"*.{pattern}"
    return [(pattern, port) for port in ports]
