"""The tools that work on files, commands and the web. Models read these texts word for word."""

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.domain.tool_schemas import about


@immutable
class Read:
    """Read a file or an image, or list a folder. Paths are relative, such as src/app.py."""

    path: str
    line: int = about("Only for a long file: the line to start at.", 1)


@immutable
class Search:
    """Find the lines in files that match a regular expression."""

    pattern: str
    path: str = about("A folder, a file, or a pattern such as *.py.", ".")


@immutable
class Edit:
    """Replace `old`, which must be in the file exactly once, with `new`. An empty `old` appends."""

    path: str
    old: str
    new: str


@immutable
class Write:
    """Create a file, or replace all of its content."""

    path: str
    content: str


@immutable
class Shell:
    """Run a bash command. Each starts in the workspace."""

    command: str
    timeout: int = about("In seconds. Default: 600.", 600)


@immutable
class Fetch:
    """Get a web page as text."""

    url: str
    offset: int = about("Where to start, in characters.", 0)


# Each tool has its arguments, and the right that a run needs for it.
TOOLS: dict[str, tuple[type, Tool]] = {
    "read": (Read, Tool.READ),
    "search": (Search, Tool.READ),
    "edit": (Edit, Tool.EDIT),
    "write": (Write, Tool.EDIT),
    "shell": (Shell, Tool.SHELL),
    "fetch": (Fetch, Tool.WEB),
}
