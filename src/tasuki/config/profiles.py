"""A profile's file: YAML front matter, then its instructions."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tasuki import runners
from tasuki.config import files, front_matter
from tasuki.config.settings import check_variables
from tasuki.domain import fields
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND, PERSON, Profile, key
from tasuki.host import input_files

# Front matter that is read as prose would quietly leave a read-only profile free to edit.
_STRAY = re.compile(
    r"\A\s*---|^[^\S\n]*(access|runner|tools|deny)\s*:", re.MULTILINE | re.IGNORECASE
)


def read(path: Path) -> Profile:
    with files.blaming(path):
        text = input_files.read_text(path)
        if fenced := front_matter.split(text):
            data, instructions = (
                _front_matter(fenced[1], text[: fenced.start(1)].count("\n")),
                fenced[2],
            )
        elif _STRAY.search(text):
            raise Invalid("its settings should stand at the very top, between two lines of `---`.")
        else:
            data, instructions = {}, text
        named = any(str(name).lower() == "name" and value for name, value in data.items())
        profile = fields.read(Profile, data if named else data | {"name": path.stem})
        runner = profile.runner.lower() if profile.runner else COMMAND if profile.command else None
        profile = replace(
            profile,
            name=key(profile.name),
            runner=runner,
            fallback=tuple(map(key, profile.fallback)),
        )
        _check(profile)
    return replace(profile, instructions=instructions.strip(), source=str(path))


def write(path: Path, profile: Profile) -> None:
    """Only what differs from the defaults, and never over another file."""
    import yaml

    blank = vars(
        Profile(
            profile.name,
            instructions=profile.instructions,
            source=profile.source,
            identity=profile.identity,
        )
    )
    given = json.loads(
        json.dumps({name: value for name, value in vars(profile).items() if value != blank[name]})
    )
    front = yaml.safe_dump(
        {"name": profile.name, "access": str(profile.access)} | given,
        allow_unicode=True,
        sort_keys=False,
        width=1000,
    )
    _check(profile)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(f"---\n{front}---\n\n{profile.instructions}\n")


def check_name(name: str) -> None:
    if name == PERSON:
        raise Invalid(f"the name {PERSON!r} stands for work that people did. Choose another.")
    if not name or len(name) > 100:
        raise Invalid("its name should have from 1 to 100 characters.")


def _front_matter(text: str, lines_above: int) -> dict[object, object]:
    import yaml

    try:
        data = front_matter.parse(text) or {}
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" at line {mark.line + lines_above + 1}" if mark else ""
        raise Invalid(
            f"not valid YAML{line}: {problem}. Put a value that holds ': ' in quotes."
        ) from None
    if not isinstance(data, dict):
        raise Invalid("its front matter should be lines of `key: value`.")
    return {name: value for name, value in data.items() if value not in ("", "null", "~")}


def _check(profile: Profile) -> None:
    if profile.runner:
        runners.require(profile.runner, by_command=True)
    if (profile.runner in runners.BY_COMMAND) != bool(profile.command):
        raise Invalid("`command: …` and `runner: command` or `runner: acp` go together.")
    for runner in profile.fallback:
        runners.require(runner, "fallback")
    check_name(profile.name)
    if profile.concurrency == 0:
        raise Invalid("concurrency should be at least 1.")
    check_variables(profile.env)
