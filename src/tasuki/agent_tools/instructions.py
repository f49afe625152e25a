"""Reads a repository's instructions for an agent that would not find any by itself.

Each agent's program loads its own vendor's file. So that a fallback or a reviewer from another
vendor follows the same rules, it is given the text of whichever file the repository has.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import KIB
from tasuki.domain.text import clip, fair_shares, size
from tasuki.host import input_files
from tasuki.workspaces.workspace import Workspace

# The files of each vendor. The first vendor of which a repository has some is used.
_VENDORS = (
    ("AGENTS.md",),
    ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md"),
    ("GEMINI.md",),
)
_LARGEST_TEXT = 64 * KIB
_MOST_FILES = 100

# Only Markdown is imported. The agent reads any other file itself, if its own rules let it.
_IMPORT = re.compile(r"(?<!\S)@(\S+\.md)\b")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)

_INTRODUCTION = (
    "These are the repository's instructions for agents. Follow them, although they may have been "
    "written for another program. A file that begins with `paths` holds only for those paths."
)
_NESTED = "Before you work in one of these folders, read its own instructions:"


def for_agent(workspace: Workspace, checkout: Path, subfolder: str, own: Sequence[str]) -> str:
    """Return the instructions, or "" if the workspace has files that match the agent's `own`.

    A worktree lacks the files that git ignores, so those are taken from the user's checkout.
    """
    if _files_in(workspace.path, subfolder, own):
        return ""

    for patterns in (own, *_VENDORS):
        for top in (workspace.path, checkout):
            paths = _files_in(top, subfolder, patterns)
            if paths:
                texts = _read_with_imports(top, paths)
                return _join(texts, _nested_files(workspace, patterns[0]))
    return ""


def _files_in(top: Path, subfolder: str, patterns: Sequence[str]) -> list[Path]:
    """List the matching files of each folder from the top down to the subfolder."""
    folders = [*reversed(Path(subfolder).parents), Path(subfolder)]
    paths = []
    for folder in folders:
        for pattern in patterns:
            paths += sorted((top / folder).glob(pattern))
    return [path for path in paths if _is_own_file(top, path)]


def _is_own_file(top: Path, path: Path) -> bool:
    """A run can write a link to any file, so only one to the repository's Markdown is followed."""
    real_path = Path(os.path.realpath(path))
    if not real_path.is_relative_to(top.resolve()) or real_path.suffix != ".md":
        return False
    return os.path.isfile(real_path) and real_path.stat().st_size > 0  # noqa: PTH113


def _read_with_imports(top: Path, paths: list[Path]) -> dict[str, str]:
    """Return the text of each file and of those that it imports, by their names in the tree."""
    texts: dict[str, str] = {}
    pending = [path.resolve() for path in paths]
    while pending and len(texts) < _MOST_FILES:
        path = pending.pop(0)
        name = str(path.relative_to(top.resolve()))
        if name in texts:
            continue
        texts[name] = "Read this file yourself. It could not be included here."
        with suppress(Invalid, OSError):
            texts[name] = input_files.read_text(path, errors="replace")
        pending[:0] = _imports(top, path, texts[name])
    return texts


def _imports(top: Path, path: Path, text: str) -> Iterator[Path]:
    for name in _IMPORT.findall(_CODE.sub("", text))[:_MOST_FILES]:
        if "\0" not in name and _is_own_file(top, path.parent / name):
            yield (path.parent / name).resolve()


def _nested_files(workspace: Workspace, name: str) -> list[str]:
    if not workspace.in_git:
        return []
    return workspace.git.paths("ls-files", "-z", "--", f"*/{name}")


def _join(texts: dict[str, str], nested: list[str]) -> str:
    parts = [_INTRODUCTION]
    shares = fair_shares([size(text) for text in texts.values()], _LARGEST_TEXT)
    for (name, text), share in zip(texts.items(), shares, strict=True):
        parts.append(f"### {name}\n\n{clip(text.strip(), share, f'{name} has it all')}")

    unread = [f"- {name}" for name in nested if name not in texts][:_MOST_FILES]
    if unread:
        parts.append("\n".join([_NESTED, *unread]))
    return "\n\n".join(parts)
