"""Writes the file of a new profile, which may start as a copy of another."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.config import profiles as profile_files
from tasuki.config.catalog import Catalog
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.profiles import COMMAND, Access, Profile, key


def create(
    catalog: Catalog, name: str, original: str | None, settings: dict[str, Any], *, in_repo: bool
) -> Path:
    """Write the file into the catalog's repository or the user's home, and return its path.

    `original` is the name or the path of a profile to copy. `settings` replace its own.
    """
    if not re.fullmatch(r"\w[\w.-]*", key(name)):
        raise Invalid("configuring.bad_profile_name", name=name)
    profile = _with_settings(_starting_point(catalog, name, original), name, settings)

    folder = catalog.home
    if in_repo and catalog.repo:
        folder = catalog.repo / ".tasuki"
    path = folder / "agents" / f"{profile.name}.md"
    if path.exists():
        raise Refused("configuring.profile_exists", path=path)
    profile_files.write(path, profile)
    return path


def _starting_point(catalog: Catalog, name: str, original: str | None) -> Profile:
    if not original:
        return Profile(name)
    if "/" in original:
        return profile_files.read(Path(original))

    # The copy is of the profile as it would run, so that nothing untrusted becomes the user's own.
    _, as_written = catalog.entry(original)
    as_run = catalog.profile(original)
    runner = as_written.runner
    if runner:  # A profile that leaves its runner open is copied that way.
        runner = as_run.runner
    skill_names = tuple(Path(folder).name for folder in as_run.skills)
    return replace(as_run, runner=runner, skills=skill_names, fallback=as_written.fallback)


def _with_settings(base: Profile, name: str, settings: dict[str, Any]) -> Profile:
    validated = fields.read(Profile, settings | {"name": name})
    if validated.runner and base.runner:
        base = base.on_runner(validated.runner)
    changes = {setting: getattr(validated, setting) for setting in settings}
    profile = replace(base, name=key(name), **changes)

    # The tools of a profile that only reads would not let the copy edit.
    if base.access is Access.READ_ONLY and profile.access is Access.EDIT:
        profile = replace(profile, tools=None)
    if profile.command and not profile.runner:
        profile = replace(profile, runner=COMMAND)
    return profile
