"""Every error that Tasuki raises on purpose. A message says what happened and what to do next."""

from collections.abc import Iterable


class TasukiError(Exception):
    code = "error"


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

    def __init__(self, path: Iterable[str]) -> None:
        super().__init__(f"That would make a cycle: {' → '.join(path)} (each waits for the next).")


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


def unknown(noun: str, name: str, known: Iterable[str]) -> str:
    """The sentence for a name that is not among `known`, with the nearest one."""
    import difflib

    name, names = name[:200], sorted(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Known: {', '.join(names[:40])}{', …' * (len(names) > 40)}." if names else ""
    return f"Unknown {noun} {name!r}.{guess}{listing}"
