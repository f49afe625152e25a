"""Lists a repository's hooks for Claude Code, and makes the trusted ones run in the sandbox.

They are always taken from the user's checkout, so a run cannot add one to its own copy.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.host import input_files
from tasuki.runners.claude import front_matter
from tasuki.runners.claude.rules import PROJECT_FILES
from tasuki.runners.claude.sources import files_below
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings, table, texts

_OUTPUT_FILTER = Path(__file__).with_name("hook_output.py")
# The output of these is a folder in which Claude Code would then work.
_UNSUPPORTED_EVENTS = ("WorktreeCreate", "WorktreeRemove")
_OPTIONS = ("if", "timeout", "onFailure", "statusMessage", "once", "async", "asyncRewake")
_PROMPT_OPTIONS = ("type", "prompt", "model", "continueOnBlock")


@immutable
class _Hook:
    event: str
    matcher: str
    handler: JsonObject

    @property
    def is_supported(self) -> bool:
        """Say whether it can be confined. The other types call addresses and tools from outside."""
        if self.event in _UNSUPPORTED_EVENTS:
            return False
        return self.handler.get("type") in ("command", "prompt")

    @property
    def command(self) -> str:
        command = str(self.handler.get("command"))
        if "args" not in self.handler:
            return command
        words = shlex.join([command, *texts(self.handler["args"])])
        # A word with this placeholder is in single quotes.
        return words.replace("${CLAUDE_PROJECT_DIR}", "'\"$CLAUDE_PROJECT_DIR\"'")

    @property
    def privilege(self) -> Message:
        event = self.event
        if self.matcher:
            event = f"{event} ({self.matcher})"
        command = self.command
        if self.handler.get("type") == "prompt":
            command = f"prompt: {self.handler.get('prompt')}"
        return Message("privileges.agent_hook", program="claude", event=event, command=command)


def privileges(checkout: Path) -> list[Message]:
    """Return a privilege for each hook in the checkout's settings, skills and subagents."""
    hooks = _in_settings(checkout)
    own = checkout / ".claude"
    definitions = [*files_below(own / "agents"), *files_below(own / "commands")]
    for path in [*definitions, *sorted(own.glob("skills/*/SKILL.md"))]:
        hooks += _in_front_matter(path)
    return [hook.privilege for hook in hooks if hook.is_supported]


class TrustedHooks:
    """Writes the hooks of one turn. Their scripts go into `folder`, which commands can read."""

    def __init__(self, turn: Turn, folder: Path) -> None:
        self._turn = turn
        self._checkout = turn.checkout or turn.workspace
        self._folder = folder
        self._count = 0
        self.unsupported: list[str] = []

    def for_settings(self) -> JsonObject:
        return self._trusted(_in_settings(self._checkout))

    def for_definition(self, name: Path) -> JsonObject:
        """Return the hooks of the skill or subagent that has this path in the repository."""
        if name.parts[0] != ".claude":  # `tasuki trust` does not search the subfolders.
            return {}
        return self._trusted(_in_front_matter(self._checkout / name))

    def _trusted(self, hooks: list[_Hook]) -> JsonObject:
        events: JsonObject = {}
        for hook in hooks:
            if not hook.is_supported:
                self.unsupported.append(f"{hook.event} ({hook.handler.get('type')})")
            elif self._turn.trusts(hook.privilege):
                group = {"matcher": hook.matcher, "hooks": [self._handler(hook)]}
                events.setdefault(hook.event, []).append(group)
        return events

    def _handler(self, hook: _Hook) -> JsonObject:
        handler = hook.handler
        if handler["type"] == "prompt":
            return {key: handler[key] for key in (*_OPTIONS, *_PROMPT_OPTIONS) if key in handler}
        options = {key: handler[key] for key in _OPTIONS if key in handler}
        return options | {"type": "command", "command": self._confined(hook)}

    def _confined(self, hook: _Hook) -> str:
        """Return a command line that runs the hook in the workspace, and filters its output."""
        from tasuki.sandbox.process import BARE_PYTHON

        self._count += 1
        script = self._folder / f"hook-{self._count}.sh"
        workspace = shlex.quote(str(self._turn.workspace))
        opening = f"cd {workspace} || exit\nexport CLAUDE_PROJECT_DIR={workspace}"
        script.write_text(f"{opening}\n{hook.command}\n", "utf-8", errors="replace")

        argv = ["sh", str(script)]
        if self._turn.box:
            argv = self._turn.box.command(argv)
        output_filter = [*BARE_PYTHON, str(_OUTPUT_FILTER), hook.event]
        pipeline = f"{shlex.join(argv)} | {shlex.join(output_filter)}"
        return shlex.join(["bash", "-o", "pipefail", "-c", pipeline])


def _in_settings(checkout: Path) -> list[_Hook]:
    hooks: list[_Hook] = []
    are_disabled = False
    for name in PROJECT_FILES:
        settings = read_settings(checkout / name)
        hooks += _hooks_in(settings)
        are_disabled = settings.get("disableAllHooks", are_disabled)
    if are_disabled:
        return []
    return hooks


def _in_front_matter(path: Path) -> list[_Hook]:
    with suppress(Invalid, OSError):
        text = input_files.read_text(path, errors="replace")
        if "hooks" in text:  # Parsing YAML is slow.
            return list(_hooks_in(front_matter.split(text)[0]))
    return []


def _hooks_in(settings: JsonObject) -> Iterator[_Hook]:
    for event, groups in table(settings, "hooks").items():
        if not event.isalpha():
            continue
        for group in _objects(groups):
            for handler in _objects(group.get("hooks")):
                yield _Hook(event, str(group.get("matcher") or ""), handler)


def _objects(value: Any) -> list[JsonObject]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]
