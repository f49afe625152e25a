"""Tells a person what a run has done to their own folder."""

import os
from typing import Any

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text

MOST_NAMES = 100  # A run stores this many names in each list.
_MOST_NAMES_SHOWN = 10


@immutable
class FolderChanges:
    """Lists what one run has removed, overwritten and left to be set aside.

    Paths are relative to the folder. A removed folder is named once, and ends in a slash.
    """

    removed: tuple[str, ...] = ()
    removed_count: int = 0  # This also counts the names that the list leaves out.
    overwritten: tuple[str, ...] = ()  # Files whose earlier content is in git are not listed.
    overwritten_count: int = 0
    set_aside: tuple[str, ...] = ()  # These are the new names of the files that were renamed.
    set_aside_count: int = 0
    # To make room, Tasuki has dropped its copies of what these earlier runs removed.
    dropped_runs: tuple[int, ...] = ()

    @property
    def can_restore(self) -> bool:
        return bool(self.removed or self.overwritten)

    @staticmethod
    def from_json(document: dict[str, Any]) -> "FolderChanges":
        values = {}
        for name in vars(FolderChanges()):
            values[name] = document[name]
            if isinstance(document[name], list):
                values[name] = tuple(document[name])
        return FolderChanges(**values)

    def to_json(self) -> dict[str, Any]:
        shown = dict(vars(self))
        for name, value in shown.items():
            if isinstance(value, tuple):
                shown[name] = list(value)
        return shown

    def notices(self) -> list[Message]:
        """Say what happened. Each front door adds its own way to restore."""
        notices = []
        if self.removed:
            files = _some(self.removed, self.removed_count)
            notices.append(Message("own_folder.removed", files=files))
        if self.overwritten:
            files = _some(self.overwritten, self.overwritten_count)
            notices.append(Message("own_folder.overwritten", files=files))
        if self.set_aside:
            files = _some(self.set_aside, self.set_aside_count)
            notices.append(Message("own_folder.set_aside", files=files))
        if self.dropped_runs:
            notices.append(Message("own_folder.dropped", runs=self.dropped_runs))
        return notices


def shown_name(name: str) -> str:
    r"""Return a path as one line of UTF-8. Other bytes are written like \xff."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return "".join(map(_visible, text))


def _visible(character: str) -> str:
    if ord(character) < 0x20 or 0x7F <= ord(character) < 0xA0:
        return f"\\x{ord(character):02x}"
    return character


def _some(names: tuple[str, ...], count: int) -> Text:
    shown = names[:_MOST_NAMES_SHOWN]
    if count > len(shown):
        return Message("text.and_more", names=shown, count=count - len(shown))
    return Message("text.list", names=shown)
