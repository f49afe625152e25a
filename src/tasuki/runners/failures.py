"""Turns an agent's failure into an outcome, by its error fields and never by what it wrote."""

from http import HTTPStatus

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending
from tasuki.domain.states import Cause, Outcome
from tasuki.host import processes


@immutable
class Vendor:
    """An agent's program, as error messages speak of it."""

    name: Text
    login_advice: Message

    def failure(self, status: int | None, error: Text, reset_at: int | None = None) -> Ending:
        """Classify an error by the provider's HTTP status, where nothing more is known."""
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return self.rate_limited(error, reset_at)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return self.no_login(error)
        if status == HTTPStatus.PAYMENT_REQUIRED:
            return self.no_credit(error)
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return self.conversation_refused(error)
        if _is_temporary(status):
            return self.temporary(error)
        if status == HTTPStatus.NOT_FOUND:
            return self._failed(error, Message("agent_errors.choose_another_model"))
        return self._failed(error, Message("agent_errors.check_program", agent=self.name))

    def no_login(self, error: Text) -> Ending:
        """Describe a login or key that is missing, wrong or expired."""
        return self._failed(error, self.login_advice, Cause.LOGIN)

    def no_credit(self, error: Text) -> Ending:
        """Describe an account that has no money or no plan for this. Waiting does not help."""
        return self._failed(error, Message("agent_errors.add_credit"), Cause.CREDIT)

    def conversation_refused(self, error: Text) -> Ending:
        """Describe a conversation that the provider would refuse again if it were resumed.

        It is too long, its history is invalid, or the model refuses to go on with it.
        """
        message = Message("agent_errors.conversation_refused", agent=self.name, error=error)
        return Ending(Outcome.FAILED, error=message, cause=Cause.CONVERSATION)

    def temporary(self, error: Text) -> Ending:
        """Describe an error that a later attempt may not meet, such as a cut stream."""
        message = Message("agent_errors.failed_temporarily", agent=self.name, error=error)
        return Ending(Outcome.TRANSIENT, error=message)

    def rate_limited(
        self, error: Text, reset_at: int | None = None, only_this_model: bool = False
    ) -> Ending:
        """Describe a limit that ends by itself. `reset_at` is in milliseconds since the epoch."""
        cause = None
        if only_this_model:
            cause = Cause.MODEL_LIMIT
        return Ending(Outcome.RATE_LIMITED, error=error, reset_at=reset_at, cause=cause)

    def vanished(self, exit_status: int, stderr: str, last_message: str) -> Ending:
        """Describe a program that exited without saying how its turn ended."""
        if processes.was_killed(exit_status):
            return self.killed(last_message)
        return self.failure(None, stderr or Message("agent_errors.exit_status", status=exit_status))

    def killed(self, last_message: str) -> Ending:
        error = Message("agent_errors.killed", agent=self.name)
        return Ending(Outcome.CRASHED, last_message, error=error)

    def _failed(self, error: Text, advice: Message, cause: Cause | None = None) -> Ending:
        message = Message("agent_errors.failed", agent=self.name, error=error, advice=advice)
        return Ending(Outcome.FAILED, error=message, cause=cause)


def _is_temporary(status: int | None) -> bool:
    if not status:
        return False
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT
