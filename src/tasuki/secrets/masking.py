"""Keeps the user's secrets, and terminal escapes, out of everything that a run stores."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tasuki.domain.text import plain
from tasuki.host.folders import DATABASE
from tasuki.secrets import env_files, recognition

HIDDEN = "[secret]"

# The keys of Anthropic, OpenAI, GitHub and Google can be recognised without being known.
_KEY_PATTERN = (
    r"(?<![A-Za-z])(?:"
    r"sk-(?:ant|proj)-[\w-]{20,}"
    r"|gh[pousr]_[A-Za-z0-9]{30,}"
    r"|github_pat_\w{30,}"
    r"|AIza[\w-]{35})"
)
_KEY_PREFIXES = (
    *("sk-ant-", "sk-proj-"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "AIza",
)
_SHORTEST_SECRET = 8  # Shorter values turn up in ordinary text.
_PEM_BOUNDARY = "-----[A-Z ]+-----"  # Every key in PEM form begins and ends with such a line.


class Mask:
    """A set of secrets. Calling it with a text returns the text without them."""

    def __init__(self, variables: Mapping[str, str], passed_on: Iterable[str] = ()) -> None:
        """Learn the secrets of an environment. `passed_on` names the variables that runs get."""
        self._database_secrets = recognition.in_database_url(variables.get(DATABASE, ""))
        self._values: set[str] = set()
        passed_on = set(passed_on)
        for name, value in variables.items():
            self._values.update(recognition.in_environment(name, value, passed_on))
        self._compile()

    def learn_files(self, paths: Iterable[Path]) -> None:
        """Also learn the secrets in files such as .env."""
        for path in paths:
            for name, value in env_files.read_variables(path):
                self._values.update(recognition.in_file(name, value))
        self._compile()

    def learn(self, secrets: Iterable[str]) -> None:
        self._values.update(secrets)
        self._compile()

    def __call__(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, plain(text))

    def data(self, content: bytes) -> bytes:
        """Mask a file's content, and leave all its other bytes as they are."""
        return re.sub(self._byte_pattern, HIDDEN.encode(), content)

    def everywhere(self, value: Any) -> Any:
        """Mask every plain string in nested dictionaries, lists and tuples."""
        if isinstance(value, dict):
            return {self.everywhere(key): self.everywhere(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.everywhere, value))
        if type(value) is str:  # A member of a string enum must keep its type.
            return self(value)
        return value

    def found_in(self, content: bytes) -> set[str]:
        """Return the secrets that a file contains."""
        matches = re.findall(self._byte_pattern, content)
        return {match.decode(errors="surrogateescape") for match in matches}

    @property
    def search_terms(self) -> list[str]:
        """Return fixed strings for a quick search. A text that has none of them has no secret."""
        return [*self._secrets, *_KEY_PREFIXES]

    @property
    def _byte_pattern(self) -> bytes:
        return self._pattern.pattern.encode(errors="surrogateescape")

    def _compile(self) -> None:
        distinctive = distinctive_lines(self._values)
        # The longest come first, so that a secret that begins with another is hidden whole.
        self._secrets = sorted([*self._database_secrets, *distinctive], key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, self._secrets), _KEY_PATTERN]))


def distinctive_lines(values: Iterable[str]) -> list[str]:
    """Output is masked line by line, so each line of a value is a secret of its own."""
    lines = {line.strip() for value in values for line in value.splitlines()}
    return [line for line in lines if _is_distinctive(line)]


def _is_distinctive(line: str) -> bool:
    return len(line) >= _SHORTEST_SECRET and not re.fullmatch(_PEM_BOUNDARY, line)
