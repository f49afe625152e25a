"""The tools for a task's attachments and its workspace."""

from typing import Any

from tasuki.agent_tools import replies
from tasuki.domain.attachments import NewAttachment
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.tool_schemas import about
from tasuki.mcp import images
from tasuki.mcp.person_tools.arguments import IMAGE
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import attachments, opening, previews, restore


@immutable
class Attach:
    """Keep a file on a task, for its runs. Give a path, or a name and a text."""

    id: int
    path: str | None = about(f"The path of {IMAGE}.", None)
    name: str | None = about("The name of a file that holds `text`.", None)
    text: str | None = None


def attach(call: Call, given: Attach) -> Any:
    if given.path and not given.text:
        files = images.read(call.board, [given.path])
    elif given.name and given.text and not given.path:
        files = [NewAttachment(given.name, given.text.encode())]
    else:
        raise Invalid("attachments.needs_content")
    [name] = attachments.attach(call.board, given.id, files, replace=False)
    return {"id": given.id, "attached": name}


@immutable
class RemoveAttachment:
    """When the person asks, delete one of a task's attachments. That cannot be undone."""

    id: int
    name: str


def remove_attachment(call: Call, given: RemoveAttachment) -> Any:
    attachments.remove(call.board, given.id, [given.name])
    return {"id": given.id, "removed": given.name}


@immutable
class Open:
    """Get the path of a task's folder, and a link that opens it in the person's editor."""

    id: int


def open_folder(call: Call, given: Open) -> Any:
    return opening.locate(call.board, given.id)


@immutable
class Preview:
    """When the person asks, start the project's dev server on a task's files, and get its address.
    If the call times out, call it again.
    """

    id: int
    stop: bool = about("End the preview instead.", False)


def preview(call: Call, given: Preview) -> Any:
    if given.stop:
        document = previews.stop(call.board, given.id)
    else:
        document = previews.start(call.board, given.id)
    return replies.within_budget(dict(document))


@immutable
class Restore:
    """When the person asks, bring back the files that a task removed from their own folder."""

    id: int
    paths: tuple[str, ...] = about(
        "Only these, relative to the task's folder. They may also be overwritten files.", ()
    )
    run_id: int | None = about("Only what this run changed.", None)
    dry_run: bool = about("Only list what would be restored.", False)


def restore_files(call: Call, given: Restore) -> Any:
    run = given.run_id or None
    result = restore.restore(call.board, given.id, given.paths, run=run, dry_run=given.dry_run)
    return replies.within_budget(result.to_json())


TOOLS = {
    "attach": Tool(Attach, attach),
    "remove_attachment": Tool(RemoveAttachment, remove_attachment),
    "open": Tool(Open, open_folder),
    "preview": Tool(Preview, preview),
    "restore": Tool(Restore, restore_files),
}
