"""A run, how it ends, and when the next one may start."""

from dataclasses import field
from enum import StrEnum
from typing import Any

from tasuki.domain.immutable import immutable, stored_as
from tasuki.domain.messages import Message, Text
from tasuki.domain.run_facts import NO_FACTS, RunFacts
from tasuki.domain.states import Cap, Outcome

RETRIED = {Outcome.CRASHED, Outcome.TRANSIENT, Outcome.CHECK_FAILED}
QUOTA_TIMEOUT = 24 * 3600


@immutable
class Ending:
    """An outcome with its handoff. Recorded while the run is live, it is the run's verdict."""

    outcome: Outcome
    summary: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    report: str = ""
    error: Text | None = None
    choices: tuple[str, ...] = ()  # of the agent's question
    subject: str | None = None  # Tasuki finds the answer to a question of its own by this.
    cap: Cap | None = None
    reset_at: int | None = None  # of the quota
    needs_approval: bool = stored_as(
        "held", default=False
    )  # A person sees what it delegated first.
    unanswered: bool = False  # it stopped waiting for a permission
    question: Message | None = None  # Tasuki itself asks this. An agent's question is in `summary`.
    facts: RunFacts = NO_FACTS


@immutable
class Usage:
    tokens: int = 0
    cost_usd: float | None = None
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.tokens + other.tokens,
            sum(costs) if costs else None,
            self.estimated or other.estimated,
        )


@immutable
class Run:
    """One attempt at a task. It is live until it has an outcome. Its report is read apart."""

    id: int
    task: int
    profile: str
    runner: str | None
    token: str  # names its lock and marks its processes; a claimant proves itself with it
    slot: int  # no two live runs share one
    host: str
    pid: int | None
    launches: int
    lease: float | None  # set while a claimant, not a worker of ours, holds the run
    lease_until: int
    doubted: bool
    stopping: bool
    extensions: int
    verdict: Ending | None
    conversation: str | None
    activity: str | None
    denied: tuple[str, ...]  # what its agent was not allowed to do
    outcome: Outcome | None
    summary: str
    metadata: dict[str, Any]
    facts: RunFacts
    error: str | None  # The English text, as it was when the run ended.
    error_message: Message | None
    tree: str | None  # the files that a check ran on
    tokens: int
    cost_usd: float | None
    cost_estimated: bool
    started_at: int
    ended_at: int | None

    @property
    def shown_metadata(self) -> dict[str, Any]:
        """Return `metadata` as people, scripts and later agents get it, with Tasuki's own facts."""
        return self.metadata | self.facts.to_json()


class Speaker(StrEnum):
    AGENT = "agent"
    TOOL = "tool"
    RESULT = "result"
    OUTPUT = "output"
    TASUKI = "tasuki"


@immutable
class Entry:
    """A piece of a transcript."""

    kind: Speaker
    text: str
    run: int = 0
    id: int = 0
    at: int = 0


def backoff(failures: int) -> float:
    """Seconds before the next attempt."""
    return float(min(60, 2 ** min(failures - 1, 6)))


def quota_pause(waited: float) -> float:
    """Seconds to pause a runner that named no reset time: as long again as it has waited so far."""
    return min(max(waited, 60.0), 1800.0)
