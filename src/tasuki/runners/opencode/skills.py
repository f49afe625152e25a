"""Finds the skills that OpenCode would offer, and makes them usable in a run.

The user's stay where they are. Those that a run can change are copied, because OpenCode would
follow their links, and even run their front matter as a program.
"""

import os
from pathlib import Path

from tasuki.host.environment import Env
from tasuki.runners.opencode import settings as opencode_settings
from tasuki.runners.opencode.agent_files import files_in, names_a_language
from tasuki.runners.opencode.project import Project
from tasuki.runners.opencode.settings import Settings, absolute_path, is_on
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import table, texts
from tasuki.sandbox import places

MAIN_FILE = "SKILL.md"
FOLDERS = ("skill", "skills")  # OpenCode looks into these beside its settings.


def user_folders(env: Env) -> list[Path]:
    """Return every folder that may hold skills of the user's."""
    folders = [top / name for top in opencode_settings.user_folders(env) for name in FOLDERS]
    folders.append(opencode_settings.xdg_folder(env, "XDG_CACHE_HOME") / "skills")
    names = _named_places(opencode_settings.merge(opencode_settings.read_layers(env)), env)
    return [*folders, *filter(None, (absolute_path(name, env) for name in names))]


def setting(turn: Turn, own_settings: Settings, project: Project, copies: Path) -> Settings:
    """Copy what must be copied into `copies`, and return the value of the setting `skills`."""
    addresses, users, projects = [], [], []
    in_own_folder = [f".opencode/{name}" for name in FOLDERS]
    for name in [*_named_places(own_settings, turn.env), *in_own_folder]:
        folder = absolute_path(name, turn.env)
        if folder:
            users += _skills_in(folder)
        elif "://" in name:
            addresses.append(name)
        else:
            projects += [skill for found in project.find(name) for skill in _skills_in(found)]

    in_place = [skill for skill in users if not _can_be_changed(turn, skill)]
    copied: list[Path] = []
    for skill in [*users, *projects]:
        real_skill = Path(os.path.realpath(skill))
        if skill not in in_place and not any(map(real_skill.is_relative_to, copied)):
            copy = copies / str(len(copied)) / skill.name.lstrip(".")
            _copy(project, skill, copy, turn.limits.attachment)
            copied.append(real_skill)
    return {"paths": [*map(str, in_place), str(copies)], "urls": addresses}


def _named_places(settings: Settings, env: Env) -> list[str]:
    """Return the folders that OpenCode shares with other agents, and what its settings add."""
    shared = []
    if not is_on(env, "OPENCODE_DISABLE_EXTERNAL_SKILLS"):
        if not is_on(env, "OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"):
            shared += ["~/.claude/skills", ".claude/skills"]
        shared += ["~/.agents/skills", ".agents/skills"]

    skills = table(settings, "skills")
    added = [settings.get("skills"), skills.get("paths"), skills.get("urls")]
    return [*shared, *(name for names in added for name in texts(names))]


def _can_be_changed(turn: Turn, skill: Path) -> bool:
    """Say whether one of the user's skills leads to where the run's commands can write."""
    if not turn.box:
        return False
    real_file, links = places.follow(skill / MAIN_FILE)
    return any(map(turn.box.view.can_write, [real_file, *(link.path.parent for link in links)]))


def _skills_in(folder: Path) -> list[Path]:
    """List the skills beneath a folder, each before those that it holds."""
    return [path.parent for path in files_in(folder) if path.name == MAIN_FILE]


def _copy(project: Project, skill: Path, copy: Path, room: int) -> None:
    """Copy a skill's files as far as they fit into `room` bytes."""
    for path in sorted(files_in(skill), key=lambda path: path.name != MAIN_FILE):
        content = project.read(path, room)
        if content is None:
            continue
        room -= len(content)
        if path.name.lower() == MAIN_FILE.lower():
            if names_a_language(content):
                continue
            content += os.fsencode(f"\n\nThe base directory is a copy of {path.parent}.\n")

        target = copy / path.relative_to(skill)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        if os.access(path, os.X_OK):
            target.chmod(0o700)
