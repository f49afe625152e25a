"""Finds the module proxies and the checksum database of Go."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import Ecosystem, Registry, pairs, registries

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

# A module proxy redirects only for large files, such as these. Just their start is read.
_SAMPLES = (
    "github.com/klauspost/compress/@v/v1.16.4.zip",
    "golang.org/toolchain/@v/v0.0.1-go1.21.0.linux-amd64.zip",
)


def _read_proxies(value: str) -> Iterator[Registry]:
    for entry in re.split(r"[,|]", value):
        yield from registries(_with_scheme(entry.strip()), _SAMPLES)


def _read_checksum_database(value: str) -> list[Registry]:
    """Read `NAME`, `NAME+KEY` or `NAME+KEY URL`."""
    last_word = value.strip().rpartition(" ")[2]
    return registries(_with_scheme(last_word.partition("+")[0]))


def _with_scheme(entry: str) -> str:
    """Add the scheme that Go assumes. The words `direct` and `off` get none."""
    if "." in entry and "://" not in entry and not entry.startswith("/"):
        return f"https://{entry}"
    return entry


def _read_settings(text: str) -> Iterator[Registry]:
    settings = dict(pairs(text))
    yield from _read_proxies(settings.get("GOPROXY", ""))
    yield from _read_checksum_database(settings.get("GOSUMDB", ""))


def _ask_go(tool: "Tool") -> Iterator[Registry]:
    proxies, _, checksum_database = tool.output("env", "GOPROXY", "GOSUMDB").partition("\n")
    yield from _read_proxies(proxies)
    yield from _read_checksum_database(checksum_database)


ECOSYSTEM = Ecosystem(
    "go",
    variables={"GOPROXY": _read_proxies, "GOSUMDB": _read_checksum_database},
    user_files={"$GOENV": _read_settings},
    project_files={},
    tools={"go": _ask_go},
)
