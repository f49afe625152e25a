"""Makes text safe to show, and makes it fit."""

import re
import unicodedata
from collections.abc import Sequence

# These patterns are slow to compile, and most commands never need them.
_ESCAPE_SEQUENCE = (
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # A control sequence sets a colour or moves the cursor.
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # A control string sets a title or a link.
    r"|\x1b[ -/]*[0-~]"
)
# This matches control characters, changes of the writing direction, and lone surrogates.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_QUOTE_MARK = "> "


def plain(text: str) -> str:
    """Remove everything that could control a terminal or reorder what it shows."""
    if text.replace("\n", "").isprintable():
        return text
    text = re.sub(_ESCAPE_SEQUENCE, "", text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL, "", text)


def folded(name: str) -> str:
    """Remove the differences of case, width and surrounding spaces from what a person typed."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def one_line(text: str, length: int = 100) -> str:
    """Return the first line, with single spaces and at most `length` characters."""
    first_line = text.strip().partition("\n")[0]
    line = " ".join(first_line.split())
    if len(line) <= length:
        return line
    return line[: length - 1] + "…"


def size(text: str) -> int:
    """Return the number of bytes in UTF-8."""
    return len(text.encode())


def head(text: str, limit: int) -> str:
    """Return as much of the beginning as fits in `limit` bytes."""
    if limit <= 0:
        return ""
    return text.encode()[:limit].decode(errors="ignore")


def tail(text: str, limit: int) -> str:
    """Return as much of the end as fits in `limit` bytes."""
    if limit <= 0:
        return ""
    return text.encode()[-limit:].decode(errors="ignore")


def clip(text: str, limit: int, where: str = "", *, log: bool = False) -> str:
    """Cut out the middle of a text, so that it has at most `limit` bytes.

    Most of what stays is the beginning or, for a `log`, the end. `where` says how to get the rest.
    """
    if size(text) <= limit:
        return text

    note = "\n[… part of this is cut …]\n"
    if where:
        note = f"\n[… part of this is cut; {where} …]\n"
    room = limit - size(note)
    head_size = room * 3 // 4
    if log:
        head_size = room // 8
    end = tail(text, room - head_size - len(_QUOTE_MARK))

    # If the cut falls inside a quoted line, the rest of it must stay marked as a stranger's words.
    end_starts_at = len(text) - len(end)
    cut_line = text[: end_starts_at + 1].rpartition("\n")[2]
    if cut_line.startswith(_QUOTE_MARK):
        end = _QUOTE_MARK + end
    return head(text, head_size) + note + end


def fair_shares(wants: Sequence[int], total: int) -> list[int]:
    """Divide `total` so that small wants are met in full and large ones share the rest equally."""
    given = [0] * len(wants)
    smallest_first = sorted(range(len(wants)), key=wants.__getitem__)
    for served, index in enumerate(smallest_first):
        equal_share = max(total, 0) // (len(wants) - served)
        given[index] = min(wants[index], equal_share)
        total -= given[index]
    return given


def fenced(text: str) -> str:
    """Return a Markdown code block that nothing in the text can close."""
    most_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, most_backticks + 1)
    return f"{fence}\n{text.rstrip()}\n{fence}"


def quoted(text: str) -> str:
    """Return the text as a Markdown quotation."""
    return "\n".join(_QUOTE_MARK + line for line in text.splitlines())


def some(names: Sequence[str], most: int = 5) -> str:
    """List the first few names, and count the rest. In a message, use `some_of`."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most:,} more"
    return listed


def either(names: Sequence[str]) -> str:
    """List alternatives: "a, b or c". In a message, use `one_of`."""
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} or {names[-1]}"


def count(amount: int, noun: str) -> str:
    """Return "1 task" or "2 tasks". In a message, use a pair of templates."""
    if amount == 1:
        return f"1 {noun}"
    return f"{amount:,} {noun}s"


def dollars(amount: float) -> str:
    """Format an amount of money. One below a cent gets more digits, so that it is not zero."""
    if 0 < amount < 0.01:
        return f"${amount:,.4f}"
    return f"${amount:,.2f}"


class Excerpt:
    """Keeps the beginning and the end of a stream of lines, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines: list[str] = []
        self._length = 0

    def add(self, line: str) -> None:
        self._lines.append(line)
        self._length += len(line) + 1
        if self._length > 2 * self._limit:
            clipped = self.text()
            self._lines = [clipped]
            self._length = len(clipped)

    def text(self) -> str:
        return clip("\n".join(self._lines), self._limit, log=True)

    def last_lines(self, amount: int, limit: int) -> str:
        """Return the last `amount` lines, or as much of their end as fits in `limit` bytes."""
        lines = self.text().rstrip().split("\n")
        return tail("\n".join(lines[-amount:]), limit).strip()
