"""Something that an agent needs a person's permission for, and the person's answer."""

from tasuki.domain.immutable import immutable, stored_as
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Tool

_CODES = {
    Tool.READ: "permissions.read",
    Tool.EDIT: "permissions.edit",
    Tool.SHELL: "permissions.shell",
    Tool.WEB: "permissions.web",
    None: "permissions.other",
}


@immutable
class Permission:
    target: str  # A command, a path, a site or the name of a tool.
    tool: Tool | None = None  # It is None for a tool that is none of the four.
    any_arguments: bool | None = None  # If it is set, the target is the beginning of a command.

    @property
    def message(self) -> Message:
        if self.any_arguments:
            return Message(_CODES[self.tool], target=f"{self.target} *")
        return Message(_CODES[self.tool], target=self.target)


@immutable
class Grant:
    """A stored answer, so that a person is not asked for the same permission again."""

    id: int
    permission: Permission = stored_as("wish")
    task: int | None  # It is None if the grant holds for all of the profile's tasks.
    allowed: bool  # It is False if the person denied the permission.
