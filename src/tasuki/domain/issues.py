"""What a person asks to have brought in from GitHub."""

from tasuki.domain.immutable import immutable


@immutable
class Selection:
    """Which open issues to bring in."""

    repository: str
    label: tuple[str, ...] = ()  # all of them
    project: str | None = None
    column: str | None = None
