"""Making text safe to show, and making it fit."""

import re
import unicodedata
from collections.abc import Sequence

_ESCAPE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]"
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Without anything that could steer a terminal or reorder what it shows."""
    return _CONTROL.sub("", _ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def folded(name: str) -> str:
    """For comparing what a person typed: without regard to case, width or surrounding spaces."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def one_line(text: str, length: int = 100) -> str:
    line = " ".join(text.strip().partition("\n")[0].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def size(text: str) -> int:
    return len(text.encode())


def head(text: str, limit: int) -> str:
    return text.encode()[: max(limit, 0)].decode(errors="ignore")


def tail(text: str, limit: int) -> str:
    return text.encode()[-limit:].decode(errors="ignore") if limit > 0 else ""


def clip(text: str, limit: int, where: str = "", *, log: bool = False) -> str:
    """At most `limit` bytes, from both ends; of a log, mostly the end. `where` says how to get the rest."""
    if size(text) <= limit:
        return text
    note = f"\n[… part of this is cut{'; ' + where if where else ''} …]\n"
    room = limit - size(note)
    first = room // 8 if log else room * 3 // 4
    end = tail(text, room - first - 2)
    in_quote = (
        text[: len(text) - len(end) + 1].rpartition("\n")[2].startswith("> ")
    )  # a stranger's words stay marked
    return head(text, first) + note + "> " * in_quote + end


def shares(wants: Sequence[int], total: int) -> list[int]:
    """Divide `total` so that small wants are met in full and large ones share the rest equally."""
    given = [0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        given[index] = min(wants[index], max(total, 0) // (len(wants) - served))
        total -= given[index]
    return given


def fenced(text: str) -> str:
    """As a Markdown code block that nothing inside can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


def either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


class Excerpt:
    """The beginning and the end of a stream of lines, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines: list[str] = []
        self._held = 0

    def add(self, line: str) -> None:
        self._lines.append(line)
        self._held += len(line) + 1
        if self._held > 2 * self._limit:
            self._lines = [self.text()]
            self._held = len(self._lines[0])

    def text(self) -> str:
        return clip("\n".join(self._lines), self._limit, log=True)

    def last_lines(self, amount: int, limit: int) -> str:
        return tail("\n".join(self.text().rstrip().split("\n")[-amount:]), limit).strip()
