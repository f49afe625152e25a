"""Landing a task's work, and calling in an agent where a merge went wrong. Both are subtasks."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board import control, moves
from tasuki.board.connection import Transaction
from tasuki.board.tasks import create
from tasuki.domain.errors import Refused
from tasuki.domain.history import Question
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Draft, Kind, Landing, Orders, Task, Workspace
from tasuki.domain.text import clip, one_line
from tasuki.store import links, runs, tasks


def land(tx: Transaction, task_id: int, landing: Landing, after: Sequence[int] = (), *, awaited: bool = False) -> int:
    """Return the task that does it. One that is under way goes on if it is for the same, and otherwise gives way.

    An `awaited` one is a workflow step's.
    """
    task = tx.task(task_id)
    for part in tasks.parts(tx.db, task.id):
        if part.orders.lands and not part.status.ended:
            if replace(part.orders.lands, waived=None) == landing:
                return part.id
            _withdraw(tx, part)
    home = tx.workspace(task.workspace)
    draft = Draft(
        one_line(f"land: {tx.task(task.owner).title}", tx.limits.title),
        orders=Orders(lands=landing, max_runtime=task.orders.max_runtime),
        origin=tx.origin(task),
        workspace=Workspace(Kind.WORKTREE, repo=home.repo, target=landing.branch, head=home.head, home=home.home),
        after=tuple(after),
        priority=task.priority,
        tenant=task.tenant,
    )
    made = create(tx, draft, parent=task).id
    if awaited:
        links.insert(tx.db, task.id, made)
    return made


def withdraw_landings(tx: Transaction, reopened: Task) -> None:
    """Cancel the landings of work that is about to be done again. They would land the version that was rejected."""
    if reopened.workflow or reopened.orders.suite or reopened.orders.action:
        return  # These change no file.
    if not tx.workspace(reopened.workspace).saved:
        return
    queue, seen = [reopened.owner], {reopened.owner}
    while queue:  # Work that was built on it would take the rejected version along.
        owner = queue.pop()
        for member in [owner, *(step.id for step in tx.steps(owner).values())]:
            for part in tasks.parts(tx.db, member):
                if part.orders.lands and not part.status.ended:
                    _withdraw(tx, part)
        workspace = tx.workspace(tx.task(owner).workspace)
        if not workspace.saved or workspace.saved != workspace.landed:
            dependants = {tx.task(other).owner for other in links.dependants(tx.db, owner, 2**62)} - seen
            seen |= dependants
            queue += dependants


def _withdraw(tx: Transaction, landing: Task) -> None:
    """A step that waited for the landing will ask for a new one, so it must not ask about the cancelled one."""
    assert landing.part_of
    was_awaited = links.delete(tx.db, landing.part_of, landing.id)
    control.cancel(tx, landing.id)
    if was_awaited:
        moves.reconsider(tx, tx.task(landing.part_of))


def call_resolver(tx: Transaction, task: Task, question: Question, resolver: Profile | None, note: str | None) -> None:
    """It works in the task's own workspace, briefed with the handoffs of every side. The task then runs again."""
    if not resolver:
        raise Refused("That answer needs the profile `resolver`.")
    last = runs.latest(tx.db, task.id)
    sides = last.metadata.get("sides", []) if last else []
    draft = Draft(
        one_line(f"resolve: {tx.task(task.owner).title}", tx.limits.title),
        clip("\n\n".join(filter(None, [note and f"The person says: {note}", question.text])), tx.limits.text),
        Orders(mends=True, reads=tuple(sides)),
        resolver,
        tx.origin(task),
        priority=task.priority,
        tenant=task.tenant,
    )
    links.insert(tx.db, task.id, create(tx, draft, parent=task, shares=True).id)
    moves.requeue(tx, task, failures=0)


def waive_checks(tx: Transaction, task: Task) -> None:
    """Only on exactly the files that were red. If the branch moves, they run again."""
    last = runs.latest(tx.db, task.id)
    assert task.orders.lands and last
    orders = replace(task.orders, lands=replace(task.orders.lands, waived=last.tree))
    moves.requeue(tx, task, orders=orders, failures=0)


def landed_as(tx: Transaction, commits: list[str]) -> list[int]:
    return [owner for commit in commits for owner in tasks.landed_as(tx.db, commit)]


def lineage(tx: Transaction, owner: int) -> tuple[list[Workspace], list[Workspace]]:
    """The worktrees of a task and its subtasks; and those of other tasks that they were built on, however far back."""
    family = [tx.task(member) for member in tasks.family(tx.db, owner)]
    own = {member.workspace for member in family if not member.orders.lands and not member.orders.mends}
    home = tx.workspace(tx.task(owner).workspace)
    repo = home.repo or "", home.remote or ""
    seen, queue = set(own), list(own)
    while queue:
        workspace = tx.workspace(queue.pop())
        users = [workspace.id, *(step.id for step in tx.steps(workspace.id).values())]
        sources = {source.workspace for user in users for source in links.code_sources(tx.db, user, *repo)}
        fresh = (sources | set(filter(None, [workspace.source]))) - seen
        seen |= fresh
        queue += fresh
    found = [workspace for workspace in map(tx.workspace, sorted(seen)) if workspace.saved]
    return [item for item in found if item.id in own], [item for item in found if item.id not in own]
