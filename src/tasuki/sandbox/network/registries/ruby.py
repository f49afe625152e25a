"""Finds the sources of RubyGems and Bundler."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    pairs,
    registries,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_SAMPLES = ("gems/rake-13.0.6.gem",)

# Bundler reads the index of the default source from another host, which only its code knows.
_PRINT_SOURCES = """
Gem.configuration
puts Gem.sources.to_a
begin
  require "bundler"
  require "uri"
  Gem.sources.to_a.each do |source|
    fetcher = Bundler::Fetcher::CompactIndex.allocate
    fetcher.define_singleton_method(:remote_uri) { URI(source) }
    puts fetcher.fetch_uri
  end
rescue StandardError, LoadError
end
"""


def _sources(value: object) -> list[Registry]:
    return registries(value, _SAMPLES)


def _read_gemrc(text: str) -> Iterator[Setting]:
    yield from _sources(re.findall(r"(?m)^[ \t]*- +(.*)", text))
    for key, value in pairs(text):
        if key.strip(":") == "http_proxy" and "://" in value:
            yield UserProxy(value)


def _read_bundler_settings(text: str) -> list[Registry]:
    return _sources([value for key, value in pairs(text) if key.startswith("BUNDLE_MIRROR__")])


def _read_gemfile(text: str) -> list[Registry]:
    return _sources(re.findall(r"""(?m)^[ \t]*source[ (]+["']([^"'\n]+)""", text))


def _read_lock(text: str) -> list[Registry]:
    return _sources(re.findall(r"(?m)^  remote: (.*)", text))


def _ask_ruby(tool: "Tool") -> list[Registry]:
    return _sources(tool.output("-e", _PRINT_SOURCES))


ECOSYSTEM = Ecosystem(
    "ruby",
    variables={"BUNDLE_MIRROR__*": _sources},
    user_files={
        "~/.gemrc": _read_gemrc,
        "/etc/gemrc": _read_gemrc,
        "~/.bundle/config": _read_bundler_settings,
    },
    project_files={
        "Gemfile.lock": _read_lock,
        "Gemfile": _read_gemfile,
        ".bundle/config": _read_bundler_settings,
    },
    tools={"ruby": _ask_ruby},
)
