"""Everything that Tasuki says in a question, an error, a waiting reason or a notice.

Code creates a `Message` from a code and parameters, and decides by the code. Only a front door
turns it into text. The English for the code "tasks.not_found" is in `tasks.py`, beside this file.

A text is a `str.format` template, or a pair of them for one and for several, which the parameter
`count` chooses between. Beside Python's own formats, a template can use those of `formatting.py`.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any

Template = str | tuple[str, str]


class Message:
    """A stable code with its parameters. `str()` gives the English text."""

    def __init__(self, code: str, /, **params: object) -> None:
        self.code = code
        self.params: dict[str, Any] = {name: _as_param(value) for name, value in params.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"Message({self.code!r}, **{self.params!r})"

    def __str__(self) -> str:
        return self.render(str)

    def render(self, translate: Callable[[str], str]) -> str:
        """Return the text. `translate` gets each English template and returns the one to use."""
        from tasuki.domain.messages.formatting import fill

        template = template_of(self.code)
        if isinstance(template, tuple):
            singular, plural = template
            template = singular if self.params["count"] == 1 else plural
        params = {name: _rendered(value, translate) for name, value in self.params.items()}
        return fill(translate(template), params).rstrip(" \n")

    def with_texts(self, change: Callable[[str], str]) -> "Message":
        """Return a copy with `change` applied to every text in it, such as to mask secrets."""
        params = {name: _changed(value, change) for name, value in self.params.items()}
        return Message(self.code, **params)

    def to_json(self) -> dict[str, Any]:
        params = {name: _to_json(value) for name, value in self.params.items()}
        return {"code": self.code, "params": params}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Message":
        params = {name: _from_json(value) for name, value in data["params"].items()}
        return Message(data["code"], **params)


# A plain string is what a person, an agent or another program wrote. It is never translated.
Text = Message | str


def template_of(code: str) -> Template:
    area = code.partition(".")[0]
    texts: dict[str, Template] = import_module(f"{__name__}.{area}").TEXTS
    return texts[code]


def is_code(text: str) -> bool:
    """Say whether a text is the code of one of Tasuki's messages."""
    if not text.partition(".")[0].isidentifier():
        return False
    try:
        template_of(text)
    except (ImportError, AttributeError, KeyError):
        return False
    return True


def readable(stored: Message, stored_text: str) -> Text:
    """Return a stored message, or the text that was stored with it if it cannot be rendered.

    Another version of Tasuki may have stored a code that is unknown here, or other parameters.
    """
    try:
        str(stored)
    except (ImportError, AttributeError, LookupError, TypeError, ValueError):
        return stored_text
    return stored


def as_message(text: Text) -> Message:
    """Wrap somebody else's words, where a message is needed."""
    if isinstance(text, Message):
        return text
    return Message("text.verbatim", text=text)


def noun(name: str) -> Message:
    """Return one of the words in `nouns.py`."""
    return Message(f"nouns.{name}")


def some_of(names: Sequence[Text], most: int = 5) -> Message:
    """List the first few names, and count the rest."""
    if len(names) > most:
        return Message("text.and_more", names=names[:most], count=len(names) - most)
    return Message("text.list", names=names)


def one_of(names: Sequence[Text]) -> Message:
    """List alternatives: "a, b or c"."""
    if len(names) > 1:
        return Message("text.alternatives", names=names[:-1], last=names[-1])
    return Message("text.list", names=names)


def unknown(kind: Text, name: str, known: Iterable[str], *, list_known: bool = True) -> Message:
    """Say that a name is not among `known`, and suggest the nearest. `kind` can be a noun's key."""
    import difflib

    name = name[:200]
    names = sorted(known)
    hints = []
    for nearest in difflib.get_close_matches(name.lower(), names, n=1):
        hints.append(Message("errors.did_you_mean", name=nearest))
    if names and list_known:
        shown = names if len(names) <= 40 else [*names[:40], "…"]
        hints.append(Message("errors.known_names", names=shown))
    if isinstance(kind, str):
        kind = noun(kind)
    return Message("errors.unknown_name", kind=kind, name=name, hints=hints)


def _as_param(value: object) -> Any:
    """Reduce a value to what JSON can hold, so that a stored message reads the same."""
    if value is None or isinstance(value, Message | bool | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_as_param(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Exception):
        message = getattr(value, "message", None)
        if isinstance(message, Message):
            return message
    return str(value)


def _rendered(value: Any, translate: Callable[[str], str]) -> Any:
    if isinstance(value, Message):
        return value.render(translate)
    if isinstance(value, list):
        return [_rendered(item, translate) for item in value]
    return value


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Message):
        return value.with_texts(change)
    if isinstance(value, list):
        return [_changed(item, change) for item in value]
    if isinstance(value, str):
        return change(value)
    return value


def _to_json(value: Any) -> Any:
    if isinstance(value, Message):
        return value.to_json()
    if isinstance(value, list):
        return [_to_json(item) for item in value]
    return value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return Message.from_json(value)
    if isinstance(value, list):
        return [_from_json(item) for item in value]
    return value
