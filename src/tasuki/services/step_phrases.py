"""Recognises a phrase that asks for a step. The phrases are in `builtin/step_phrases.toml`."""

from functools import cache
from typing import Any

from tasuki.config import files
from tasuki.domain.text import folded


def find_step(typed: str) -> str | None:
    """Return the step that is asked for. Only a whole phrase counts, so a negation never does."""
    wanted = _normalised(typed)
    for step, entry in _entries().items():
        for phrase in [*entry["english"], *entry["japanese"]]:
            if _normalised(phrase) == wanted:
                return step
    return None


def examples() -> str:
    """Return a table with one phrase in each language for each step."""
    rows = [
        f"  {step:<7} {entry['english'][0]} / {entry['japanese'][0]}"
        for step, entry in _entries().items()
    ]
    return "\n".join(rows)


def meanings() -> dict[str, str]:
    """Return what each step does, in a few words."""
    return {step: entry["meaning"] for step, entry in _entries().items()}


@cache
def _entries() -> dict[str, Any]:
    return files.read_toml(files.BUILTIN / "step_phrases.toml")


def _normalised(text: str) -> str:
    without_spaces = "".join(folded(text).split())
    return without_spaces.lstrip("「").rstrip("。、.,!?」")
