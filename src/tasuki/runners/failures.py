"""Turns an agent's failure into an outcome, by its error fields and never by what it wrote."""

from http import HTTPStatus

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.host import processes


@immutable
class Vendor:
    """An agent's program, as error messages speak of it."""

    name: Text
    login_advice: Message

    def failure(self, status: int | None, error: Text, reset_at: int | None = None) -> Ending:
        """Classify an error. `status` is the provider's HTTP status, or the nearest in meaning."""
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return Ending(Outcome.RATE_LIMITED, error=error, reset_at=reset_at)

        if _is_temporary(status):
            message = Message("agent_errors.failed_temporarily", agent=self.name, error=error)
            return Ending(Outcome.TRANSIENT, error=message)

        advice = self._advice_for(status)
        message = Message("agent_errors.failed", agent=self.name, error=error, advice=advice)
        return Ending(Outcome.FAILED, error=message)

    def vanished(self, exit_status: int, stderr: str, last_message: str) -> Ending:
        """Describe a program that exited without saying how its turn ended."""
        if processes.was_killed(exit_status):
            return self.killed(last_message)
        return self.failure(None, stderr or Message("agent_errors.exit_status", status=exit_status))

    def killed(self, last_message: str) -> Ending:
        error = Message("agent_errors.killed", agent=self.name)
        return Ending(Outcome.CRASHED, last_message, error=error)

    def _advice_for(self, status: int | None) -> Message:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return self.login_advice
        if status == HTTPStatus.PAYMENT_REQUIRED:
            return Message("agent_errors.add_credit")
        if status == HTTPStatus.NOT_FOUND:
            return Message("agent_errors.choose_another_model")
        return Message("agent_errors.check_program", agent=self.name)


def _is_temporary(status: int | None) -> bool:
    if not status:
        return False
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT
