"""The land command."""

import click

from tasuki.cli import choosing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.cli.options import ID
from tasuki.domain.errors import Refused
from tasuki.domain.text import one_line
from tasuki.tools import cleanup, landing
from tasuki.tools.workplace import Workplace


@command("land", "", "7", "7 8 9 --onto release")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@options.repo
@click.option("--onto", metavar="BRANCH", help="Default: the branch that the task began on.")
@click.option(
    "--message", metavar="TEXT", help="The commit's message. Default: that of the task's commits, or its title."
)
@click.option("--yes", is_flag=True, help="Also land the other tasks' work that it was built on, without asking.")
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
    owners = list(dict.fromkeys(board.task(task).owner for task in tasks or [choosing.to_wait_for(app, repo, "land")]))
    wanted, built_on = {}, {}
    for owner in owners:
        workplace = Workplace(board, owner)
        wanted[owner] = landing.prepare(workplace, onto, message)
        built_on[owner] = [other.id for other in landing.others_work(workplace, wanted[owner].branch)]
        if others := [other for other in built_on[owner] if other not in owners]:
            names = "".join(f"\n  #{other} {one_line(board.task(other).title)}" for other in others)
            output.note(f"#{owner} is built on work that has not landed, and would take it along:{names}")
            if not yes and not (output.at_terminal() and not app.json and click.confirm("Go ahead?")):
                raise Refused("Nothing was done. Land that first, or add --yes to go ahead.")
    since, landings = board.now(), dict[int, int]()
    for owner in sorted(owners, key=lambda owner: len(built_on[owner])):  # each after those that it is built on
        landings[owner] = board.land(
            owner, wanted[owner], [landings[other] for other in built_on[owner] if other in landings]
        )
    try:
        follow(app, [landings[owner] for owner in owners], timeout=timeout, since=since)
    finally:
        for swept in (swept for owner in owners for swept in cleanup.sweep_landed(board, owner) if swept.kept):
            output.note(f"Kept {swept.path}: {swept.kept}")
