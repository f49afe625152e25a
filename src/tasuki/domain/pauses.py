"""A pause keeps runs from starting on an agent that its provider does not serve at the moment."""

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text
from tasuki.domain.states import Cause

# These times are in seconds.
QUOTA_TIMEOUT = 24 * 3600  # A task that is refused for this long asks a person.
LATEST_RESET = 35 * 24 * 3600  # No quota lasts longer than a month, so a later reset is a mistake.
UNUSABLE_PAUSE = 3600  # An agent without a login or credit is passed over for this long.
_SHORTEST_QUOTA_PAUSE = 60.0
_LONGEST_QUOTA_PAUSE = 1800.0


@immutable
class Pause:
    """One reason not to use an agent. Without a cause, its whole quota is used up."""

    agent: str  # This is a runner's name, or the command by which a profile starts its agent.
    resume_at: int
    cause: Cause | None = None
    model: str | None = None  # A pause with a cause is only for runs with this model.
    question: int | None = None  # It lasts until this question is closed, whatever the time.

    @property
    def key(self) -> str:
        """Return what tells it from the other pauses."""
        if self.cause:
            return f"{self.cause}:{self.agent}:{self.model or ''}"
        return self.agent

    @property
    def is_quota(self) -> bool:
        """Say whether waiting is enough to make the agent usable again."""
        return self.cause not in (Cause.LOGIN, Cause.CREDIT)

    @property
    def subject(self) -> Text:
        """Name what is paused."""
        if self.model:
            return Message("pauses.model", agent=self.agent, model=self.model)
        return self.agent

    @property
    def problem(self) -> Message:
        """Say why it is paused."""
        if self.cause is Cause.LOGIN:
            return Message("pauses.no_login", agent=self.subject)
        if self.cause is Cause.CREDIT:
            return Message("pauses.no_credit", agent=self.subject)
        if self.cause is Cause.MODEL_LIMIT and not self.model:
            return Message("pauses.no_quota_for_default_model", agent=self.agent)
        return Message("pauses.no_quota", agent=self.subject)

    def covers(self, agent: str, model: str | None) -> bool:
        """Say whether it applies to a run of this agent with this model."""
        return self.agent == agent and (not self.cause or self.model == model)


def quota_pause(waited: float) -> float:
    """Return the seconds to pause a runner that is out of quota and has named no reset time.

    The pause is as long as the runner has waited so far, within limits.
    """
    return min(max(waited, _SHORTEST_QUOTA_PAUSE), _LONGEST_QUOTA_PAUSE)
