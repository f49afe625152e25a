"""Starts and reads the files in which Gemini CLI records a conversation.

They hold what it does not tell over ACP: the arguments of a call, and what subagents spend.
"""

import hashlib
import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.runs import Usage
from tasuki.runners import prices
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.restrictions import read_settings, table


class Records:
    """The records of one conversation. They can be found once Gemini CLI has tried to load it."""

    def __init__(self, user_folder: Path, workspace: Path, conversation: str) -> None:
        self.conversation = conversation
        # A subagent's records are filed under the session's id, which changes with the model.
        self.session_ids: set[str] = set()
        self._user_folder = user_folder
        self._workspace = workspace
        self._bytes_read: dict[Path, int] = {}
        self._calls: dict[str, JsonObject] = {}
        self._subagents_replies: dict[str, Usage] = {}
        self._earlier_subagents: set[Path] = set()

    @cached_property
    def project_folder(self) -> Path:
        """Return the folder in which Gemini CLI keeps the workspace's conversations and plans."""
        registry = self._user_folder / "projects.json"
        name = table(read_settings(registry), "projects").get(str(self._workspace))
        if not isinstance(name, str):
            raise ProgramFailed("gemini.other_version")
        return self._user_folder / "tmp" / name

    @property
    def files(self) -> list[Path]:
        return sorted(self.project_folder.glob(f"chats/session-*-{self.conversation[:8]}.jsonl"))

    def start_conversation(self) -> None:
        """Record an empty conversation, which Gemini CLI can then load."""
        now = datetime.now(UTC)
        header = {
            "sessionId": self.conversation,
            "projectHash": hashlib.sha256(bytes(self._workspace)).hexdigest(),
            "startTime": now.isoformat(),
            "lastUpdated": now.isoformat(),
            "kind": "main",
        }
        name = f"session-{now:%Y-%m-%dT%H-%M}-{self.conversation[:8]}.jsonl"
        path = self.project_folder / "chats" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{json.dumps(header)}\n", "utf-8")

    def skip_earlier_turns(self) -> None:
        self._earlier_subagents = set(self.project_folder.glob("chats/*/*.jsonl"))
        self._bytes_read = {path: path.stat().st_size for path in self.files}

    def calls(self) -> dict[str, JsonObject]:
        """Return this turn's calls of the main agent by their ids, with `args` and `result`."""
        for path in self.files:
            for record in self._new_records(path):
                self._calls |= {call["id"]: call for call in record.get("toolCalls") or []}
        return self._calls

    def spent_by_subagents(self) -> Usage:
        paths: set[Path] = set()
        for session_id in self.session_ids:
            paths.update(self.project_folder.glob(f"chats/{session_id}/*.jsonl"))

        for path in paths - self._earlier_subagents:
            for record in self._new_records(path):
                if record.get("tokens"):  # A reply is recorded again whenever it changes.
                    self._subagents_replies[record["id"]] = _price(record)
        return sum(self._subagents_replies.values(), Usage())

    def _new_records(self, path: Path) -> list[JsonObject]:
        start = self._bytes_read.get(path, 0)
        with path.open("rb") as file:
            file.seek(start)
            whole_lines, newline, _ = file.read().rpartition(b"\n")
        self._bytes_read[path] = start + len(whole_lines + newline)

        records = []
        for line in whole_lines.splitlines():
            with suppress(ValueError):
                records.append(json.loads(line))
        return records


def _price(reply: JsonObject) -> Usage:
    tokens = reply["tokens"]
    return prices.estimate(
        reply.get("model") or "",
        fresh=max(tokens["input"] - tokens["cached"], 0),
        cache_read=tokens["cached"],
        output=tokens["output"] + tokens["thoughts"],
    )
