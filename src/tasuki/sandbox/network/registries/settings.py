"""Describes registries, proxies and ecosystems, and parses the files that name them."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

from tasuki.domain.immutable import immutable
from tasuki.sandbox.network import endpoints
from tasuki.sandbox.network.endpoints import Endpoint

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_URL = r"""https?://[^\s"'`<>,|\\]+"""
_PROXY_PORTS = endpoints.WEB_PORTS | dict.fromkeys(["socks", "socks5", "socks5h"], 1080)


@immutable
class Registry:
    """An address that packages are fetched from."""

    url: str = field(repr=False)  # It may hold a password.
    # Asking for these paths below the address shows where the registry keeps its files.
    samples: tuple[str, ...] = ()
    # With this registry set, these programs do not use their default one.
    replaces: tuple[str, ...] = ()
    ecosystem: str = ""

    @property
    def endpoint(self) -> Endpoint | None:
        return endpoints.of_url(self.url)


@immutable
class UserProxy:
    """A proxy through which the user's own programs reach the internet."""

    url: str = field(repr=False)  # It may hold a password, and may lack its `http://`.
    scheme: str = ""  # It serves only addresses with this scheme. By default it serves both.
    no_proxy: str = ""  # This lists the hosts that are reached directly.
    ecosystem: str = ""

    @property
    def full_url(self) -> str:
        if "://" in self.url:
            return self.url
        return f"http://{self.url}"

    @property
    def is_socks(self) -> bool:
        return self.full_url.startswith("socks")

    @property
    def endpoint(self) -> Endpoint | None:
        return endpoints.of_url(self.full_url, _PROXY_PORTS)

    @property
    def login(self) -> str | None:
        return endpoints.login_of(self.full_url)


Setting = Registry | UserProxy
Reader = Callable[[str], Iterable[Setting]]


@immutable
class Ecosystem:
    """Says where the package managers of one language name their registries."""

    name: str
    variables: Mapping[str, Reader]  # Each key is a pattern for the variable's name, in capitals.
    # Each key is a place as in `sandbox/places.py`, or a path in an installation that is on PATH.
    # A tool inside finds such a file only if `user_tools/tool_settings.py` lists it too.
    user_files: Mapping[str, Reader]
    project_files: Mapping[str, Reader]  # Each key is a pattern for the end of the file's path.
    tools: Mapping[str, Callable[["Tool"], Iterable[Registry]]]  # Each key is a program's name.

    def read(self, reader: Reader, text: str) -> list[Setting]:
        """Return what a reader finds. In a broken file, that is what it found before the fault."""
        found: list[Setting] = []
        try:
            for setting in reader(text):
                if setting.url:
                    found.append(replace(setting, ecosystem=self.name))
        except Exception as error:  # The file can have any shape, and its own tool will complain.
            logging.getLogger(__name__).debug("Skipped %s settings: %s", self.name, type(error))
        return found


def urls_in(value: object) -> list[str]:
    """Return the web addresses in a text, or anywhere in a list or a table."""
    texts = [item for item in _walk(value) if isinstance(item, str)]
    return [url for text in texts for url in re.findall(_URL, text)]


def registries(
    value: object, samples: tuple[str, ...] = (), replaces: tuple[str, ...] = ()
) -> list[Registry]:
    """Return a registry for each address in a value."""
    return [Registry(url, samples, replaces) for url in urls_in(value)]


def downloads(value: object) -> list[Registry]:
    """Return a registry for each address of a single file. Such a file is its own sample."""
    return registries(value, samples=("",))


def downloads_after(prefix: str) -> Reader:
    """Return a reader for the addresses that follow a regular expression, as in a lock file."""

    def read(text: str) -> list[Registry]:
        pattern = rf"""(?:{prefix})["']?(?:git\+)?({_URL})"""
        first_of_each_host: dict[str, str] = {}
        for url in re.findall(pattern, text, re.MULTILINE):
            first_of_each_host.setdefault(url.split("/")[2], url.rstrip("}"))
        return downloads(" ".join(first_of_each_host.values()))

    return read


def pairs(text: str) -> Iterator[tuple[str, str]]:
    """Yield the keys and values of a file such as `.npmrc`. An indented line continues a value."""
    text = re.sub(r"(?m)^[ \t]*[#;].*\n?", "", text)
    text = re.sub(r"\n[ \t]+(?=\w+://)", " ", text)
    for line in text.splitlines():
        line = re.split(r"\s[#;]", line)[0].strip()
        key, *rest = re.split(r"\s*=\s*|:?\s+", line, maxsplit=1)
        if rest:
            yield key.strip("\"'"), rest[0].lstrip(": ").strip("\"'")


def parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def parse_yaml(text: str) -> Any:
    """Parse YAML. Its library is slow to load, so a text without an address counts as empty."""
    if "://" not in text:
        return {}
    import yaml

    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}


def values_of(data: object, *keys: str) -> list[Any]:
    """Return the value of each of these keys, at any depth of nested tables and lists."""
    tables = [item for item in _walk(data) if isinstance(item, dict)]
    return [table[key] for table in tables for key in keys if key in table]


def _walk(data: object) -> list[object]:
    """Return a value and all that is nested in it."""
    items = [data]
    seen = set()  # YAML can name one table many times, and even inside itself.
    for item in items:
        if id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, dict):
                items.extend(item.values())
            elif isinstance(item, list):
                items.extend(item)
    return items
