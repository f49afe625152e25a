"""Starts and reads the files in which Gemini CLI records a conversation.

They hold what it does not tell over ACP: the arguments of a call, and what subagents spend.
"""

import hashlib
import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from tasuki.domain.runs import Usage
from tasuki.runners import prices
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.restrictions import read_settings, table

_MARK = ".project_root"


def project_folder(user_folder: Path, workspace: Path) -> Path:
    """Return the folder in which Gemini CLI keeps a workspace's conversations and plans.

    It looks in its list of projects, and then for a folder that is marked as the workspace's.
    """
    own_name = f"tasuki-{hashlib.sha256(bytes(workspace)).hexdigest()[:16]}"
    projects = table(read_settings(user_folder / "projects.json"), "projects")
    listed = user_folder / "tmp" / str(projects.get(str(workspace), own_name))
    for folder in chain([listed], user_folder.glob("tmp/*/")):
        if _owner(folder) == workspace:
            return folder

    folder = listed.with_name(own_name) if _owner(listed) else listed
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).write_bytes(bytes(workspace))
    return folder


class Records:
    """The records of one conversation, in the folder that `project_folder` gives."""

    def __init__(self, folder: Path, workspace: Path, conversation: str) -> None:
        self.project_folder = folder
        self.conversation = conversation
        # A subagent's records are filed under the session's id, which changes with the model.
        self.session_ids: set[str] = set()
        self._workspace = workspace
        self._bytes_read: dict[Path, int] = {}
        self._calls: dict[str, JsonObject] = {}
        self._subagents_replies: dict[str, Usage] = {}
        self._earlier_subagents: set[Path] = set()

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


def _owner(folder: Path) -> Path | None:
    with suppress(OSError):
        text = os.fsdecode((folder / _MARK).read_bytes()).strip()
        if text:
            return Path(text)
    return None


def _price(reply: JsonObject) -> Usage:
    tokens = reply["tokens"]
    return prices.estimate(
        reply.get("model") or "",
        fresh=max(tokens["input"] - tokens["cached"], 0),
        cache_read=tokens["cached"],
        output=tokens["output"] + tokens["thoughts"],
    )
