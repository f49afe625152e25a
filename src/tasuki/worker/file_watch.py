"""Notices the files that a check, a set-up or a git hook writes, which are nobody's work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tasuki.board.runs.progress import set_checked_tree
from tasuki.worker.context import RunContext


class FileWatch:
    """What happened to the files during a block. Outside git, nothing is known."""

    tree: str | None = None  # The files at the beginning of the block.
    created: Sequence[str] = ()
    changed: Sequence[str] = ()


@contextmanager
def watching_files(ctx: RunContext) -> Iterator[FileWatch]:
    """Keep the files that appear during the block out of the task's work.

    If the block is cut short, the next save of the workspace classifies them.
    """
    workspace = ctx.workspace
    watch = FileWatch()
    if not workspace.in_git:
        yield watch
        return

    watch.tree = workspace.begin_check(ctx.run.id)
    yield watch
    with workspace.locked():
        watch.created, watch.changed = workspace.record_check_files()
        set_checked_tree(ctx.board, ctx.run.id, None)
