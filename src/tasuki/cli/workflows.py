"""Commands that start a workflow, or ask for its next step."""

from typing import Any, TextIO

import click

from tasuki.board.read.serializers import show_task
from tasuki.cli import choosing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.cli.options import ID, WORKFLOW
from tasuki.dispatcher import background
from tasuki.domain.errors import Refused
from tasuki.domain.states import Status
from tasuki.domain.task_input import TaskInput
from tasuki.domain.text import one_line
from tasuki.services import step_phrases, workflows

_yes = click.option(
    "--yes", is_flag=True, help="With no workflow waiting: commit the checkout without asking."
)
_launching = options.several(
    options.repo,
    click.option(
        "--agent",
        metavar="RUNNER",
        help="The agent for every role. Default: the first one installed.",
    ),
    click.option("--approve-plan", is_flag=True, help="Also stop after the plan."),
    click.option(
        "--auto",
        is_flag=True,
        help="Do not stop: check, fix up to 3 times, commit and open the PR.",
    ),
    click.option("--here", is_flag=True, help="Work in the checkout itself, not in a worktree."),
    click.option(
        "--workspace",
        metavar="KIND",
        help="scratch, worktree or dir:PATH, in place of the workflow's own.",
    ),
    click.option("--detach", is_flag=True, help="Return at once; `tasuki wait` picks it up."),
    options.described,
    options.needs,
    options.report_back,
    click.option("--key", help="Starting the same key again returns the same workflow."),
    click.option("--tenant", metavar="NAME", help="Whom it is for."),
    options.timeout,
)


@command(
    "orchestrate",
    '"Add retry to the HTTP client"',
    '"ログイン画面にバリデーションを追加" --approve-plan',
    creates=True,
)
@click.argument("goal")
@_launching
def orchestrate(app: App, goal: str, **given: Any) -> None:
    """Plan, explore and implement a goal, then stop for your word.

    GOAL may be the address of a GitHub issue.
    After that: `tasuki verify`, `tasuki commit`, `tasuki pr`. Ctrl-C leaves the work running.
    """
    _launch(app, "orchestrate", goal, **given)


@command(
    "run",
    'research "Which queue should we use?"',
    'feature "Add CSV export" --budget 40',
    creates=True,
)
@click.argument("workflow", type=WORKFLOW)
@click.argument("goal")
@_launching
def run(app: App, workflow: str, goal: str, **given: Any) -> None:
    """Run any workflow on a goal. `tasuki workflows` lists them."""
    _launch(app, workflow, goal, **given)


def _step_command(name: str, about: str, *extra: Any) -> click.Command:
    def ask_for(app: App, task: int | None, **given: Any) -> None:
        _ask_for(app, name, task, **given)

    ask_for.__doc__ = f"{about}\n\nWithout an id: the one workflow waiting in this repository, or else the checkout."
    argument = click.argument("task", type=ID, metavar="[ID]", required=False)
    return command(name, "", "7")(
        options.several(argument, options.repo, *extra, options.timeout)(ask_for)
    )


test = _step_command("test", "Run the project's tests on a workflow's files.")
lint = _step_command("lint", "Run the project's linters on a workflow's files.")
verify = _step_command("verify", "Run the tests and the linters, in parallel.")
commit = _step_command("commit", "Commit, once the checks are green on exactly these files.", _yes)
pr = _step_command("pr", "Push and open the pull request, committing first if need be.", _yes)


@command("feedback", "", "7 --push")
@click.argument("task", type=ID, metavar="[ID]", required=False)
@options.repo
@click.option("--push", is_flag=True, help="Do not stop after the fix: check, commit and push it.")
@click.option(
    "--everyone", is_flag=True, help="Also the comments of people outside the repository's team."
)
@options.timeout
def feedback(
    app: App, task: int | None, repo: str | None, push: bool, everyone: bool, timeout: float | None
) -> None:
    """Send a pull request's failed checks and new review comments back to the implementer.

    `tasuki pr` then pushes the fix to the same pull request. Without an id: the latest workflow in this repository.
    """
    from tasuki.github.feedback import forward_feedback

    root, since = (
        app.board.task(task or choosing.to_wait_for(app, repo, "feedback")).owner,
        app.board.now(),
    )
    points, notices = forward_feedback(app.board, root, everyone=everyone)
    for notice in notices:
        output.note(notice)
    if not points:
        app.reply(show_task(app.board, root), "No new comment and no newly failed check.")
        return
    output.note("\n  ".join([f"Sent #{root} back:", *(one_line(point.about) for point in points)]))
    if push:
        workflows.ask_for(app.board, root, "pr")
    follow(app, [root], timeout=timeout, since=since)


@command("say", "テスト実行して", '"create a PR" --id 7')
@click.argument("words", nargs=-1, required=True, metavar="PHRASE")
@click.option(
    "--id", "task", type=ID, help="The workflow. Default: the one waiting in this repository."
)
@options.repo
@_yes
@options.timeout
def say(app: App, words: tuple[str, ...], task: int | None, **given: Any) -> None:
    """Ask for the next step in words, in Japanese or English."""
    if not (step := step_phrases.understand(" ".join(words))):
        raise Refused(
            f"Nothing was done: {' '.join(words)!r} is not a phrase that I know. These are:\n"
            f"{step_phrases.understood()}"
        )
    _ask_for(app, step, task, **given)


@command("start", "7 implement")
@click.argument("task", type=ID, metavar="ID")
@click.argument("step")
@options.timeout
def start(app: App, task: int, step: str, timeout: float | None) -> None:
    """Ask for a manual step of a workflow, and so for those before it."""
    _ask_for(app, step, task, repo=None, timeout=timeout)


@command("wait", "", "7 8 --timeout 10m")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@options.repo
@options.timeout
def wait(app: App, tasks: tuple[int, ...], repo: str | None, timeout: float | None) -> None:
    """Follow tasks until each is done or needs you.

    Without an id: the workflow in this repository. Exits 0 when they are done or at a planned stop, 1 when one is
    blocked or cancelled, and 124 at the timeout.
    """
    follow(app, list(dict.fromkeys(tasks)) or [choosing.to_wait_for(app, repo)], timeout=timeout)


def _launch(
    app: App,
    name: str,
    goal: str,
    *,
    agent: str | None,
    approve_plan: bool,
    auto: bool,
    here: bool,
    report_back: bool,
    detach: bool,
    timeout: float | None,
    body: str | None,
    body_file: TextIO | None,
    **given: Any,
) -> None:
    if here and given["workspace"]:
        raise click.UsageError("Give --here or --workspace, not both.")
    request = TaskInput(
        goal, options.text_of(body, body_file, app.board.limits.text) or "", **options.given(given)
    )
    root = workflows.launch(
        app.board,
        app.builder,
        name,
        request,
        agent=agent,
        approve_plan=approve_plan,
        auto=auto,
        here=here,
        report_back=report_back,
    )
    app.pass_on_notices()
    title = app.board.task(root).title
    if detach:
        background.ensure(app.board)
        app.reply(
            show_task(app.board, root),
            f"Started #{root}: {title}\n`{app.hint(f'wait {root}')}` follows it.",
        )
    else:
        output.note(f"Started #{root}: {title}")
        follow(app, [root], timeout=timeout)


def _ask_for(
    app: App,
    step: str,
    task: int | None,
    *,
    repo: str | None,
    timeout: float | None,
    yes: bool = False,
) -> None:
    since = app.board.now()
    root = workflows.ask_for(
        app.board, choosing.for_step(app, step, repo, yes=yes) if task is None else task, step
    )
    follow(
        app,
        [root],
        timeout=timeout,
        since=0 if app.board.task(root).status is Status.DONE else since,
    )
