"""Keeps a conversation in a file, with one message on each line."""

import json
import os
from pathlib import Path

from tasuki.agent_loop.messages import Call, Message


class Conversation:
    def __init__(self, path: Path) -> None:
        """Read the file. A last line that a crash has cut short is dropped."""
        self._path = path
        content = path.read_bytes()
        complete = content[: content.rfind(b"\n") + 1]
        os.truncate(path, len(complete))
        self.messages: list[Message] = [json.loads(line) for line in complete.splitlines()]

    def add(self, message: Message) -> None:
        self.messages.append(message)
        with self._path.open("a") as file:
            file.write(_line(message))

    def replace(self, messages: list[Message]) -> None:
        """Exchange all the messages in one step."""
        self.messages = messages
        new = self._path.with_suffix(".new")
        new.write_text("".join(map(_line, messages)))
        new.replace(self._path)

    def unanswered_calls(self) -> list[Call]:
        """Return the calls of the last reply that have no result."""
        answered = 0
        for message in reversed(self.messages):
            if message["role"] == "assistant":
                return list(message["calls"][answered:])
            if message["role"] == "tool":
                answered += 1
        return []

    def remove_images(self, note: str) -> bool:
        """Put a note in place of the images, and say whether there were any."""
        found = False
        for message in self.messages:
            if message["role"] != "assistant" and message["images"]:
                message["images"] = []
                message["text"] += f"\n\n{note}"
                found = True
        self.replace(self.messages)
        return found


def _line(message: Message) -> str:
    return json.dumps(message) + "\n"
