"""Fits the sections of a briefing into its size limit."""

from tasuki.domain.immutable import immutable
from tasuki.domain.text import clip, fair_shares, size


@immutable
class Section:
    """A part of a briefing. It is left out if it has no text."""

    heading: str
    text: str
    rest: str = ""  # It tells the agent how to get the part that is cut.
    log: bool = False  # If it has to be cut, its end matters most.


def how_to_fetch(task_id: int, part: str) -> str:
    """Tell the agent how to read one of a task's texts in full."""
    tool = f'the show tool with id {task_id} and part "{part}"'
    return f"{tool} (or `tasuki show {task_id}`) has it all"


def fit(opening: str, sections: list[Section], max_bytes: int) -> str:
    """Join the sections. Small ones stay whole, and large ones share the room that is left."""
    max_bytes -= len("\n")
    sections = [section for section in sections if section.text.strip()]
    headings = [f"\n\n## {section.heading}\n\n" for section in sections]
    room = max_bytes - size(opening) - sum(size(heading) for heading in headings)
    allowances = fair_shares([size(section.text) for section in sections], room)

    parts = [opening]
    for heading, section, allowance in zip(headings, sections, allowances, strict=True):
        parts.append(heading)
        parts.append(clip(section.text.rstrip(), allowance, section.rest, log=section.log))
    return clip("".join(parts), max_bytes) + "\n"
