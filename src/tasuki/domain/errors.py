"""Every error that Tasuki raises on purpose. Its message says what happened and what to do next."""

from collections.abc import Iterable

from tasuki.domain.messages import Message, Text, as_message, is_code


class TasukiError(Exception):
    """`code` is the broad class of the error, and `message.code` is its exact reason."""

    code = "error"

    def __init__(self, message: object, /, **params: object) -> None:
        """Take a message, or the code of one with its parameters.

        Another package's runner has no codes, so it may give a sentence or an exception.
        """
        if isinstance(message, str) and is_code(message):
            message = Message(message, **params)
        if not isinstance(message, Message):
            message = as_message(str(message))
        super().__init__(message)
        self.message = message


class NotFound(TasukiError):
    code = "not_found"


class Invalid(TasukiError):
    """A value or a file that makes no sense."""

    code = "invalid"


class Refused(TasukiError):
    """A sensible request that the present state does not allow."""

    code = "refused"


class Cycle(Refused):
    code = "cycle"

    def __init__(self, path: Iterable[Text]) -> None:
        super().__init__("errors.cycle", path=list(path))


class OverLimit(Refused):
    code = "over_limit"


class RunEnded(Refused):
    code = "run_ended"


class ProgramFailed(TasukiError):
    """git, gh or another outside program is missing or said no."""

    code = "program_failed"


class ProgramKilled(ProgramFailed):
    """A signal ended the program, so it said neither yes nor no."""


class StorageError(TasukiError):
    code = "storage"
