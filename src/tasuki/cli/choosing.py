"""Which workflow a command means when it is given no id, and what it does when none is waiting."""

from dataclasses import replace
from pathlib import Path

import click

from tasuki.board.read.records import get_timeline, workflows_in
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.cli import output
from tasuki.cli.app import App
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.states import Status
from tasuki.domain.task_input import TaskInput
from tasuki.domain.tasks import Task
from tasuki.domain.text import count
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import checkouts, snapshots
from tasuki.git.command import Git
from tasuki.github import pull_requests


def for_step(app: App, step: str, repo: str | None, *, yes: bool) -> int:
    if inside := _worktree_owner(app, repo):
        return _the_one([app.board.task(inside)], step)
    top = checkouts.find(Path(repo or ".")).top
    roots = [
        (root, flow) for root, flow in workflows_in(app.board, str(top)) if step in flow.names()
    ]
    own = [root for root, flow in roots if not flow.on_checkout and not root.status.ended]
    if waiting := [root for root in own if root.status.stopped]:
        return _the_one(waiting, step)
    if own:
        output.note(f"#{own[0].id} is still at work, so this is about the checkout itself.")
    return _on_checkout(app, step, top, repo, [root for root, _ in roots], yes)


def to_wait_for(app: App, repo: str | None, verb: str = "wait") -> int:
    if inside := _worktree_owner(app, repo):
        return _the_one([app.board.task(inside)], verb)
    if not (
        roots := [
            root for root, _ in workflows_in(app.board, str(checkouts.find(Path(repo or ".")).top))
        ]
    ):
        raise NotFound(f"No workflow has run in this repository. Name a task: `tasuki {verb} ID`.")
    return _the_one([root for root in roots if not root.status.ended] or roots[:1], verb)


def _on_checkout(
    app: App, step: str, top: Path, repo: str | None, earlier: list[Task], yes: bool
) -> int:
    """With no workflow to continue, the step runs on the user's own uncommitted work."""
    workflow = replace(
        app.builder.catalog(str(top)).workflow("checkout").up_to(step), on_checkout=True
    )
    plan = app.builder.workflow(
        workflow, TaskInput(f"{step} the checkout {top.name}", repo=repo or "."), here=True
    )
    workspace = plan.workspace
    git, files = Git(top), list[str]()
    if any(part.action for part in workflow.steps):
        files = snapshots.changed_paths(git, "HEAD", snapshots.files(git))
        if not files and (repeated := _already_done(app, step, earlier, workspace.head)):
            return _the_one([repeated], step)
        if not files and step == "commit":
            raise Refused(
                f"No workflow is waiting in {top}, and the checkout has nothing to commit."
            )
        commits = (
            pull_requests.propose(git, "HEAD", "", None, more_to_commit=bool(files)).commits()
            if step == "pr"
            else []
        )
        app.builder.require_agents(plan)
        _confirm(app, step, top, files, commits, yes)
    else:
        output.note(f"No workflow is waiting in {top}, so this runs on the checkout.")
    app.pass_on_notices()
    for root, flow in workflows_in(app.board, str(top)):
        if flow.on_checkout and root.status.stopped:
            cancel_task(app.board, root.id)  # its red result is about to be out of date
    # More commits on the same branch go to the pull request that it already has.
    before = (app.board.workspace(root.id) for root in earlier)
    branches = (
        other.branch
        for other in before
        if (other.kind, other.target) == (WorkspaceKind.DIR, workspace.target)
    )
    branch = next(
        (name for name in branches if name and git.contains("HEAD", f"refs/heads/{name}")), None
    )
    workspace = replace(workspace, base=workspace.head, touched=tuple(files), branch=branch)
    return add_task(app.board, replace(plan, workspace=workspace))


def _already_done(app: App, step: str, earlier: list[Task], head: str | None) -> Task | None:
    """The latest workflow, if it did this step and the checkout has not moved on since."""
    latest = max(earlier, key=lambda root: root.id, default=None)
    if not latest or not any(
        part.step == step and part.status is Status.DONE
        for part, _ in get_timeline(app.board, latest.id)
    ):
        return None
    workspace = app.board.workspace(latest.id)
    git = Git(Path(workspace.repo or ""))
    return latest if head and workspace.head and git.contains(workspace.head, head) else None


def _confirm(
    app: App, step: str, top: Path, files: list[str], commits: list[str], yes: bool
) -> None:
    output.note(f"No workflow is waiting in {top}.")
    if files:
        output.note(f"This would check and commit {count(len(files), 'file')} of the checkout:")
        output.note("\n".join(f"  {name}" for name in files))
    if step == "pr":
        output.note(
            "\n  ".join(
                [
                    "It would push the current commit to a tasuki/ branch, and open a pull request for it.",
                    *commits,
                ]
            )
        )
    if not yes and not (output.at_terminal() and not app.json):
        raise Refused("Nothing was done. Add --yes to go ahead.")
    if not yes and not click.confirm("Go ahead?"):
        raise Refused("Nothing was done.")


def _the_one(roots: list[Task], verb: str) -> int:
    if len(roots) > 1:
        listed = "\n".join(
            f"  #{root.id}  {root.title}" for root in sorted(roots, key=lambda root: root.id)
        )
        raise Refused(
            f"Several workflows are open in this repository. Name one, as in `tasuki {verb} {roots[0].id}`:\n{listed}"
        )
    output.note(f"#{roots[0].id}: {roots[0].title}")
    return roots[0].id


def _worktree_owner(app: App, repo: str | None) -> int | None:
    """The task whose worktree the command was typed in."""
    top = checkouts.top_of(Path(repo or "."))
    if top and top.name.isdecimal() and top == app.board.folder.workspace(int(top.name)):
        return (
            int(top.name)
            if app.board.workspace(app.board.task(int(top.name)).id).kind is WorkspaceKind.WORKTREE
            else None
        )
    return None
