"""Describes profiles and their notes as text for the terminal."""

from typing import Any

from tasuki.cli import output
from tasuki.domain import times
from tasuki.domain.memory import Note
from tasuki.domain.text import one_line

_HEADINGS = ["NAME", "RUNNER", "ACCESS", "LOAD", "DESCRIPTION", "SOURCE"]
_LABEL_WIDTH = 13

# These keys of a profile's JSON follow the others, each in a form of its own.
_SHOWN_SEPARATELY = ("mcp", "sandbox", "load", "grants", "remarks", "instructions")


def profile_table(outlines: list[dict[str, Any]]) -> str:
    return output.table(_HEADINGS, [_profile_row(outline) for outline in outlines])


def grant_table(grants: list[dict[str, Any]]) -> str:
    rows = []
    for grant in grants:
        place = grant["repo"] or "everywhere"
        if grant["task"]:
            place = f"#{grant['task']}"
        rows.append([grant["id"], grant["kind"], grant["target"], place])
    return output.table(["GRANT", "KIND", "TARGET", "HOLDS FOR"], rows)


def describe_profile(profile: dict[str, Any]) -> str:
    """Describe a profile's settings, one on each line, and then its instructions."""
    rows = []
    for name, value in profile.items():
        if name in _SHOWN_SEPARATELY or not value:
            continue
        if isinstance(value, list):
            value = ", ".join(value)
        rows.append((name.replace("_", " ").capitalize(), value))

    if profile["mcp"] is not None:
        rows.append(("MCP", ", ".join(profile["mcp"]) or "none"))
    if profile["sandbox"] is not None:
        rows.append(("Sandbox", "inside" if profile["sandbox"] else "outside"))
    rows.append(("Load", _describe_load(profile)))
    for grant in profile["grants"]:
        rows.append(("Always may", f"{grant['wish']}  (grant {grant['id']})"))
    for remark in profile["remarks"]:
        rows.append(("Remark", remark))

    lines = [f"{label:<{_LABEL_WIDTH}} {value}" for label, value in rows]
    return "\n".join([*lines, "", output.indented(profile["instructions"])])


def describe_notes(notes: list[Note]) -> str:
    if not notes:
        return "No notes."
    return "\n".join(_describe_note(note) for note in notes)


def describe_scope(note: Note) -> str:
    """Say in which repositories the profile gets a note."""
    if note.shared:
        return "shared with every repository"
    if note.repo:
        return f"only in {note.repo}"
    return "only for tasks without a repository"


def _profile_row(outline: dict[str, Any]) -> list[str]:
    return [
        outline["name"],
        outline["runner"],
        outline["access"],
        _describe_load(outline),
        one_line(outline["description"]),
        outline["source"],
    ]


def _describe_load(profile: dict[str, Any]) -> str:
    counts = [f"{amount} {status}" for status, amount in profile["load"].items() if amount]
    return ", ".join(counts) or "-"


def _describe_note(note: Note) -> str:
    facts = [times.day(note.written_at)]
    if note.task:
        facts.append(f"from #{note.task}")
    else:
        facts.append("by a person")
    if note.tenant:
        facts.append(f"for {note.tenant}")
    facts.append(describe_scope(note))
    return f"[{note.id}] {', '.join(facts)}\n{output.indented(note.text)}"
