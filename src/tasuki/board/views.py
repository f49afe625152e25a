"""What workers, briefings and progress displays read."""

from pathlib import Path

from tasuki.board.connection import Transaction
from tasuki.domain.history import Attachment, Comment, Question
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import PERSON, Access, Profile, Tool
from tasuki.domain.runs import Entry, Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Command, Origin, Task, Workspace
from tasuki.store import frozen, history, links, listings, questions, runs, tasks
from tasuki.workflows.definition import Workflow


@immutable
class Job:
    """A task with everything that is frozen on it."""

    task: Task
    profile: Profile | None
    origin: Origin
    workflow: Workflow | None  # its own, or the one that it is a step of

    @property
    def reviews(self) -> bool:
        return bool(self.workflow and self.task.step and self.workflow.step(self.task.step).rework)

    @property
    def rework_targets(self) -> list[str]:
        return self.workflow.workers_before(self.task.step) if self.workflow and self.task.step else []

    @property
    def remembers(self) -> bool:
        """What an action's agent writes is published, so it is told nothing from other tasks."""
        return bool(self.profile and not self.task.orders.action)

    @property
    def skills(self) -> list[Path]:
        return list(
            map(Path, dict.fromkeys([*self.task.orders.skills, *(self.profile.skills if self.profile else ())]))
        )

    @property
    def edits(self) -> bool:
        return not self.profile or self.profile.access is Access.EDIT

    @property
    def own_commands(self) -> list[Command]:
        """The tests and linters that its agent may run."""
        shell = not self.profile or Tool.SHELL in self.profile.ceiling
        project = [command for command in (*self.origin.test, *self.origin.lint) if not command.missing]
        return [*project, *map(Command, self.task.orders.checks)] if shell else []


@immutable
class Handoff:
    task: Task
    run: Run
    report: str


@immutable
class Dossier:
    """All that a briefing is written from."""

    owner: Task  # the task whose title and body state the goal
    goal: str  # that body
    body: str  # a step's own
    context: tuple[Task, str] | None  # the goal that it serves, with its body
    slot: str | None
    reason: str
    handoffs: list[Handoff]
    more_dependencies: list[int]
    runs: list[Run]
    last_actions: list[Entry]  # if the last run was cut off by its quota
    answers: list[Question]
    comments: list[Comment]
    attachments: list[Attachment]


def job(tx: Transaction, task_id: int) -> Job:
    task = tx.task(task_id)
    workflow = tx.workflow(tx.task(task.owner)) if task.step or task.workflow else None
    return Job(task, tx.profile(task), tx.origin(task), workflow)


def dossier(tx: Transaction, task_id: int, most: int = 60) -> Dossier:
    task = tx.task(task_id)
    owner = tx.task(task.owner)
    sources = [*(step.id for step in steps_before(tx, task_id)), *links.in_state(tx.db, task.id, Status.DONE)]
    above = tx.task(owner.part_of) if owner.part_of else None
    thread = above if task.orders.reply else None
    context = tx.task(above.owner) if above and (thread or owner.orders.reads or task.orders.mends) else None
    sources = list(dict.fromkeys([*sources, *owner.orders.reads, *([thread.id] if thread else [])]))
    handoffs = [handoff for source in sources[:most] for handoff in handoffs_of(tx, source)]
    both = list(dict.fromkeys([owner.id, task.id]))
    members = [*(handoff.task.id for handoff in handoffs), *([thread.id] if thread else []), *both]
    ended = [run for run in runs.of_task(tx.db, task.id) if run.outcome]
    cut_off = ended and ended[-1].outcome is Outcome.RATE_LIMITED
    return Dossier(
        owner=owner,
        goal=tasks.body(tx.db, owner.id),
        body=tasks.body(tx.db, task.id) if task.step else "",
        context=(context, tasks.body(tx.db, context.id)) if context else None,
        slot=tx.task(task.top).orders.slot,
        reason=tasks.reason(tx.db, task.id),
        handoffs=handoffs,
        more_dependencies=sources[most:],
        runs=ended,
        last_actions=runs.last_actions(tx.db, task.id, 40) if cut_off else [],
        answers=questions.answered(tx.db, task.id),
        comments=_comments(tx, task),
        attachments=list(dict.fromkeys(file for member in members for file in attachments(tx, member))),
    )


def handoffs_of(tx: Transaction, task_id: int) -> list[Handoff]:
    """The result of a task that is done: its last run and, where that was a person's, the work that came before."""
    task = tx.task(task_id)
    if task.workflow:
        done = [step for step in tx.steps(task.id).values() if step.status is Status.DONE]
        return [handoff for step in done for handoff in handoffs_of(tx, step.id)]
    ended = [run for run in runs.of_task(tx.db, task.id) if run.outcome]
    if task.orders.fan_out and task.status is Status.DONE:
        parts = links.in_state(tx.db, task.id, Status.DONE)
        own = [Handoff(task, run, "") for run in ended if run.outcome is Outcome.DELEGATED][-1:]
        if joined := [
            handoff for part in parts if tx.task(part).part_of == task.id for handoff in handoffs_of(tx, part)
        ]:
            return [*own, *joined]
    chosen = ended[-1:]
    if chosen and chosen[0].profile == PERSON:
        earlier = [run for run in ended if run.profile != PERSON and run.summary and run.summary != chosen[0].summary]
        chosen = [*earlier[-1:], *chosen]
    return [Handoff(task, run, runs.report(tx.db, run.id)) for run in chosen]


def latest_handoffs(tx: Transaction, task_id: int) -> list[Handoff]:
    """What a task, or each of its steps, last said, whether or not it is done."""
    found = []
    for part, own in timeline(tx, task_id):
        said = [run for run in own if run.outcome and run.summary]
        if run := next((run for run in reversed(said) if run.profile != PERSON), said[-1] if said else None):
            found.append(Handoff(part, run, runs.report(tx.db, run.id)))
    return found


def has_delegated(tx: Transaction, task_id: int) -> bool:
    """Some of what it last delegated is done, and it has not been done itself since."""
    turns = [run for run in runs.of_task(tx.db, task_id) if run.outcome in (Outcome.DELEGATED, Outcome.COMPLETED)]
    parts = turns[-1].metadata.get("subtasks", []) if turns and turns[-1].outcome is Outcome.DELEGATED else []
    return any(tx.task(part).status is Status.DONE for part in parts)


def steps_before(tx: Transaction, task_id: int) -> list[Task]:
    task = tx.task(task_id)
    if not task.step:
        return []
    steps = tx.steps(task.owner)
    return [
        steps[name] for name in tx.workflow(tx.task(task.owner)).before(task.step) if steps[name].status is Status.DONE
    ]


def evidence(tx: Transaction, task_id: int) -> list[str | None]:
    """The trees that the checks before a step passed on, or were skipped on."""
    awaited = map(tx.task, links.after(tx.db, task_id))
    latest = [
        runs.latest(tx.db, step.id) if step.status is Status.DONE else None for step in awaited if step.orders.suite
    ]
    return [run.tree if run and run.outcome in (Outcome.COMPLETED, Outcome.SKIPPED) else None for run in latest]


def tree_under_check(tx: Transaction, workspace: int) -> str | None:
    """The files that a check is running on in this workspace."""
    return next((run.tree for run in runs.live(tx.db) if run.tree and tx.task(run.task).workspace == workspace), None)


def live_runs(tx: Transaction) -> list[Run]:
    return runs.live(tx.db)


def runs_in(tx: Transaction, workspace: int) -> list[Run]:
    return [run for run in runs.live(tx.db) if tx.task(run.task).workspace == workspace]


def code_sources(tx: Transaction, task_id: int) -> list[Workspace]:
    """The workspaces whose saved files a task builds on."""
    task = tx.task(task_id)
    own = tx.workspace(task.workspace)
    others = dict.fromkeys(
        source.workspace for source in links.code_sources(tx.db, task.id, own.repo or "", own.remote or "")
    )
    return [found for other in others if other != task.workspace and (found := tx.workspace(other)).saved]


def timeline(tx: Transaction, task_id: int) -> list[tuple[Task, list[Run]]]:
    """A workflow's steps, or else the task itself, with their runs."""
    parts = list(tx.steps(task_id).values()) or [tx.task(task_id)]
    return [(part, runs.of_task(tx.db, part.id)) for part in parts]


def runs_beneath(tx: Transaction, task_id: int) -> list[tuple[Task, Run]]:
    """Of a task and all that is part of it."""
    return [(part, run) for part in map(tx.task, tasks.family(tx.db, task_id)) for run in runs.of_task(tx.db, part.id)]


def workflows_in(tx: Transaction, repo: str) -> list[tuple[Task, Workflow]]:
    return [(root, tx.workflow(root)) for root in tasks.workflows_in(tx.db, repo, 200)]


def news(tx: Transaction, run_id: int, seen: int) -> list[Comment]:
    """The comments that others have made on a run's task since it started, after the one numbered `seen`."""
    run = tx.run(run_id)
    made = _comments(tx, tx.task(run.task))
    return [note for note in made if note.id > seen and note.created_at >= run.started_at and note.run != run.id]


def _comments(tx: Transaction, task: Task) -> list[Comment]:
    """A step also gets those on its workflow, and a reply those that it is to join."""
    thread = task.part_of if task.orders.reply and task.part_of else task.owner
    made = (note for member in {thread, task.id} for note in history.comments(tx.db, member))
    return sorted(made, key=lambda note: note.id)


def body(tx: Transaction, task_id: int) -> str:
    return tasks.body(tx.db, tx.task(task_id).id)


def report(tx: Transaction, run: int) -> str:
    return runs.report(tx.db, run)


def transcript(tx: Transaction, run: int, after: int = 0, limit: int = 2**62) -> list[Entry]:
    return runs.transcript(tx.db, run, after, limit)


def transcript_page(tx: Transaction, run: int, before: int, limit: int) -> list[Entry]:
    """The last entries before one."""
    return runs.transcript_page(tx.db, run, before, limit)


def attachments(tx: Transaction, task_id: int) -> list[Attachment]:
    """The latest of each name."""
    return list({file.name: file for file in history.attachments(tx.db, tx.task(task_id).id)}.values())


def content(tx: Transaction, attachment: int) -> bytes:
    return history.content(tx.db, attachment)


def load(tx: Transaction) -> dict[tuple[str, str], int]:
    """The unfinished tasks, by profile and status."""
    return listings.count_by(tx.db, listings.Filter(tuple(state for state in Status if not state.ended)), "assignee")


def repos(tx: Transaction) -> list[str]:
    return tasks.latest_repos(tx.db)


def variables(tx: Transaction) -> list[str]:
    return frozen.variables(tx.db)
