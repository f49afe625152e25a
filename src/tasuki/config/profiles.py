"""A profile's file: YAML front matter, then its instructions."""

import re
from dataclasses import replace
from pathlib import Path

from tasuki import runners
from tasuki.config import files
from tasuki.config.settings import check_variables
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, unknown
from tasuki.domain.profiles import COMMAND, PERSON, Profile

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
# Front matter that is read as prose would quietly leave a read-only profile free to edit.
_STRAY = re.compile(r"\A\s*---|^\s*(access|runner)\s*:", re.MULTILINE | re.IGNORECASE)


def read(path: Path) -> Profile:
    with files.blaming(path):
        text = path.read_text("utf-8-sig")
        if fenced := _FENCED.match(text):
            data, instructions = _front_matter(fenced[1], text[: fenced.start(1)].count("\n")), fenced[2]
        elif _STRAY.search(text):
            raise Invalid("its settings should stand at the very top, between two lines of `---`.")
        else:
            data, instructions = {}, text
        named = any(str(key).lower() == "name" and value for key, value in data.items())
        profile = fields.read(Profile, data if named else data | {"name": path.stem})
        runner = profile.runner.lower() if profile.runner else COMMAND if profile.command else None
        _check(profile, runner)
    return replace(profile, runner=runner, instructions=instructions.strip(), source=str(path))


def _front_matter(text: str, lines_above: int) -> dict[object, object]:
    import yaml

    try:
        # Every value as the text that was typed: YAML would turn `command: true` or `name: no` into something else.
        data = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" at line {mark.line + lines_above + 1}" if mark else ""
        raise Invalid(f"not valid YAML{line}: {problem}. Put a value that holds ': ' in quotes.") from None
    if not isinstance(data, dict):
        raise Invalid("its front matter should be lines of `key: value`.")
    return {key: value for key, value in data.items() if value not in ("", "null", "~")}


def _check(profile: Profile, runner: str | None) -> None:
    if runner and runner not in runners.NAMES:
        raise Invalid(unknown("runner", runner, runners.NAMES))
    if (runner == COMMAND) != bool(profile.command):
        raise Invalid("`runner: command` and `command: …` go together.")
    if profile.name == PERSON:
        raise Invalid(f"the name {PERSON!r} stands for work that people did. Choose another.")
    if profile.concurrency == 0:
        raise Invalid("concurrency should be at least 1.")
    check_variables(profile.env)
