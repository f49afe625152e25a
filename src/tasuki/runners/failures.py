"""Sorts an agent's failures into outcomes: by its own error fields, never by what it wrote."""

from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.host import processes


@immutable
class Vendor:
    name: str
    how_to_log_in: str

    def failure(self, status: int | None, said: str, reset_at: int | None = None) -> Ending:
        """`status` is the provider's HTTP status, or the nearest in meaning."""
        if status == 429:
            return Ending(Outcome.RATE_LIMITED, error=said, reset_at=reset_at)
        if status and (status >= 500 or status == 408):
            return Ending(Outcome.TRANSIENT, error=f"{self.name} failed: {said}")
        remedies = {
            401: self.how_to_log_in,
            402: "Add credit to the account",
            403: self.how_to_log_in,
            404: "Name another model with `tasuki edit ID --model`",
        }
        remedy = remedies.get(
            status or 0, f"Check that {self.name} is up to date and works in a terminal"
        )
        return Ending(Outcome.FAILED, error=f"{self.name} failed: {said}\n{remedy}, then retry.")

    def vanished(self, exit_status: int, complaint: str, last_message: str) -> Ending:
        """It left without saying how its turn ended."""
        if processes.was_killed(exit_status):
            return self.killed(last_message)
        return self.failure(None, complaint or f"exit status {exit_status}")

    def killed(self, last_message: str) -> Ending:
        return Ending(Outcome.CRASHED, last_message, error=f"{self.name} was killed.")
