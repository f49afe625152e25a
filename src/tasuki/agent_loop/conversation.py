"""Keeps a conversation in a file, with one message on each line."""

import json
import os
import re
from pathlib import Path

from tasuki.agent_loop.messages import Call, Message, Prompt

_STARTED_AGAIN = (
    "You have been started again. Go on with your task. Its briefing still holds, and any sections "
    "that follow here are new or have changed."
)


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

    def without_repetition(self, prompt: Prompt) -> Prompt:
        """Leave out the sections of a new briefing that the model has had already."""
        prompts = [message for message in self.messages if message["role"] == "user"]
        known = [earlier["briefing"] for earlier in prompts if "briefing" in earlier]
        if "briefing" not in prompt or not known:
            return prompt

        old_sections = set(_sections(known[-1]))
        changes = [
            section for section in _sections(prompt["briefing"]) if section not in old_sections
        ]
        shortened = "\n\n".join([_STARTED_AGAIN, *changes]) + "\n"
        return {**prompt, "text": prompt["text"].replace(prompt["briefing"], shortened, 1)}

    def remove_images(self, note: str) -> None:
        """Put a note in place of the images."""
        for message in self.messages:
            if message["role"] != "assistant" and message["images"]:
                message["images"] = []
                message["text"] += f"\n\n{note}"
        self.replace(self.messages)


def _sections(briefing: str) -> list[str]:
    return [section.strip() for section in re.split(r"^(?=## )", briefing, flags=re.MULTILINE)]


def _line(message: Message) -> str:
    return json.dumps(message) + "\n"
