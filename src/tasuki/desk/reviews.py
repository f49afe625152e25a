"""A review, put into words for whoever made the work."""

from collections.abc import Sequence

from tasuki.domain.immutable import immutable
from tasuki.domain.text import fenced


@immutable
class Remark:
    path: str
    line: int | None
    text: str
    code: str = ""
    removed: bool = False  # the line is one that the work took out


def request(note: str, remarks: Sequence[Remark]) -> str:
    return "\n\n".join(filter(None, [note.strip(), *(_told(remark) for remark in remarks if remark.text.strip())]))


def _told(remark: Remark) -> str:
    place = (
        remark.path + f":{remark.line}" * bool(remark.line) + " (a removed line, by its old number)" * remark.removed
    )
    return "\n".join(filter(None, [f"On {place}", remark.code.strip() and fenced(remark.code), remark.text.strip()]))
