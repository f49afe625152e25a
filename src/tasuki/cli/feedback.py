"""The feedback command."""

import click

from tasuki.cli import options
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.cli.wait import current_workflow_id, follow
from tasuki.services.feedback import send_back


@command("feedback", "", "7 --push")
@click.argument("task_id", type=ID, metavar="[ID]", required=False)
@options.repo
@click.option("--push", is_flag=True, help="Do not stop after the fix: check, commit and push it.")
@click.option(
    "--everyone", is_flag=True, help="Also the comments of people outside the repository's team."
)
@options.timeout
def feedback(
    app: App,
    task_id: int | None,
    repo: str | None,
    push: bool,
    everyone: bool,
    timeout: float | None,
) -> None:
    """Send a pull request's failed checks and new review comments back to the implementer.

    `tasuki pr` then pushes the fix to the same pull request. Without an id: the latest workflow in
    this repository.
    """
    root_id = app.board.task(task_id or current_workflow_id(app, repo, "feedback")).owner
    since = app.board.now()
    builder = app.builder
    try:
        was_sent = send_back(app.board, builder, root_id, everyone=everyone, push=push)
    finally:
        app.print_notices()  # The work has been sent back even if the push is then refused.

    if was_sent:
        follow(app, [root_id], timeout=timeout, since=since)
    else:
        app.reply(app.show(root_id), "No new comment and no newly failed check.")
