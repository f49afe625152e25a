"""Carries out the tools for files, commands and the web, after asking for the right to each."""

import json
import os
import time
from base64 import b64decode
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from tasuki.domain import fields
from tasuki.domain.profiles import Tool
from tasuki.domain.text import Excerpt, plain
from tasuki.domain.tool_schemas import describe_tool
from tasuki.host import environment
from tasuki.host.environment import Env
from tasuki.host.folders import expanded
from tasuki.runners.api.tools import definitions
from tasuki.runners.api.tools.output import Handler, Output, of_image
from tasuki.runners.protocol import Turn
from tasuki.runners.rights import Wish
from tasuki.sandbox.commands import Purpose
from tasuki.sandbox.process import BARE_PYTHON

_FILE_SCRIPT = Path(__file__).with_name("file_script.py")
_FILE_TIMEOUT = 120  # The unit is seconds.
_ROOM_FOR_NOTES = 200  # So many bytes of a result are kept free for what Tasuki adds.


class WorkspaceTools:
    def __init__(self, turn: Turn, briefing: str, *, is_weak: bool) -> None:
        self._turn = turn
        self._is_weak = is_weak
        self._briefing = briefing

    def handlers(self) -> list[Handler]:
        """Return the tools that the run's rights give it."""
        return [
            Handler(describe_tool(name, arguments), partial(self._run, name))
            for name, (arguments, right) in definitions.TOOLS.items()
            if right in self._turn.rights.offered
        ]

    def _run(self, name: str, arguments: dict[str, Any], room: int) -> Output:
        kind, right = definitions.TOOLS[name]
        call: Any = fields.read(kind, arguments)
        room -= _ROOM_FOR_NOTES
        if right is Tool.SHELL:
            return self._refusal(Wish(right, call.command)) or self._shell(call, room)
        if right is Tool.WEB:
            from tasuki.runners.api.tools import web

            refusal = self._refusal(Wish(right, call.url))
            return refusal or web.fetch(self._turn, call, self._briefing, room)

        path = self._turn.workspace / expanded(call.path)
        if not os.path.lexists(path):  # Some models write paths as on Windows.
            path = self._turn.workspace / expanded(call.path.replace("\\", "/"))
        refusal = self._refusal(Wish(right, str(self._as_seen_outside(path))))
        if refusal:
            return refusal
        arguments = asdict(call) | {"path": str(path)}
        if right is Tool.EDIT:
            arguments["is_guarded"] = self._is_weak
        return self._file_tool(name, arguments, room)

    def _refusal(self, request: Wish) -> Output | None:
        if self._turn.permit(request):
            return None
        note = self._turn.denial_note().strip() or "Do not look for a way around that."
        return Output(f"You are not allowed to {request}. {note}", is_error=True)

    def _as_seen_outside(self, path: Path) -> Path:
        """The sandbox has a /tmp of its own, which the run's rights know by another path."""
        box = self._turn.box
        if box:
            outside = box.view.outside_path(path)
            if outside and outside.is_relative_to(box.temp_folder):
                return outside
        return path

    def _file_tool(self, name: str, arguments: dict[str, Any], room: int) -> Output:
        """Work inside the sandbox, so that no link can lead anywhere that a command cannot go."""
        turn = self._turn
        request = json.dumps([name, arguments, room]).encode()
        done = turn.sandbox.capture(
            Purpose.AGENT_TOOL,
            [*BARE_PYTHON, str(_FILE_SCRIPT)],
            turn.workspace,
            self._variables(),
            stdin=request,
            timeout=_FILE_TIMEOUT,
        )
        if done.returncode != 0:
            return Output(done.stderr.decode(errors="replace").strip(), is_error=True)
        answer = json.loads(done.stdout)
        if "base64" in answer:
            return of_image(Path(arguments["path"]).name, b64decode(answer["base64"]))
        return Output(answer["text"])

    def _shell(self, call: definitions.Shell, room: int) -> Output:
        turn = self._turn
        excerpt = Excerpt(room)
        timeout = call.timeout or definitions.Shell.timeout
        started_at = time.monotonic()
        status = turn.sandbox.stream(
            Purpose.AGENT_TOOL,
            ["bash", "-c", call.command],
            turn.workspace,
            self._variables(),
            lambda line: excerpt.add(plain(line)),
            timeout=timeout,
        )

        lines = [excerpt.text().rstrip()]
        if status < 0 and time.monotonic() > started_at + timeout:
            lines.append(f"[Stopped after {timeout} seconds. End a server's command with &.]")
        elif status != 0:
            lines.append(f"[Exit status {status}]")
        if turn.box:
            lines.append(turn.box.take_notices())
        return Output("\n".join(line for line in lines if line))

    def _variables(self) -> Env:
        turn = self._turn
        if turn.box:
            return {**turn.box.variables(), **environment.UNATTENDED}
        return {**turn.env, **environment.UNATTENDED}
