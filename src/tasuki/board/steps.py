"""Workflows on the board: a root task that mirrors its steps, which are ordinary tasks."""

from dataclasses import replace

from tasuki.board import caps, moves
from tasuki.board.connection import Transaction
from tasuki.board.runs import rework_target, stop
from tasuki.board.tasks import check_model, create, existing
from tasuki.domain.errors import Refused
from tasuki.domain.states import CHOICES, Ask, Cap, Status
from tasuki.domain.tasks import Draft, Orders, Task
from tasuki.domain.text import clip, either, one_line
from tasuki.store import questions, runs, tasks
from tasuki.workflows.advance import Standing, StepState, advance
from tasuki.workflows.definition import Step
from tasuki.workflows.plans import Plan

_LOG_IN_QUESTION = 6000


def add(tx: Transaction, draft: Draft) -> int:
    return add_plan(tx, Plan(draft))


def add_plan(tx: Transaction, plan: Plan, *, parent: Task | None = None, held: bool = False) -> int:
    """Return the new task, or the one that already has the draft's key."""
    draft, workflow = plan.draft, plan.workflow
    if known := existing(tx, draft.key, draft.tenant):
        return known
    if not workflow:
        return create(tx, draft, parent=parent, held=held).id
    check_model(draft.orders.model, [profile.runner for profile in plan.profiles.values()])
    root = create(tx, replace(draft, after=()), parent=parent, held=held, workflow=workflow)
    ids: dict[str, int] = {}
    for step in workflow.steps:
        part = replace(
            draft,
            title=one_line(f"{step.name}: {root.title}", tx.limits.title),
            body=step.instructions,
            key=None,
            orders=_orders_of(step, draft.orders, tx.limits.ask_after),
            profile=plan.profiles[step.profile] if step.profile else None,
            after=tuple(ids[name] for name in workflow.awaited_by(step)) or draft.after,
        )
        ids[step.name] = create(tx, part, parent=root, step=step.name, held=step.manual or (held and not step.after)).id
    tx.stirred.add(root.id)
    return root.id


def _orders_of(step: Step, root: Orders, ask_after: float) -> Orders:
    return Orders(
        command=step.run,
        checks=step.must_pass,
        suite=step.check,
        action=step.action,
        ask=step.ask,
        writes=step.writes,
        fan_out=step.fan_out,
        reviewer=step.reviewer,
        model=step.model or root.model,
        skills=root.skills if step.profile else (),
        needs=root.needs if not step.action else (),
        attempts=step.attempts or root.attempts,
        max_runtime=step.max_runtime or root.max_runtime,
        ask_after=step.ask_after or root.ask_after or ask_after,
    )


def start(tx: Transaction, root_id: int, name: str, files: str | None = None) -> None:
    """A person asks for a step or a group, and so for the manual steps before it.

    A workflow that is done takes it up again only if its `files` are no longer those that the step ran on.
    """
    root = tx.task(tx.task(root_id).owner)
    if not root.workflow:
        raise Refused(f"#{root.id} is not a workflow, so it has no step {name!r}.")
    workflow, steps = tx.workflow(root), tx.steps(root.id)
    named = workflow.named(name)
    if root.status.ended:
        latest = [runs.latest(tx.db, steps[wanted].id) for wanted in named if steps[wanted].status is Status.DONE]
        if len(latest) == len(named) and all(run and files in (None, run.tree) for run in latest):
            return
        if any(step.status is not Status.DONE for step in steps.values()) or root.status is not Status.DONE:
            raise Refused(f"#{root.id} is {root.status}. `tasuki retry {root.id}` reopens it.")
        moves.move(tx, root, Status.TODO, workflow=tx.freeze(workflow.in_hand()))
    moves.close_question(tx, root, name)
    tx.stirred.add(root.id)
    for step in steps.values():
        question = questions.open_on(tx.db, step.id)
        if step.orders.suite and question and Ask.CHECK_FAILED in (question.kind, question.subject):
            moves.close_question(tx, step)  # asked anew, with all the logs, if a check is still red afterwards
    for wanted in dict.fromkeys([*workflow.before(*named), *named]):
        step = tx.task(steps[wanted].id)
        question = questions.open_on(tx.db, step.id)
        repeatable = step.orders.suite or step.orders.action  # safe to run twice: it looks at the files first
        if step.status.stopped and not (repeatable and (not question or question.kind in (Ask.FAILED, Ask.MANUAL))):
            raise Refused(f"The step {wanted} (#{step.id}) needs your answer first: `tasuki show {step.id}`.")
        if step.held or step.status.stopped or (repeatable and step.status is Status.DONE and wanted in named):
            moves.requeue(tx, step, held=False, failures=0)


def send_back(tx: Transaction, step: Task, reason: str, to: str | None = None) -> None:
    """From a reviewer or a check, to the step that has to change something."""
    rework(tx, tx.steps(step.owner)[rework_target(tx, step, to) or step.step or ""], reason)


def rework(tx: Transaction, target: Task, reason: str | None) -> None:
    """Reopen a step and reset all behind it. Checks that were asked for stay asked for; other manual steps do not."""
    root = tx.task(target.owner)
    workflow, steps = tx.workflow(root), tx.steps(root.id)
    tasks.update_texts(tx.db, target.id, reason=reason and reason.strip())
    tx.event(target.id, "rework", by=tx.author, reason=one_line(" ".join((reason or "").split()), 300))
    for name in [target.step or "", *workflow.behind(target.step or "")]:
        step, definition = tx.task(steps[name].id), workflow.step(name)
        held = step.id != target.id and definition.manual and (step.held or not definition.check)
        stop(tx, step)
        moves.requeue(tx, step, held=held, failures=0)


def renew_evidence(tx: Transaction, step: Task) -> None:
    """The files changed, so the checks and commits before this step are taken again."""
    steps = tx.steps(step.owner)
    for name in tx.workflow(tx.task(step.owner)).before(step.step or ""):
        earlier = tx.task(steps[name].id)
        if earlier.status is Status.DONE and (earlier.orders.suite or earlier.orders.action):
            moves.requeue(tx, earlier)


def standing(tx: Transaction, root: Task) -> Standing:
    states = {
        name: StepState(step.status, step.held, step.status.stopped and bool(questions.open_on(tx.db, step.id)))
        for name, step in tx.steps(root.id).items()
    }
    return advance(tx.workflow(root), states)


def red_checks(tx: Transaction, root: int) -> list[Task]:
    """The check steps that are stopped by their own result, and have no other question."""
    stopped = [step for step in tx.steps(root).values() if step.orders.suite and step.status is Status.BLOCKED]
    return [step for step in stopped if not questions.open_on(tx.db, step.id)]


def failure_report(tx: Transaction, red: list[Task]) -> str:
    reports = []
    for step in red:
        run = runs.latest(tx.db, step.id)
        assert run
        log = clip(runs.report(tx.db, run.id), _LOG_IN_QUESTION, f"`tasuki logs {step.id}` has it all", log=True)
        reports.append(f"## {step.step} (#{step.id})\n\n{log}")
    return "\n\n".join(reports)


def catch_up(tx: Transaction) -> None:
    """Bring the roots in line with their steps. Every verb ends with this."""
    while tx.stirred:
        root = tx.task(tx.stirred.pop())
        if root.status.ended or root.held:
            continue
        found = standing(tx, root)
        question = questions.open_on(tx.db, root.id)
        if found.red:
            _report_red(tx, root)
        elif found.offered:
            choices = (*found.offered, *CHOICES[Ask.PAUSED])
            if not question or question.choices != choices:
                moves.ask(
                    tx, root, Ask.PAUSED, f"Paused. Next, on your word: {either(found.offered)}.", choices=choices
                )
        elif found.status is not root.status or question:
            moves.move(tx, root, found.status)


def _report_red(tx: Transaction, root: Task) -> None:
    red = red_checks(tx, root.id)
    latest = [run for step in red if (run := runs.latest(tx.db, step.id))]
    fixable = rework_target(tx, red[0])
    failing = [step for step, run in zip(red, latest, strict=True) if not run.metadata.get("missing")]
    text = " ".join(dict.fromkeys(one_line(run.summary, 400) for run in latest))
    if tx.workflow(root).auto and fixable and failing:
        if caps.meter(tx, red[0], Cap.ROUNDS).left >= 1:
            caps.use(tx, red[0], Cap.ROUNDS)
            send_back(tx, failing[0], f"The checks failed.\n\n{failure_report(tx, failing)}")
            return
        text += " The automatic fixes are used up (limits.rework_rounds)."
    choices = [choice for choice in CHOICES[Ask.CHECK_FAILED] if fixable or choice != "fix"]
    moves.ask(tx, red[0], Ask.CHECK_FAILED, f"{text}\n\n{failure_report(tx, red)}", choices=choices)
