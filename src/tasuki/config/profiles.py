"""Reads and writes a profile's file, which has YAML front matter and then the instructions."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tasuki import runners
from tasuki.config import files, front_matter
from tasuki.config.settings import check_variables
from tasuki.domain import fields, mcp_rules
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND, PERSON, Profile, key
from tasuki.host import input_files

LONGEST_NAME = 100
# Front matter that is read as prose would quietly leave a read-only profile free to edit.
_MISPLACED_SETTINGS = re.compile(
    r"\A\s*---|^[^\S\n]*(access|runner|tools|deny)\s*:", re.MULTILINE | re.IGNORECASE
)
_YAML_NULLS = ("", "null", "~")


def read(path: Path) -> Profile:
    """Return the profile in a file. Without a `name`, it is named after the file."""
    with files.errors_naming(path):
        settings, instructions = _split(input_files.read_text(path))
        has_name = any(str(name).lower() == "name" and value for name, value in settings.items())
        if not has_name:
            settings["name"] = path.stem

        _refuse_lost_exclusions(settings)
        profile = fields.read(Profile, settings)
        profile = replace(
            profile,
            name=key(profile.name),
            runner=_runner_of(profile),
            fallback=tuple(key(runner) for runner in profile.fallback),
        )
        _check(profile)
    return replace(profile, instructions=instructions.strip(), source=str(path))


def write(path: Path, profile: Profile) -> None:
    """Write a new file with the settings that differ from the defaults. Never overwrite one."""
    import yaml

    _check(profile)
    defaults = Profile(profile.name)
    settings = {"name": profile.name, "access": profile.access}
    for name, value in vars(profile).items():
        is_setting = name not in ("instructions", "source", "identity")
        if is_setting and value != getattr(defaults, name):
            settings[name] = value

    # The detour through JSON turns enums and tuples into the plain values that YAML can write.
    plain_settings = json.loads(json.dumps(settings))
    header = yaml.safe_dump(plain_settings, allow_unicode=True, sort_keys=False, width=1000)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(f"---\n{header}---\n\n{profile.instructions}\n")


def check_name(name: str) -> None:
    if name == PERSON:
        raise Invalid("profile_files.reserved_name", name=PERSON)
    if not name or len(name) > LONGEST_NAME:
        raise Invalid("profile_files.name_length", most=LONGEST_NAME)


def _split(text: str) -> tuple[dict[object, object], str]:
    """Return the settings and the instructions."""
    match = front_matter.split(text)
    if match:
        lines_above = text[: match.start(1)].count("\n")
        return _parse_settings(match[1], lines_above), match[2]
    if _MISPLACED_SETTINGS.search(text):
        raise Invalid("profile_files.misplaced_settings")
    return {}, text


def _parse_settings(text: str, lines_above: int) -> dict[object, object]:
    import yaml

    try:
        settings = front_matter.parse(text) or {}
    except yaml.YAMLError as error:
        problem = str(getattr(error, "problem", error))
        mark = getattr(error, "problem_mark", None)
        if not mark:
            raise Invalid("profile_files.invalid_yaml", problem=problem) from None
        line = lines_above + mark.line + 1
        raise Invalid("profile_files.invalid_yaml_at_line", line=line, problem=problem) from None

    if not isinstance(settings, dict):
        raise Invalid("profile_files.not_keys_and_values")
    return {name: value for name, value in settings.items() if value not in _YAML_NULLS}


def _refuse_lost_exclusions(settings: dict[object, object]) -> None:
    """Without quotes, YAML reads `!server/tool` as a tag before an empty text."""
    for name, value in settings.items():
        if key(str(name)) == "mcp" and isinstance(value, list) and "" in value:
            raise Invalid("mcp_settings.needs_quotes")


def _runner_of(profile: Profile) -> str | None:
    if profile.runner:
        return profile.runner.lower()
    if profile.command:
        return COMMAND
    return None


def _check(profile: Profile) -> None:
    if profile.runner:
        runners.require(profile.runner, by_command=True)
    needs_command = profile.runner in runners.BY_COMMAND
    if needs_command != bool(profile.command):
        raise Invalid("profile_files.command_and_runner")
    for runner in profile.fallback:
        runners.require(runner, "fallback")

    check_name(profile.name)
    if profile.concurrency == 0:
        raise Invalid("profile_files.zero_concurrency")
    check_variables(profile.env)
    mcp_rules.check(profile.mcp or ())
    if profile.mcp and profile.runner == COMMAND:
        raise Invalid("mcp_settings.only_for_agents")
