"""Creating and changing tasks."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tasuki.board import moves, permits
from tasuki.board.connection import Transaction
from tasuki.domain.errors import Cycle, Invalid, Refused
from tasuki.domain.profiles import COMMAND, DECOMPOSER, Profile
from tasuki.domain.states import Status
from tasuki.domain.tasks import Draft, Orders, Task, Workspace
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import Phrase
from tasuki.store import history, links, tasks
from tasuki.workflows.definition import Workflow

_LONGEST_COMMAND = 100_000  # Linux refuses a single argument of more than 128 KiB


def existing(tx: Transaction, key: str | None, tenant: str | None) -> int | None:
    """What came from elsewhere is there once, under whichever tenant."""
    if key and key.startswith(("github:", "hermes:")):
        return tasks.by_key_alone(tx.db, key)
    return tasks.by_key(tx.db, key, tenant_name(tenant)) if key else None


def create(
    tx: Transaction,
    draft: Draft,
    *,
    parent: Task | None = None,
    step: str | None = None,
    held: bool = False,
    shares: bool = False,
    workflow: Workflow | None = None,
) -> Task:
    """A step `shares` its parent's workspace in any case."""
    check_draft(tx, draft)
    new, fleet = tasks.next_id(tx.db), parent.fleet if parent else draft.fleet
    workspace = replace(draft.workspace, id=new, home=draft.workspace.home or tx.host)
    staffing = _staffing(tx, draft.profile, draft.orders, fleet, workspace)
    # An idea is taken up by the next dispatcher that looks, or else by a person.
    due = (draft.start_at or tx.now) if draft.orders.triage and draft.profile else None
    lane = staffing.pop("lane")
    task = Task(
        id=new,
        title=" ".join(draft.title.splitlines()).strip(),
        status=Status.TRIAGE if draft.orders.triage else Status.TODO,
        priority=draft.priority,
        tenant=tenant_name(draft.tenant),
        key=draft.key,
        part_of=parent.id if parent else None,
        top=parent.top if parent else new,
        fleet=fleet,
        depth=parent.depth + (not step) if parent else 0,
        step=step,
        held=held,
        orders=draft.orders,
        workspace=parent.workspace if parent and (step or shares) else new,
        origin=tx.freeze(draft.origin),
        workflow=tx.freeze(workflow) if workflow else None,
        failures=0,
        start_at=draft.start_at,
        wake_at=draft.start_at if (draft.start_at or 0) > tx.now and not draft.orders.triage else due,
        archived=False,
        created_at=tx.now,
        ended_at=None,
        **staffing,
    )
    tasks.insert(tx.db, task, None if workflow else lane, draft.body)
    if task.workspace == new:
        tasks.insert_workspace(tx.db, workspace)
    for dependency in draft.after:
        links.insert(tx.db, new, dependency)
    tx.event(new, "created", tx.actor.id if tx.actor else None, title=task.title)
    if not workflow and task.status is Status.TODO:
        moves.settle(tx, task)
    return task


def check_draft(tx: Transaction, draft: Draft) -> None:
    tx.limits.check_title(draft.title)
    tx.limits.check_text("body", draft.body)
    for what, name in (("key", draft.key), ("tenant", draft.tenant)):
        if name is not None:
            tx.limits.check_title(name, what)
    _check_orders(tx, draft.orders)
    for dependency in draft.after:
        tx.task(dependency)


def edit(
    tx: Transaction,
    /,
    task_id: int,
    *,
    title: str | None = None,
    body: str | None = None,
    priority: int | None = None,
    start_at: int | None = None,
    profile: Profile | None = None,
    clear: Sequence[str] = (),
    seen: int | None = None,
    **orders: Any,
) -> None:
    """Change what is given; what `clear` names goes back to its default. A live run keeps its orders.

    `seen` is the board's last event when the person read the task.
    """
    task = tx.task(task_id)
    orders = {name: value for name, value in orders.items() if value is not None}
    columns = {"title": title, "body": body, "priority": priority, "start_at": start_at}
    given = [name for name, value in (columns | orders).items() if value is not None]
    changed = [*dict.fromkeys(clear), *given]
    if not changed and not profile:
        raise Invalid("Nothing to change. `tasuki edit --help` lists what can be changed.")
    if set(given) & set(clear):
        raise Invalid("Give a setting a new value or clear it, not both.")
    if profile and "command" in given:
        raise Invalid(Phrase("Give either a profile or a shell command, not both."))
    if (task.workflow or task.step) and {"start_at", "command", "checks"} & set(changed):
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what runs and when.")
    if "budget" in changed and task.top != task.id:
        raise Refused(f"#{task.id} spends the budget of #{task.top}. Change that one.")
    if seen is not None:
        _refuse_if_changed_since(tx, task, seen, {*changed, "command"} if profile else set(changed))

    if "command" in clear and task.orders.command:
        _set_command(tx, task, None)
    if profile:
        assign(tx, task.id, profile)
    if "command" in orders:
        _set_command(tx, task, orders.pop("command"))
    if title is not None:
        tx.limits.check_title(title)
        tasks.update(tx.db, task.id, title=" ".join(title.splitlines()).strip())
    if "body" in changed:
        tx.limits.check_text("body", body or "")
        tasks.update_texts(tx.db, task.id, body=body or "")
    task = tx.task(task.id)
    parts = [task, *tx.steps(task.id).values()]
    check_model(orders.get("model"), [part.runner for part in parts])
    for part in parts:  # The workflow comes before its steps, because their defaults depend on it.
        defaults = {name: _default(tx, part, name) for name in clear if name not in (*columns, "command")}
        new_orders = replace(part.orders, **orders, **defaults)
        _check_orders(tx, new_orders)
        tasks.update(tx.db, part.id, orders=new_orders)
        if "priority" in changed:
            tasks.update(tx.db, part.id, priority=priority or 0)
    if start_at is not None:
        _refuse_if_started(task)
    if "start_at" in changed:
        tasks.update(tx.db, task.id, start_at=start_at or None)
    taken_up = task.status is Status.TRIAGE and ("command" in given or (start_at and task.runner))
    if taken_up or ("start_at" in changed and task.status in (Status.TODO, Status.READY)):
        moves.requeue(tx, tx.task(task.id))
    if changed:
        tx.event(task.id, "edited", fields=changed)


def _refuse_if_changed_since(tx: Transaction, task: Task, seen: int, fields: set[str]) -> None:
    """Refuse to overwrite a change that the person has not seen. A profile takes the place of a command."""
    for event in history.events(tx.db, [task.owner, task.id], seen, 2**31):
        if event.kind == "edited":
            theirs = set(event.data.get("fields", ()))
        else:
            theirs = {"command"} if event.kind == "assigned" else set()
        if theirs & fields:
            raise Refused(Phrase("Nothing was saved, because somebody has changed this since you read it."))


def _set_command(tx: Transaction, task: Task, command: str | None) -> None:
    orders = replace(task.orders, command=command, triage=None)
    staffing = _staffing(tx, None, orders, task.fleet, tx.workspace(task.workspace))
    tasks.update(tx.db, task.id, orders=orders, **staffing)


def _default(tx: Transaction, task: Task, name: str) -> Any:
    """Return the value of a cleared setting. A step gets it from the workflow's file, or else from its workflow."""
    if not task.step or name not in ("model", "attempts", "max_runtime", "ask_after"):
        return getattr(Orders(), name)
    root = tx.task(task.owner)
    inherited = getattr(tx.workflow(root).step(task.step), name) or getattr(root.orders, name)
    if name == "ask_after":
        return inherited or tx.limits.ask_after
    return inherited


def assign(tx: Transaction, task_id: int, profile: Profile) -> None:
    task = tx.task(task_id)
    if task.workflow or task.orders.role or task.orders.ask:
        raise Refused(f"#{task.id} is not done by a profile. Assign one of a workflow's working steps.")
    if task.status is Status.RUNNING:
        raise Refused(f"#{task.id} is running. Wait for it, or cancel it, assign it and retry.")
    if task.orders.command and task.step:
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what runs and when.")
    if task.orders.command:
        raise Refused(
            Phrase("#{id} runs a shell command. To give it to a profile, edit it and clear the command.", id=task.id)
        )
    staff(tx, task, profile)
    if task.parked and task.status is Status.TODO:
        moves.release(tx, tx.task(task.id))
    if task.status is Status.TRIAGE or permits.is_asking(tx, task.id):  # the answer would be for another profile
        moves.requeue(tx, task)


def staff(tx: Transaction, task: Task, profile: Profile) -> None:
    """An idea stays one only in the hands of the decomposer."""
    same_vendor = not task.by_agent or task.runner == profile.runner
    orders = replace(
        task.orders,
        model=task.orders.model if same_vendor else None,
        triage=task.orders.triage if profile.name == DECOMPOSER else None,
    )
    tasks.update(
        tx.db, task.id, orders=orders, **_staffing(tx, profile, orders, task.fleet, tx.workspace(task.workspace))
    )
    tx.event(task.id, "assigned", assignee=profile.name)


def link(tx: Transaction, task_id: int, *after: int) -> None:
    for dependency in after:
        for task in linkable(tx, task_id):
            if path := _path(tx, tx.task(dependency).id, task.id):
                raise Cycle(f"#{member}" for member in [task.id, *path])
            _refuse_if_started(task)
            links.insert(tx.db, task.id, dependency)
            moves.reconsider(tx, task)
        tx.event(task_id, "linked", after=dependency)


def unlink(tx: Transaction, task_id: int, *after: int) -> None:
    for dependency in after:
        for task in linkable(tx, task_id):
            if not links.delete(tx.db, task.id, tx.task(dependency).id):
                raise Refused(f"#{task_id} does not come after #{dependency}.")
            moves.reconsider(tx, task)
        tx.event(task_id, "unlinked", after=dependency)


def archive(tx: Transaction, task_id: int, *, archived: bool = True) -> None:
    """Only ended work is hidden: anything else would wait where nobody looks."""
    task = tx.task(task_id)
    if archived and not task.status.ended:
        raise Refused(f"#{task.id} is {task.status}. Archiving only hides a task that has ended: cancel it first.")
    for member in map(tx.task, tasks.family(tx.db, task.id)):
        tasks.update(tx.db, member.id, archived=archived and member.status.ended)
    tx.event(task.id, "archived" if archived else "unarchived")


def check_model(model: str | None, runners: Iterable[str | None]) -> None:
    if model and len(agents := sorted({runner for runner in runners if runner and runner != COMMAND})) > 1:
        raise Invalid(f"One model cannot serve {' and '.join(agents)}. Name it in a step or a profile, or use --agent.")


def _staffing(
    tx: Transaction, profile: Profile | None, orders: Orders, fleet: int | None, workspace: Workspace
) -> dict[str, Any]:
    """The columns that say who runs a task."""
    assignee = profile.name if profile else orders.role
    runner = profile.runner if profile else COMMAND if orders.command or orders.role else None
    own = [*profile.fallback, *profile.needs] if profile else []
    kind = "+".join(
        map(
            str,
            filter(None, [runner, *own, *orders.needs, workspace.home if orders.skills else workspace.anchor, fleet]),
        )
    ).replace("/", "")
    lane = f"{kind}/{assignee or ''}" if runner else ""
    return {"assignee": assignee, "runner": runner, "lane": lane, "profile": tx.freeze(profile) if profile else None}


def _check_orders(tx: Transaction, orders: Orders) -> None:
    for need in orders.needs:
        tx.limits.check_title(need, "resource")
    if orders.attempts == 0:
        raise Invalid("A task needs at least 1 attempt.")
    for command in orders.checks if orders.command is None else (orders.command, *orders.checks):
        tx.limits.check_text("command", command)
        if not command.strip():
            raise Invalid("The command is empty.")
        if len(command.encode()) > _LONGEST_COMMAND:
            raise Invalid(f"A command can have at most {_LONGEST_COMMAND:,} bytes. Put it in a script.")


def linkable(tx: Transaction, task_id: int) -> list[Task]:
    """A workflow that commits or publishes comes after nothing: it would take other tasks' code along unasked."""
    task = tx.task(task_id)
    if task.step or (task.workflow and any(step.action for step in tx.workflow(task).steps)):
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what it comes after.")
    return moves.entrances(tx, task)


def _refuse_if_started(task: Task) -> None:
    if task.status in (Status.RUNNING, Status.DONE):
        raise Refused(f"#{task.id} is already {task.status}, so it cannot wait any more.")


def _path(tx: Transaction, start: int, goal: int) -> list[int]:
    """The shortest chain by which `start` waits for `goal`, if there is one."""
    came_from = {start: start}
    queue = deque([start])
    while queue and goal not in came_from:
        task = queue.popleft()
        for awaited in links.awaited_by(tx.db, task):
            if awaited not in came_from:
                came_from[awaited] = task
                queue.append(awaited)
    if goal not in came_from:
        return []
    path = [goal]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
