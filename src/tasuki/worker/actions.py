"""What Tasuki itself does with a step's handoff: commit, open a pull request, or land. All are safe to repeat."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.handoffs import handoffs_of, has_delegated
from tasuki.board.read.workspaces import checked_trees
from tasuki.board.tasks.landings import queue_landing
from tasuki.domain.errors import Refused
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import commits, snapshots, task_branches
from tasuki.git.command import Git
from tasuki.github.gh import Gh
from tasuki.host import environment
from tasuki.landing import prepare
from tasuki.secrets import scanning
from tasuki.worker import commit_questions
from tasuki.worker.checks import watched
from tasuki.worker.context import RunContext
from tasuki.workspaces.unsaved_files import Source

if TYPE_CHECKING:
    from tasuki.github.pull_requests import Proposal

_STALE = "The files changed after they were checked, so the checks run again."


def before(ctx: RunContext, action: Action) -> Ending | None:
    """Whatever can be settled or refused before an agent is paid to write the message."""
    if action is Action.LAND and has_delegated(ctx.board, ctx.job.task.id):
        landed = ctx.workspace.record.landed_as or ""
        return Ending(Outcome.COMPLETED, f"Landed as {landed[:10]}.", facts=RunFacts(commit=landed))
    if obstacle := _obstacle(ctx, action):
        return obstacle
    git = hooked_git(ctx)
    if action is Action.LAND:
        prepare.target_of(ctx.workspace)
    if action is Action.PULL_REQUEST:
        return (
            Ending(Outcome.COMPLETED, "The pull request is already open.")
            if _proposal(ctx).existing()
            else None
        )
    if action is Action.COMMIT and _tree_to_commit(ctx, ctx.workspace.files()) == git.tree_of(
        "HEAD"
    ):
        return Ending(Outcome.COMPLETED, "Nothing new to commit.")
    commits.check_identity(git)
    return None


def perform(ctx: RunContext, action: Action, verdict: Ending) -> Ending:
    if action is Action.LAND and has_delegated(ctx.board, ctx.job.task.id):
        return verdict
    files = ctx.workspace.save() or ""
    if obstacle := _obstacle(ctx, action):
        return obstacle
    if files != ctx.workspace.files():
        return Ending(Outcome.STALE, error=_STALE)
    if not verdict.summary.strip():
        raise Refused(f"{ctx.run.profile} gave no summary, so the {action} would have no message.")
    ctx.supervisor.check()
    if action is Action.LAND:
        return _land(ctx, verdict)
    return _publish(ctx, verdict) if action is Action.PULL_REQUEST else _commit(ctx, verdict, files)


def report_back(ctx: RunContext) -> Ending:
    from tasuki.github import client

    board, task = ctx.board, ctx.board.task(ctx.job.task.part_of or 0)
    made = [handoff for handoff in handoffs_of(board, task.id) if not handoff.task.config.suite]
    said = [handoff.run.summary for handoff in made if not handoff.task.rules.publishes][-1:]
    opened = [
        handoff.run.facts.url for handoff in made if handoff.task.kind is TaskKind.PULL_REQUEST
    ]
    text = "\n\n".join(filter(None, ["Done on the Tasuki board.", *said, *opened]))
    client.report(
        Gh(env=ctx.workspace.git.base_env),
        task.config.issue or "",
        text,
        f"{board.uid}-{ctx.job.task.id}",
    )
    return Ending(Outcome.COMPLETED, f"Reported on {task.config.issue}")


def _tree_to_commit(ctx: RunContext, files: str) -> str:
    return commits.tree_to_commit(ctx.workspace.git, ctx.workspace.record, _own(ctx, files))


def _land(ctx: RunContext, verdict: Ending) -> Ending:
    """Landing has a worktree and a queue of its own, so it is a subtask that this step waits for."""
    task = ctx.job.task.id
    made = queue_landing(
        ctx.board, task, prepare.of(ctx.workspace, message=verdict.summary), awaited=True
    )
    return replace(verdict, outcome=Outcome.DELEGATED, facts=RunFacts(subtasks=(made,)))


def _commit(ctx: RunContext, verdict: Ending, files: str) -> Ending:
    workspace, git = ctx.workspace, hooked_git(ctx)
    own = _own(ctx, files)
    with watched(ctx) as watch:
        altered = commits.commit(git, workspace.record, own, verdict.summary)
    if rewritten := sorted({*watch.created, *watch.changed}.intersection(altered)):
        with workspace.locked():
            workspace.adopt(rewritten)
        return replace(
            verdict,
            outcome=Outcome.STALE,
            error=f"A commit hook changed {some(rewritten)}, to be checked.",
        )
    if altered:
        raise Refused(
            f"A commit hook adds changes that are not part of this work ({some(altered)}), so the commit was taken "
            "back. Commit or stash them yourself, then try again."
        )
    with workspace.locked():
        workspace.update(committed=workspace.keep(own))
    left_out = [*workspace.unsaved_work(also_left_out=True), *snapshots.untracked(git)]
    if workspace.record.kind is WorkspaceKind.DIR:  # The user knows their own files.
        users = set(workspace.unsaved().recorded_as(Source.USER, Source.USER_LATER))
        left_out = [
            name for name in left_out if name not in users and name not in workspace.record.touched
        ]
    facts = RunFacts(
        commit=git("rev-parse", "HEAD"),
        subject=git("log", "-1", "--no-show-signature", "--format=%s"),
        checked=files,
        left_out=some(left_out, 10) or None,
    )
    return replace(verdict, facts=facts)


def _publish(ctx: RunContext, verdict: Ending) -> Ending:
    proposal = _proposal(ctx)
    title, _, rest = verdict.summary.strip().partition("\n")
    body = verdict.report if verdict.report.strip() not in ("", verdict.summary.strip()) else rest
    if issue := ctx.board.task(ctx.job.task.owner).config.issue:
        body = f"{body.strip()}\n\n{proposal.closing(issue)}"
    with watched(ctx):  # A pre-push hook may build the project.
        url = proposal.open(title, body.strip(), commits.hooks(proposal.git, ctx.workspace.record))
    return replace(
        verdict,
        facts=RunFacts(url=url, branch=proposal.branch, commits=tuple(proposal.commits()[:50])),
    )


def _obstacle(ctx: RunContext, action: Action) -> Ending | None:
    """Return the question or the new round of checks that has to come first."""
    workspace = ctx.workspace
    record, git = workspace.record, workspace.git
    workspace.return_to_branch()
    if record.kind is WorkspaceKind.WORKTREE and (inner := commits.inner_changes(git)):
        raise Refused(
            f"{some(inner)} is a submodule or a repository of its own, whose changes this commit cannot hold. "
            f"Commit or remove them in {workspace.path}, then try again."
        )
    if action is Action.COMMIT or (
        action is Action.PULL_REQUEST and record.kind is WorkspaceKind.WORKTREE
    ):
        question = commit_questions.about_ignored_files(ctx, workspace)
        if not question and action is Action.COMMIT:
            question = commit_questions.about_inherited_files(ctx, record.id)
        if not question and action is Action.COMMIT:
            question = commit_questions.about_users_changes(ctx)
        if question:
            return question
    files = workspace.files()
    uncommitted = (
        action is Action.PULL_REQUEST
        and record.kind is WorkspaceKind.WORKTREE
        and files != git.tree_of("HEAD")
    )
    # In their own checkout the user may have gone on to other work since the commit.
    judged = (_last_commit(ctx).checked or files) if action is Action.PULL_REQUEST else files
    if uncommitted or any(tree != judged for tree in checked_trees(ctx.board, ctx.job.task.id)):
        return Ending(Outcome.STALE, error=_STALE)
    return _question_about_secrets(ctx, action, files)


def _question_about_secrets(ctx: RunContext, action: Action, files: str) -> Ending | None:
    """A landing looks for itself, at the merged files."""
    workspace = ctx.workspace
    if action is Action.COMMIT:
        names = scanning.in_change(workspace.git, ctx.mask, "HEAD", _tree_to_commit(ctx, files))
        return commit_questions.about_secrets(
            ctx, names, f"Remove it in {workspace.path}, then answer `retry`."
        )
    if action is Action.PULL_REQUEST:
        record = workspace.record
        commit = _last_commit(ctx).commit or "HEAD"
        names = scanning.in_history(
            workspace.git, ctx.mask, commit, "--remotes", *filter(None, [record.start])
        )
        remedy = f"Take it out of every unpushed commit in {workspace.path}, then answer `retry`."
        return commit_questions.about_secrets(ctx, names, remedy)
    return None


def _own(ctx: RunContext, files: str) -> str:
    """Leave out the user's own changes. Those that they chose to include count as the work's by now."""
    git, record = ctx.workspace.git, ctx.workspace.record
    return commits.without(git, record, files, commits.others_changes(git, record, files))


def _last_commit(ctx: RunContext) -> RunFacts:
    """What Tasuki committed in the user's own checkout. A worktree's branch speaks for itself."""
    handoffs = (
        get_briefing_data(ctx.board, ctx.job.task.id).handoffs
        if ctx.workspace.record.kind is WorkspaceKind.DIR
        else []
    )
    return next(
        (made.run.facts for made in reversed(handoffs) if made.task.kind is TaskKind.COMMIT),
        RunFacts(),
    )


def _proposal(ctx: RunContext) -> "Proposal":
    from tasuki.github import pull_requests

    workspace, git = ctx.workspace, hooked_git(ctx)
    commit = _last_commit(ctx).commit or git("rev-parse", "HEAD")
    if not (branch := workspace.record.branch):
        title = git("log", "-1", "--no-show-signature", "--format=%s", commit)
        branch = task_branches.claim(git, ctx.board.uid, workspace.record.id, title, commit)
        workspace.update(branch=branch)
    # The user's own branch is what is proposed, not what it is proposed to.
    target = None if ctx.job.workflow and ctx.job.workflow.on_checkout else workspace.record.target
    return pull_requests.propose(git, commit, branch, target)


def hooked_git(ctx: RunContext) -> Git:
    """Hooks run the project's tools, so they get what checks get, beside the user's logins."""
    logins = environment.only(ctx.workspace.git.base_env or {}, environment.PUBLISHING)
    return replace(ctx.workspace.git, base_env=ctx.env | logins)
