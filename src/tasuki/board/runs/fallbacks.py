"""Chooses among a task's own runner and its fallbacks, by which of them are paused."""

from collections.abc import Sequence

from tasuki.domain.pauses import Pause
from tasuki.domain.profiles import COMMAND, Profile, quota_key
from tasuki.domain.states import Cause
from tasuki.domain.tasks import Task


class RunnerChoice:
    """The runners that could take a task, each with the pauses that apply to it."""

    def __init__(self, task: Task, profile: Profile | None, in_force: Sequence[Pause]) -> None:
        self._own = task.runner or COMMAND
        runners = [self._own]
        if profile:
            runners += profile.fallback

        self._pauses: dict[str, list[Pause]] = {}
        for runner in runners:
            agent = quota_key(runner, profile)
            model = task.model_on(runner, profile)
            self._pauses[runner] = [pause for pause in in_force if pause.covers(agent, model)]

    @property
    def pauses(self) -> list[Pause]:
        """Return the pauses of all its runners, those of its own runner first."""
        return [pause for pauses in self._pauses.values() for pause in pauses]

    @property
    def runner(self) -> str | None:
        """Return the runner that takes the task now, or None if it has to wait.

        Its own runner is tried without a login, and without credit if no fallback is free. That
        run fails at no cost, and the person is asked.
        """
        own_pauses = [pause for pause in self._pauses[self._own] if pause.cause is not Cause.LOGIN]
        if not own_pauses:
            return self._own
        if self.free_fallback:
            return self.free_fallback
        if any(pause.is_quota or pause.question for pause in own_pauses):
            return None
        return self._own

    @property
    def free_fallback(self) -> str | None:
        """Return the first fallback that is not paused."""
        for runner, pauses in self._pauses.items():
            if runner != self._own and not pauses:
                return runner
        return None

    @property
    def awaited(self) -> Pause:
        """Return the pause that a task without a runner waits for.

        That is the quota which comes back first, or else the pause that waits for an answer.
        """
        quotas = []
        for pauses in self._pauses.values():
            limits = [pause for pause in pauses if pause.is_quota]
            if limits and not any(pause.question for pause in pauses):
                quotas.append(max(limits, key=lambda pause: pause.resume_at))
        if quotas:
            return min(quotas, key=lambda pause: pause.resume_at)
        return next(pause for pause in self.pauses if pause.question)
