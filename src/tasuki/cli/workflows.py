"""Commands that start a workflow, or ask for its next step."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.cli.options import ID, TIMEOUT, WORKFLOW
from tasuki.config.drafts import Request
from tasuki.dispatcher import background
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import Action, Kind, Task
from tasuki.domain.text import count, one_line, some
from tasuki.host.git import Git
from tasuki.tools import phrases
from tasuki.workspaces import checkouts, pull_requests, snapshots

_repo = click.option("--repo", type=options.FOLDER, metavar="PATH", help="The repository. Default: the one you are in.")
_timeout = click.option("--timeout", type=TIMEOUT, metavar="D", help="Stop waiting after this long; the work goes on.")
_yes = click.option("--yes", is_flag=True, help="With no workflow waiting: commit the checkout without asking.")
_launching = options.several(
    _repo,
    click.option("--agent", metavar="RUNNER", help="The agent for every role. Default: the first one installed."),
    click.option("--approve-plan", is_flag=True, help="Also stop after the plan."),
    click.option("--auto", is_flag=True, help="Do not stop: check, fix up to 3 times, commit and open the PR."),
    click.option("--here", is_flag=True, help="Work in the checkout itself, not in a worktree."),
    click.option("--detach", is_flag=True, help="Return at once; `tasuki wait` picks it up."),
    options.described,
    click.option("--key", help="Starting the same key again returns the same workflow."),
    click.option("--tenant", metavar="NAME", help="Whom it is for."),
    _timeout,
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


@command("run", 'orchestrate "Add retry to the HTTP client"', creates=True)
@click.argument("workflow", type=WORKFLOW)
@click.argument("goal")
@_launching
def run(app: App, workflow: str, goal: str, **given: Any) -> None:
    """Run any workflow on a goal."""
    _launch(app, workflow, goal, **given)


def _step_command(name: str, about: str, *extra: Any) -> click.Command:
    def ask_for(app: App, task: int | None, **given: Any) -> None:
        _ask_for(app, name, task, **given)

    ask_for.__doc__ = f"{about}\n\nWithout an id: the one workflow waiting in this repository, or else the checkout."
    argument = click.argument("task", type=ID, metavar="[ID]", required=False)
    return command(name, "", "7")(options.several(argument, _repo, *extra, _timeout)(ask_for))


test = _step_command("test", "Run the project's tests on a workflow's files.")
lint = _step_command("lint", "Run the project's linters on a workflow's files.")
verify = _step_command("verify", "Run the tests and the linters, in parallel.")
commit = _step_command("commit", "Commit, once the checks are green on exactly these files.", _yes)
pr = _step_command("pr", "Push and open the pull request, committing first if need be.", _yes)


@command("say", "テスト実行して", '"create a PR" --id 7')
@click.argument("words", nargs=-1, required=True, metavar="PHRASE")
@click.option("--id", "task", type=ID, help="The workflow. Default: the one waiting in this repository.")
@_repo
@_yes
@_timeout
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
@_timeout
def start(app: App, task: int, step: str, timeout: float | None) -> None:
    """Ask for a manual step of a workflow, and so for those before it."""
    _ask_for(app, step, task, repo=None, timeout=timeout)


@command("wait", "", "7 8 --timeout 10m")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@_repo
@_timeout
def wait(app: App, tasks: tuple[int, ...], repo: str | None, timeout: float | None) -> None:
    """Follow tasks until each is done or needs you.

    Without an id: the workflow in this repository. Exits 0 when they are done or at a planned stop, 1 when one is
    blocked or cancelled, and 124 at the timeout.
    """
    if not tasks:
        roots = [root for root, _ in app.board.workflows_in(str(_repository(app, repo)))]
        if not roots:
            raise NotFound("No workflow has run in this repository. Name a task: `tasuki wait ID`.")
        tasks = (_the_one([root for root in roots if not root.status.ended] or roots[:1], "wait"),)
    follow(app, list(dict.fromkeys(tasks)), timeout=timeout)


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
    workflow = app.drafter.catalog(given["repo"]).workflow(name).with_options(approve_plan=approve_plan, auto=auto)
    title = one_line(goal, min(200, app.board.limits.title))
    details = [goal * (title != goal.strip()), options.text_of(body, body_file, app.board.limits.text)]
    request = Request(title, "\n\n".join(filter(None, details)), **options.given(given))
    plan = app.drafter.workflow(workflow, request, agent=agent, here=here)
    plan.require_agents()
    app.pass_on_notices()
    if repo := plan.draft.workspace.repo:
        git = Git(Path(repo))
        if any(step.action is Action.PULL_REQUEST and not step.manual for step in workflow.steps):
            pull_requests.push_remote(git)  # now, rather than after the work is paid for
        if not here and (dirty := git.paths("status", "--porcelain", "-z", "--no-renames")):
            names = some([entry[3:] for entry in dirty], 3)
            output.note(f"The worktree starts without your uncommitted changes ({names}). --here works with them.")
    root = app.board.add_workflow(plan.draft, plan.workflow, plan.profiles)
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
    if task is None:
        top = _repository(app, repo)
        roots = [(root, flow) for root, flow in app.board.workflows_in(str(top)) if step in flow.names()]
        own = [root for root, flow in roots if not flow.on_checkout and not root.status.ended]
        if inside := _worktree_owner(app, repo):
            task = _the_one([app.board.task(inside)], step)
        elif waiting := [root for root in own if root.status.stopped]:
            task = _the_one(waiting, step)
        else:
            if own:
                output.note(f"#{own[0].id} is still at work, so this is about the checkout itself.")
            task = _on_checkout(app, step, top, [root for root, _ in roots], yes)
    root = app.board.task(task).owner
    app.board.start(root, step)
    follow(app, [root], timeout=timeout, since=0 if app.board.task(root).status is Status.DONE else since)


def _on_checkout(app: App, step: str, top: Path, earlier: list[Task], yes: bool) -> int:
    """With no workflow to continue, the step runs on the user's own uncommitted work."""
    workflow = replace(app.drafter.catalog(str(top)).workflow("checkout").up_to(step), on_checkout=True)
    plan = app.drafter.workflow(workflow, Request(f"{step} the checkout {top.name}", repo=str(top)), here=True)
    workspace = plan.draft.workspace
    if any(part.action for part in workflow.steps):
        git = Git(top)
        files = snapshots.changed_paths(git, "HEAD", snapshots.files(git))
        if not files and (repeated := _already_done(app, step, earlier, workspace.head)):
            return _the_one([repeated], step)
        if not files and step == "commit":
            raise Refused(f"No workflow is waiting in {top}, and the checkout has nothing to commit.")
        commits = pull_requests.propose(git, "HEAD", "", None, empty=bool(files)).commits() if step == "pr" else []
        plan.require_agents()
        _confirm(app, step, top, files, commits, yes)
    else:
        output.note(f"No workflow is waiting in {top}, so this runs on the checkout.")
    app.pass_on_notices()
    for root, flow in app.board.workflows_in(str(top)):
        if flow.on_checkout and root.status.stopped:
            app.board.cancel(root.id)  # its red result is about to be out of date
    draft = replace(plan.draft, workspace=replace(workspace, base=workspace.head, target=None))
    return app.board.add_workflow(draft, plan.workflow, plan.profiles)


def _already_done(app: App, step: str, earlier: list[Task], head: str | None) -> Task | None:
    """The latest workflow, if it did this step and the checkout has not moved on since."""
    latest = max(earlier, key=lambda root: root.id, default=None)
    if not latest or not any(
        part.step == step and part.status is Status.DONE for part, _ in app.board.timeline(latest.id)
    ):
        return None
    workspace = app.board.workspace(latest.id)
    git = Git(Path(workspace.repo or ""))
    return latest if head and workspace.head and git.contains(workspace.head, head) else None


def _confirm(app: App, step: str, top: Path, files: list[str], commits: list[str], yes: bool) -> None:
    output.note(f"No workflow is waiting in {top}.")
    if files:
        output.note(f"This would check and commit {count(len(files), 'file')} of the checkout:")
        output.note("\n".join(f"  {name}" for name in files))
    if step == "pr":
        output.note(
            "\n  ".join(["It would push the current commit to a new branch, and open a pull request.", *commits])
        )
    if not yes and not (output.at_terminal() and not app.json):
        raise Refused("Nothing was done. Add --yes to go ahead.")
    if not yes and not click.confirm("Go ahead?"):
        raise Refused("Nothing was done.")


def _the_one(roots: list[Task], verb: str) -> int:
    if len(roots) > 1:
        listed = "\n".join(f"  #{root.id}  {root.title}" for root in sorted(roots, key=lambda root: root.id))
        raise Refused(
            f"Several workflows are open in this repository. Name one, as in `tasuki {verb} {roots[0].id}`:\n{listed}"
        )
    output.note(f"#{roots[0].id}: {roots[0].title}")
    return roots[0].id


def _repository(app: App, repo: str | None) -> Path:
    if owner := _worktree_owner(app, repo):
        return Path(app.board.workspace(owner).repo or "")
    return checkouts.find(Path(repo or ".")).top


def _worktree_owner(app: App, repo: str | None) -> int | None:
    """The task whose worktree the command was typed in."""
    top = checkouts.top_of(Path(repo or "."))
    if top and top.name.isdecimal() and top == app.folder.workspace(int(top.name)):
        return int(top.name) if app.board.workspace(app.board.task(int(top.name)).id).kind is Kind.WORKTREE else None
    return None
