"""Every limit, with its default. All are set under [limits] in the user's config.toml."""

import json
from typing import Any

from tasuki.domain.errors import Invalid, OverLimit
from tasuki.domain.fields import Duration, Size
from tasuki.domain.immutable import immutable

KIB = 1024
MIB = 1024 * KIB
# One shared board has one value of each of these.
CAPS = ("rework_rounds", "idle_runs", "subtasks", "depth", "budget", "daily_budget")


@immutable
class Limits:
    title: int = 500
    summary: int = 4000
    text: Size = MIB
    metadata: Size = 64 * KIB
    metadata_depth: int = 32
    attachment: Size = 25 * MIB
    batch: int = 1_000_000
    file: Size = 256 * MIB
    file_lines: int = 5_000_000
    transcript: Size = 20 * MIB
    briefing: Size = 48 * KIB
    note: int = 2000
    notes: int = 1000
    jobs: int = 4
    attempts: int = 3
    rework_rounds: int = 3
    idle_runs: int = 3
    max_runtime: Duration = 3600
    ask_after: Duration = 300
    silence: Duration = 900
    permission_wait: Duration = 300
    lease: Duration = 60
    subtasks: int = 50
    depth: int = 3
    budget: float = 20
    daily_budget: float = 100

    @property
    def line(self) -> int:
        """The most characters in a line of tasks. It has room for a body in which every character is escaped."""
        return 8 * max(self.text, MIB)

    @property
    def export_line(self) -> int:
        """The most characters in a line of an export, which may hold an attachment or a long output."""
        return self.line + 2 * max(self.attachment, self.transcript)

    def check(self, limit: str, what: str, amount: int, unit: str = "bytes") -> None:
        allowed = getattr(self, limit)
        if amount > allowed:
            raise OverLimit(
                f"The {what} has more than the {allowed:,} {unit} allowed (limits.{limit} in config.toml)."
            )

    def check_title(self, title: str, what: str = "title") -> None:
        if not title.strip():
            raise Invalid(f"The {what} is empty.")
        self.check("title", what, len(title), "characters")
        self.check_text(what, title)

    def check_text(self, what: str, text: str) -> None:
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            raise Invalid(f"The {what} is not valid UTF-8.") from None
        self.check("text", what, size)
        if "\0" in text:
            raise Invalid(f"The {what} holds a NUL character. Attach binary data as a file.")

    def check_handoff(self, summary: str, metadata: dict[str, Any], report: str) -> None:
        if not summary.strip():
            raise Invalid("The summary is empty. Say in a sentence or two what the result is.")
        self.check("summary", "summary", len(summary), "characters")
        self.check_text("summary", summary)
        self.check_text("report", report)
        level: list[Any] = [metadata]
        depth = 0
        while level := [value for value in level if isinstance(value, dict | list)]:
            depth += 1
            self.check("metadata_depth", "metadata", depth, "levels")
            level = [
                inner
                for value in level
                for inner in (value.values() if isinstance(value, dict) else value)
            ]
        try:
            self.check(
                "metadata",
                "metadata",
                len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()),
            )
        except ValueError as error:
            raise Invalid(f"The metadata is not valid JSON: {error}.") from None
