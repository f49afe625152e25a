"""Commands that start a workflow, or ask for its next step."""

from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.cli import choosing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.cli.options import ID, WORKFLOW
from tasuki.config.drafts import Request
from tasuki.dispatcher import background
from tasuki.domain.errors import Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import Action, Kind
from tasuki.domain.text import one_line, some
from tasuki.host.git import Git
from tasuki.tools import phrases
from tasuki.tools.workplace import Workplace
from tasuki.workspaces import pull_requests

_yes = click.option("--yes", is_flag=True, help="With no workflow waiting: commit the checkout without asking.")
_launching = options.several(
    options.repo,
    click.option("--agent", metavar="RUNNER", help="The agent for every role. Default: the first one installed."),
    click.option("--approve-plan", is_flag=True, help="Also stop after the plan."),
    click.option("--auto", is_flag=True, help="Do not stop: check, fix up to 3 times, commit and open the PR."),
    click.option("--here", is_flag=True, help="Work in the checkout itself, not in a worktree."),
    click.option("--workspace", metavar="KIND", help="scratch, worktree or dir:PATH, in place of the workflow's own."),
    click.option("--detach", is_flag=True, help="Return at once; `tasuki wait` picks it up."),
    options.described,
    click.option("--key", help="Starting the same key again returns the same workflow."),
    click.option("--tenant", metavar="NAME", help="Whom it is for."),
    options.timeout,
)


@command(
    "orchestrate", '"Add retry to the HTTP client"', '"ログイン画面にバリデーションを追加" --approve-plan', creates=True
)
@click.argument("goal")
@_launching
def orchestrate(app: App, goal: str, **given: Any) -> None:
    """Plan, explore and implement a goal, then stop for your word.

    After that: `tasuki verify`, `tasuki commit`, `tasuki pr`. Ctrl-C leaves the work running.
    """
    _launch(app, "orchestrate", goal, **given)


@command("run", 'research "Which queue should we use?"', 'feature "Add CSV export" --budget 40', creates=True)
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
    return command(name, "", "7")(options.several(argument, options.repo, *extra, options.timeout)(ask_for))


test = _step_command("test", "Run the project's tests on a workflow's files.")
lint = _step_command("lint", "Run the project's linters on a workflow's files.")
verify = _step_command("verify", "Run the tests and the linters, in parallel.")
commit = _step_command("commit", "Commit, once the checks are green on exactly these files.", _yes)
pr = _step_command("pr", "Push and open the pull request, committing first if need be.", _yes)


@command("say", "テスト実行して", '"create a PR" --id 7')
@click.argument("words", nargs=-1, required=True, metavar="PHRASE")
@click.option("--id", "task", type=ID, help="The workflow. Default: the one waiting in this repository.")
@options.repo
@_yes
@options.timeout
def say(app: App, words: tuple[str, ...], task: int | None, **given: Any) -> None:
    """Ask for the next step in words, in Japanese or English."""
    if not (step := phrases.understand(" ".join(words))):
        raise Refused(
            f"Nothing was done: {' '.join(words)!r} is not a phrase that I know. These are:\n{phrases.understood()}"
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
    detach: bool,
    timeout: float | None,
    body: str | None,
    body_file: TextIO | None,
    **given: Any,
) -> None:
    if here and given["workspace"]:
        raise click.UsageError("Give --here or --workspace, not both.")
    workflow = app.drafter.catalog(given["repo"]).workflow(name).with_options(approve_plan=approve_plan, auto=auto)
    title = one_line(goal, min(200, app.board.limits.title))
    details = [goal * (title != goal.strip()), options.text_of(body, body_file, app.board.limits.text)]
    request = Request(title, "\n\n".join(filter(None, details)), **options.given(given))
    plan = app.drafter.workflow(workflow, request, agent=agent, here=here)
    app.drafter.require_agents(plan)
    app.pass_on_notices()
    if repo := plan.draft.workspace.repo:
        git = Git(Path(repo))
        if any(step.action is Action.PULL_REQUEST and not step.manual for step in workflow.steps):
            pull_requests.push_remote(git)  # now, rather than after the work is paid for
        if here:
            choosing.refuse_a_second_here(app, repo, request.key)
        elif dirty := git.paths("status", "--porcelain", "-z", "--no-renames"):
            names = some([entry[3:] for entry in dirty], 3)
            output.note(f"The worktree starts without your uncommitted changes ({names}). --here works with them.")
    root = app.board.add_plan(plan)
    if detach:
        background.ensure(app.board)
        app.reply(app.board.show(root), f"Started #{root}: {title}\n`{app.hint(f'wait {root}')}` follows it.")
    else:
        output.note(f"Started #{root}: {title}")
        follow(app, [root], timeout=timeout)


def _ask_for(
    app: App, step: str, task: int | None, *, repo: str | None, timeout: float | None, yes: bool = False
) -> None:
    since = app.board.now()
    root = app.board.task(choosing.for_step(app, step, repo, yes=yes) if task is None else task).owner
    workplace = Workplace(app.board, root)
    # What the user does in their own checkout afterwards is not this workflow's to commit.
    follows_files = workplace.record.kind is Kind.WORKTREE or step not in ("commit", "pr")
    ended = workplace.task.status.ended
    app.board.start(root, step, workplace.files() if ended and workplace.in_git and follows_files else None)
    follow(app, [root], timeout=timeout, since=0 if app.board.task(root).status is Status.DONE else since)
