"""Keeps secrets and terminal escapes out of everything that a run stores."""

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
    r"(^|_)(API)?KEYS?($|_)|TOKEN|SECRET|PASSW|PASS$|CREDENTIAL|AUTH(?!OR|_SOCK)|COOKIE|HEADERS", re.I
)
_NOT_SECRET = re.compile(r"GIT_CONFIG_KEY_\d+|.*_(URL|URI|HOST|DOMAIN|FILE|NAME|TYPE|MODEL|REGION|PROFILE)", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.MULTILINE)
# Recognisable without being known: keys of Anthropic, OpenAI, GitHub and Google.
_SHAPES = r"(?<![A-Za-z])(?:sk-(?:ant|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|AIza[\w-]{35})"
_SHORTEST = 8  # shorter values turn up in ordinary text
_WORD = re.compile(r"[A-Z]?[a-z]{0,12}")  # hiding "postgres" or "production" would garble plans and commit messages


class Mask:
    def __init__(self, variables: Mapping[str, str], passed_on: Iterable[str] = ()) -> None:
        """A variable that is passed on by its full name may be secret whatever it is called."""
        self._values: set[str] = set()
        self._ours = _of_database(variables.get(DATABASE, ""))
        self._learn(variables.items(), set(passed_on), even_words=True)

    def learn_files(self, paths: Iterable[Path]) -> None:
        """From files of NAME=value lines, such as .env."""
        for path in paths:
            with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                self._learn((name, "".join(value)) for name, *value in _ASSIGNMENT.findall(file.read(1 << 20)))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, plain(text))

    def data(self, content: bytes) -> bytes:
        return re.sub(self._pattern.pattern.encode(errors="surrogateescape"), HIDDEN.encode(), content)

    def everywhere(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.everywhere(key): self.everywhere(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.everywhere, value))
        return self(value) if type(value) is str else value

    def _learn(
        self, variables: Iterable[tuple[str, str]], suspects: Container[str] = (), *, even_words: bool = False
    ) -> None:
        for name, value in variables:
            guesses = _PASSWORD_IN_URL.findall(value)
            if name in suspects and "://" in value:  # a webhook's address is its own password
                guesses.append(value)
            if not _NOT_SECRET.fullmatch(name) and not _is_path(value):
                named_secret = _SECRET_NAME.search(name)
                guesses += [value] if named_secret or name in suspects else []
                self._values.update([value] if named_secret and even_words else [])
            self._values.update(guess for guess in guesses if not _WORD.fullmatch(guess))
        lines = {line.strip() for value in self._values for line in value.splitlines()}
        known = sorted([*self._ours, *(line for line in lines if len(line) >= _SHORTEST)], key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, known), _SHAPES]))


def _of_database(url: str) -> list[str]:
    """The board's own password, however plain. One that is too short to hide goes with the whole address."""
    found = _PASSWORD_IN_URL.findall(url) + re.findall(r"password\s*=\s*'?([^\s&']+)", url)
    return [text for text in (url, *found, *map(unquote, found)) if found and len(text) > 3]


def _is_path(value: str) -> bool:
    with suppress(OSError):
        return value.startswith("/") and Path(value).exists()
    return False
