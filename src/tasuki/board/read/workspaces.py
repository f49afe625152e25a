"""Look-ups about workspaces: who works in one, and which others it builds on."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.runs import Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.store import links, runs, tasks


@reads
def tasks_landed_as(tx: Transaction, commits: list[str]) -> list[int]:
    return [owner for commit in commits for owner in tasks.landed_as(tx.db, commit)]


@reads
def get_lineage(tx: Transaction, owner: int) -> tuple[list[WorkspaceRecord], list[WorkspaceRecord]]:
    """The worktrees of a task and its subtasks; and those of other tasks that they were built on, however far back."""
    family = [tx.task(member) for member in tasks.family(tx.db, owner)]
    own = {member.workspace for member in family if not member.rules.serves_parent}
    home = tx.workspace(tx.task(owner).workspace)
    repo = home.repo or "", home.remote or ""
    seen, queue = set(own), list(own)
    while queue:
        workspace = tx.workspace(queue.pop())
        users = [workspace.id, *(step.id for step in tx.steps(workspace.id).values())]
        sources = {
            source.workspace for user in users for source in links.code_sources(tx.db, user, *repo)
        }
        fresh = (sources | set(filter(None, [workspace.source]))) - seen
        seen |= fresh
        queue += fresh
    found = [workspace for workspace in map(tx.workspace, sorted(seen)) if workspace.saved]
    return [item for item in found if item.id in own], [
        item for item in found if item.id not in own
    ]


@reads
def checked_trees(tx: Transaction, task_id: int) -> list[str | None]:
    """The trees that the checks before a step passed on, or were skipped on."""
    awaited = map(tx.task, links.after(tx.db, task_id))
    latest = [
        runs.latest(tx.db, step.id) if step.status is Status.DONE else None
        for step in awaited
        if step.config.suite
    ]
    return [
        run.tree if run and run.outcome in (Outcome.COMPLETED, Outcome.SKIPPED) else None
        for run in latest
    ]


@reads
def tree_under_check(tx: Transaction, workspace: int) -> str | None:
    """The files that a check is running on in this workspace."""
    return next(
        (
            run.tree
            for run in runs.live(tx.db)
            if run.tree and tx.task(run.task).workspace == workspace
        ),
        None,
    )


@reads
def live_runs_in(tx: Transaction, workspace: int) -> list[Run]:
    return [run for run in runs.live(tx.db) if tx.task(run.task).workspace == workspace]


@reads
def code_sources(tx: Transaction, task_id: int) -> list[WorkspaceRecord]:
    """The workspaces whose saved files a task builds on."""
    task = tx.task(task_id)
    own = tx.workspace(task.workspace)
    others = dict.fromkeys(
        source.workspace
        for source in links.code_sources(tx.db, task.id, own.repo or "", own.remote or "")
    )
    return [
        found
        for other in others
        if other != task.workspace and (found := tx.workspace(other)).saved
    ]


@reads
def recent_repos(tx: Transaction) -> list[str]:
    return tasks.latest_repos(tx.db)


@reads
def workspaces_to_compact(tx: Transaction) -> list[WorkspaceRecord]:
    """Find this host's workspaces that still have their earlier saves, whether or not their tasks have ended."""
    return [workspace for workspace in tasks.to_compact(tx.db) if tx.is_here(workspace.home)]


@reads
def unsent_starts(tx: Transaction) -> set[str]:
    """Find the commits that unfinished tasks start from, and that reach other hosts in no other way."""
    return set(tasks.unsent_starts(tx.db))
