"""A review: where its last round ended, and its comments in words for whoever made the work."""

from collections.abc import Sequence

from tasuki.board.read.review_rounds import tree_of_last_round
from tasuki.domain.immutable import immutable
from tasuki.domain.text import fenced
from tasuki.workspaces.workspace import Workspace


@immutable
class Remark:
    path: str
    line: int | None
    text: str
    code: str = ""
    removed: bool = False  # the line is one that the work took out


@immutable
class LastRound:
    tree: str | None = (
        None  # The files when the work was sent back. It is None if they cannot be shown.
    )
    cleaned_up: bool = False  # The work was sent back, but git no longer has those files.


def last_round(workspace: Workspace) -> LastRound:
    tree = tree_of_last_round(workspace.board, workspace.task.id)
    if not tree:
        return LastRound()
    workspace.gather()
    if workspace.repo.maybe("rev-list", "--objects", "--quiet", tree) is None:
        return LastRound(cleaned_up=True)
    return LastRound(tree)


def request(note: str, remarks: Sequence[Remark]) -> str:
    return "\n\n".join(
        filter(None, [note.strip(), *(_told(remark) for remark in remarks if remark.text.strip())])
    )


def _told(remark: Remark) -> str:
    place = (
        remark.path
        + f":{remark.line}" * bool(remark.line)
        + " (a removed line, by its old number)" * remark.removed
    )
    return "\n".join(
        filter(
            None, [f"On {place}", remark.code.strip() and fenced(remark.code), remark.text.strip()]
        )
    )
