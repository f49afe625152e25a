"""Knows the user's secrets, and keeps them and terminal escapes out of everything that a run stores."""

import io
import json
import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tasuki.domain.text import plain
from tasuki.host.folders import DATABASE

HIDDEN = "[secret]"

_SECRET_NAME = re.compile(
    r"""(^|_)(API)?KEYS?($|_) | TOKEN | SECRET | PASSW | PASSPHRASE | CREDENTIAL | AUTH(?!OR|_SOCK) | COOKIE | HEADERS
      | (PASS|_PWD|_PW|_PSW|_SK|_PAT|_JWT|SALT|PEPPER|CONNECTION_?STRING)$""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_SECRET = re.compile(
    r"GIT_CONFIG_KEY_\d+|.*_(URL|URI|HOST|DOMAIN|FILE|NAME|TYPE|MODEL|REGION|PROFILE)", re.I
)
# Whoever knows such an address can use the service, so all of it is secret.
_SECRET_ADDRESS_NAME = re.compile(r"HOOK|(^|_)DSN($|_)", re.IGNORECASE)
# These values look random, but they are public, and hiding a commit's id would garble a run's results.
_IDENTIFIER_NAME = re.compile(r"(^|_)(ID|SHA|COMMIT|REVISION|VERSION)$|PUBLI", re.IGNORECASE)
_RANDOM = re.compile(
    r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}|[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}", re.IGNORECASE
)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
# These are recognisable without being known: keys of Anthropic, OpenAI, GitHub and Google.
_SHAPES = r"(?<![A-Za-z])(?:sk-(?:ant|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|AIza[\w-]{35})"
_SHAPE_PREFIXES = (
    "sk-ant-",
    "sk-proj-",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "AIza",
)
_SHORTEST = 8  # shorter values turn up in ordinary text
_WORD = re.compile(
    r"[A-Z]?[a-z]{0,12}"
)  # hiding "postgres" or "production" would garble plans and commit messages
_LARGEST_FILE = 1 << 20


class Mask:
    def __init__(self, variables: Mapping[str, str], passed_on: Iterable[str] = ()) -> None:
        """A variable that is passed on by its full name may be secret whatever it is called."""
        self._values: set[str] = set()
        self._ours = _of_database(variables.get(DATABASE, ""))
        by_name = set(passed_on)
        for name, value in variables.items():
            self._learn(name, value, by_name)
            if _is_named_secret(name, value):  # In the environment, even a plain word counts.
                self._values.add(value)
        self._compile()

    def learn_files(self, paths: Iterable[Path]) -> None:
        """Learn from files of NAME=value lines, such as .env. There a value that looks random is secret too."""
        for path in paths:
            for name, value in _assignments(path):
                self._learn(name, value)
                if not _IDENTIFIER_NAME.search(name):
                    self._values.update(_random_parts(name, value))
        self._compile()

    def __call__(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, plain(text))

    def data(self, content: bytes) -> bytes:
        return re.sub(self._byte_pattern, HIDDEN.encode(), content)

    def everywhere(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.everywhere(key): self.everywhere(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.everywhere, value))
        return self(value) if type(value) is str else value

    def found_in(self, content: bytes) -> set[str]:
        """Return the secrets that a file contains."""
        return {
            found.decode(errors="surrogateescape")
            for found in re.findall(self._byte_pattern, content)
        }

    @property
    def search_terms(self) -> list[str]:
        """A text that has none of these has no secret."""
        return [*self._known, *_SHAPE_PREFIXES]

    @property
    def _byte_pattern(self) -> bytes:
        return self._pattern.pattern.encode(errors="surrogateescape")

    def _learn(self, name: str, value: str, passed_on: Container[str] = ()) -> None:
        guesses = _PASSWORD_IN_URL.findall(value)
        is_address = "://" in value
        if is_address and (name in passed_on or _SECRET_ADDRESS_NAME.search(name)):
            guesses += [value, *_random_parts(name, value)]
        if _is_named_secret(name, value) or (name in passed_on and _could_be_secret(name, value)):
            guesses.append(value)
        self._values.update(guess for guess in guesses if not _WORD.fullmatch(guess))

    def _compile(self) -> None:
        lines = {line.strip() for value in self._values for line in value.splitlines()}
        # A key in PEM form begins and ends with a line that every such key has.
        telling = [
            line
            for line in lines
            if len(line) >= _SHORTEST and not re.fullmatch("-----[A-Z ]+-----", line)
        ]
        self._known = sorted([*self._ours, *telling], key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, self._known), _SHAPES]))


def _is_named_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and _could_be_secret(name, value)


def _could_be_secret(name: str, value: str) -> bool:
    return not _NOT_SECRET.fullmatch(name) and not _is_path(value)


def _random_parts(name: str, value: str) -> list[str]:
    """Return a value that looks random. Of an address, return the parts that do, apart from its host."""
    if "://" in value:
        without_host = re.sub(r"://([^/@]*@)?[^/?]*", r" \1 ", value, count=1)
        return [part for part in re.split(r"[\s/@:?&=#]", without_host) if _looks_random(part)]
    return [value] if _could_be_secret(name, value) and _looks_random(value) else []


def _looks_random(text: str) -> bool:
    return bool(_RANDOM.search(text[:500]))


def _assignments(path: Path) -> list[tuple[str, str]]:
    """Return each value as a program reads it and as it is written, since a run can print either."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_FILE)
    except OSError:
        return []
    if path.suffix == ".json":
        return _env_table(text)
    from dotenv.parser import parse_stream

    found = []
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            found.append((binding.key, binding.value))
            if "\\" in binding.original.string:
                found.append(
                    (binding.key, binding.original.string.partition("=")[2].strip().strip("\"'"))
                )
    return found


def _env_table(text: str) -> list[tuple[str, str]]:
    """Claude Code's settings give variables under the key `env`."""
    with suppress(ValueError, RecursionError, AttributeError):
        return [(name, str(value)) for name, value in json.loads(text).get("env", {}).items()]
    return []


def _of_database(url: str) -> list[str]:
    """The board's own password, however plain. One that is too short to hide goes with the whole address."""
    found = _PASSWORD_IN_URL.findall(url) + re.findall(r"password\s*=\s*'?([^\s&']+)", url)
    return [text for text in (url, *found, *map(unquote, found)) if found and len(text) > 3]


def _is_path(value: str) -> bool:
    with suppress(OSError, ValueError):
        return value.startswith("/") and Path(value).exists()
    return False
