"""Fits the sections of a briefing into its size limit."""

from dataclasses import replace

from tasuki.domain.immutable import immutable
from tasuki.domain.text import clip, fair_shares, size


@immutable
class Section:
    """A part of a briefing. It is left out if it has no text."""

    heading: str
    text: str
    rest: str = ""  # It tells the agent how to get the part that is cut.
    log: bool = False  # If it has to be cut, its end matters most.
    is_standing: bool = False  # It is the same for every task of a role in a repository.
    is_role: bool = False
    is_goal: bool = False  # It says what this task is to achieve.


def how_to_fetch(task_id: int, part: str) -> str:
    """Tell the agent how to read one of a task's texts in full."""
    tool = f'the show tool with id {task_id} and part "{part}"'
    return f"{tool} (or `tasuki show {task_id}`) has it all"


@immutable
class Briefing:
    title: str
    rules: str
    sections: list[Section]

    def text(self, max_bytes: int) -> str:
        parts = [self.title, self.rules, *(text for _, text in self._fitted(max_bytes))]
        return clip(_joined(parts), max_bytes - len("\n")) + "\n"

    def with_orders_last(self, title_heading: str) -> "Briefing":
        """End with the role and the goal. A weak model follows only what it has read last."""
        others = [one for one in self.sections if not one.is_role and not one.is_goal]
        role = [replace(one, is_standing=False) for one in self.sections if one.is_role]
        title = Section(title_heading, self.title.removeprefix("# "))
        goal = [one for one in self.sections if one.is_goal]
        return Briefing("", self.rules, [*others, *role, title, *goal])

    def in_two_parts(self, max_bytes: int) -> tuple[str, str]:
        """Return what holds for all tasks of the role, which providers cache, and the rest."""
        standing, of_task = [self.rules], [self.title]
        for section, text in self._fitted(max_bytes):
            if section.is_standing:
                standing.append(text)
            else:
                of_task.append(text)
        return _joined(standing), _joined(of_task) + "\n"

    def _fitted(self, max_bytes: int) -> list[tuple[Section, str]]:
        """Write the sections. Small ones stay whole, and large ones share the room that is left."""
        sections = [section for section in self.sections if section.text.strip()]
        headings = [f"## {section.heading}\n\n" for section in sections]
        room = max_bytes - size(_joined([self.title, self.rules, *headings]) + "\n")
        allowances = fair_shares([size(section.text) for section in sections], room)

        fitted = []
        for heading, section, allowance in zip(headings, sections, allowances, strict=True):
            text = clip(section.text.rstrip(), allowance, section.rest, log=section.log)
            fitted.append((section, heading + text))
        return fitted


def _joined(parts: list[str]) -> str:
    return "\n\n".join(part for part in parts if part)
