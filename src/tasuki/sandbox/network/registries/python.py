"""Finds the indexes of pip, uv, Poetry, PDM and Pipenv."""

import json
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    downloads,
    downloads_after,
    pairs,
    parse_toml,
    registries,
    values_of,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_SAMPLES = ("pip/",)

# pip's own code names the default index and the host of its files. A Python without pip still has
# the wheel from which it would install it.
_PRINT_DEFAULTS = """
import glob, os, sys, sysconfig
bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
for folder in (bundled, sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled):
    sys.path += glob.glob(os.path.join(folder, "pip-*.whl"))
from pip._internal.models.index import PyPI
print(PyPI.simple_url, PyPI.file_storage_domain)
"""


def _indexes(value: object, *replaces: str) -> list[Registry]:
    return registries(value, _SAMPLES, replaces)


def _read_pip_settings(text: str) -> Iterator[Setting]:
    for key, value in pairs(text):
        key = key.lower().replace("_", "-")
        if key == "index-url":
            yield from _indexes(value, "python3")
        elif key == "extra-index-url":
            yield from _indexes(value)
        elif key == "find-links":
            yield from downloads(value)
        elif key == "proxy":
            yield UserProxy(value)


def _read_uv_settings(text: str) -> Iterator[Registry]:
    return _uv_indexes(parse_toml(text))


def _uv_indexes(settings: dict[str, Any]) -> Iterator[Registry]:
    for index in settings.get("index", []):
        if index.get("default"):
            yield from _indexes(index.get("url"), "uv")
        else:
            yield from _indexes(index.get("url"))
    yield from _indexes(settings.get("index-url"), "uv")
    for table in (settings, settings.get("pip", {})):
        yield from _indexes([table.get("index-url"), table.get("extra-index-url")])
        yield from downloads(table.get("find-links"))
    yield from registries(settings.get("python-install-mirror"))


def _read_pdm_settings(text: str) -> list[Registry]:
    return _indexes(values_of(parse_toml(text).get("pypi"), "url"))


def _read_pyproject(text: str) -> Iterator[Registry]:
    document = parse_toml(text)
    project = document.get("project", {})
    yield from downloads([project.get("dependencies"), project.get("optional-dependencies")])
    yield from downloads(document.get("dependency-groups"))

    tools = document.get("tool", {})
    uv, poetry, pdm = (tools.get(name, {}) for name in ("uv", "poetry", "pdm"))
    yield from _uv_indexes(uv)
    yield from _indexes([poetry.get("source"), pdm.get("source")])
    dependencies = [uv.get("sources"), poetry.get("dependencies"), poetry.get("group")]
    yield from downloads(values_of(dependencies, "git", "url"))


def _read_requirements(text: str) -> Iterator[Registry]:
    for line in text.splitlines():
        line = re.split(r"(?:^|\s)#", line)[0].strip()
        if line.startswith(("-i", "--index-url", "--extra-index-url")):
            yield from _indexes(line)
        else:
            yield from downloads(line)


def _read_lock(text: str) -> Iterator[Setting]:
    yield from downloads_after(r"\b(?:url|git) = ")(text)
    yield from _indexes(sorted(set(re.findall(r'\b(?:registry|index) = "([^"]*)"', text))))


def _read_pipenv_lock(text: str) -> Iterator[Registry]:
    lock = json.loads(text)
    yield from _indexes(lock["_meta"]["sources"])
    yield from downloads(values_of(lock, "git", "file"))


def _ask_pip(tool: "Tool") -> list[Registry]:
    """Return the default index. The other package managers have the same one as pip."""
    for python in filter(None, [tool.other("python3"), tool.other(sys.executable)]):
        answer = python.output("-I", "-c", _PRINT_DEFAULTS)
        if answer:
            index, files_host = answer.split()[-2:]
            return [*_indexes(index), Registry(f"https://{files_host}")]
    return []


def _ask_uv(tool: "Tool") -> list[Registry]:
    """Return the default index, which uv names only in its help."""
    help_text = tool.output("help", "--no-pager", "pip", "install")
    named = re.findall(r"index \(by\s+default:\s+<([^>]+)>", help_text)
    return _ask_pip(tool) or _indexes(named)


ECOSYSTEM = Ecosystem(
    "python",
    variables={
        "PIP_INDEX_URL": lambda value: _indexes(value, "python3"),
        "PIP_EXTRA_INDEX_URL": _indexes,
        "PIP_FIND_LINKS": downloads,
        "PIP_PROXY": lambda value: [UserProxy(value)],
        "UV_DEFAULT_INDEX": lambda value: _indexes(value, "uv"),
        "UV_INDEX_URL": lambda value: _indexes(value, "uv"),
        "UV_INDEX": _indexes,
        "UV_EXTRA_INDEX_URL": _indexes,
        "UV_FIND_LINKS": downloads,
        "UV_PYTHON_INSTALL_MIRROR": registries,
        "PDM_PYPI_URL": _indexes,
        "PIPENV_PYPI_MIRROR": _indexes,
        "POETRY_PYPI_MIRROR_URL": _indexes,
    },
    user_files={
        "$PIP_CONFIG_FILE": _read_pip_settings,
        "$XDG_CONFIG_HOME/pip/pip.conf": _read_pip_settings,
        "~/.pip/pip.conf": _read_pip_settings,
        "pip.conf": _read_pip_settings,
        "/etc/pip.conf": _read_pip_settings,
        "/etc/xdg/pip/pip.conf": _read_pip_settings,
        "$UV_CONFIG_FILE": _read_uv_settings,
        "$XDG_CONFIG_HOME/uv/uv.toml": _read_uv_settings,
        "/etc/uv/uv.toml": _read_uv_settings,
        "$XDG_CONFIG_HOME/pdm/config.toml": _read_pdm_settings,
    },
    project_files={
        "uv.lock": _read_lock,
        "poetry.lock": _read_lock,
        "pdm.lock": _read_lock,
        "pylock*.toml": _read_lock,
        "Pipfile.lock": _read_pipenv_lock,
        "pyproject.toml": _read_pyproject,
        "uv.toml": _read_uv_settings,
        "*requirements*.txt": _read_requirements,
    },
    tools={"python3": _ask_pip, "uv": _ask_uv, "poetry": _ask_pip, "pdm": _ask_pip},
)
