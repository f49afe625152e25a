"""The land command."""

import click

from tasuki.cli import choosing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.cli.options import ID
from tasuki.domain.errors import Refused
from tasuki.landing import service
from tasuki.landing.cleanup import sweep_landed


@command("land", "", "7", "7 8 9 --onto release")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@options.repo
@click.option("--onto", metavar="BRANCH", help="Default: the branch that the task began on.")
@click.option(
    "--message",
    metavar="TEXT",
    help="The commit's message. Default: that of the task's commits, or its title.",
)
@click.option(
    "--yes",
    is_flag=True,
    help="Also land the other tasks' work that it was built on, without asking.",
)
@options.timeout
def land(
    app: App,
    tasks: tuple[int, ...],
    repo: str | None,
    onto: str | None,
    message: str | None,
    yes: bool,
    timeout: float | None,
) -> None:
    """Put each task's work on its branch as one commit, if the checks pass on the merged result.

    They land one at a time, from a worktree of Tasuki's own. Nothing is pushed. Without an id: the workflow in this
    repository.
    """
    board = app.board
    owners = list(
        dict.fromkeys(
            board.task(task).owner for task in tasks or [choosing.to_wait_for(app, repo, "land")]
        )
    )

    def agree(warning: str) -> None:
        output.note(warning)
        if not yes and not (output.at_terminal() and not app.json and click.confirm("Go ahead?")):
            raise Refused("Nothing was done. Land that first, or add --yes to go ahead.")

    since = board.now()
    landings = service.land(board, owners, onto, message, agree)
    try:
        follow(app, landings, timeout=timeout, since=since)
    finally:
        for swept in (
            swept for owner in owners for swept in sweep_landed(board, owner) if swept.kept
        ):
            output.note(f"Kept {swept.path}: {swept.kept}")
