"""How a run ends, and what each outcome does to its task."""

from itertools import takewhile

from tasuki.board import caps, control, moves, notes, permits, steps, triage
from tasuki.board.connection import Transaction
from tasuki.board.runs import close_run, live, new_token, open_run, propose
from tasuki.domain import times
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import PERSON, Access, quota
from tasuki.domain.runs import QUOTA_PATIENCE, RETRIED, Ending, Run, backoff, quota_pause
from tasuki.domain.states import Ask, Cap, Outcome, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import count
from tasuki.host import bells
from tasuki.store import links, meters, questions, runs, tasks


@immutable
class Findings:
    """What the worker saw in the workspace."""

    tree: str | None = None
    changed: bool | None = None  # by this run
    untouched: bool = False  # the files are still those that the task started from


def end(tx: Transaction, run_id: int, ending: Ending, findings: Findings | None = None) -> None:
    findings = findings or Findings()
    run = live(tx, run_id)
    close_run(tx, run, ending, findings.tree)
    if run.stopping:
        return  # whoever stopped it has already moved the task
    task = tx.task(run.task)
    if findings.changed:
        caps.clear(tx, task, Cap.IDLE)
    elif findings.changed is False and ending.outcome in (Outcome.COMPLETED, Outcome.CHECK_FAILED):
        caps.use(tx, task, Cap.IDLE)

    match ending.outcome:
        case Outcome.COMPLETED if findings.untouched and _was_to_edit(tx, task, run):
            said = f"{run.profile} reported success but changed no file. It said:\n\n{ending.summary}"
            moves.ask(tx, task, Ask.APPROVAL, said)
        case Outcome.COMPLETED if run.runner and _was_to_route(tx, task):
            said = f"{run.profile} handed this to nobody, and holds it to be done. It said:\n\n{ending.summary}"
            moves.ask(tx, task, Ask.APPROVAL, said)
        case Outcome.COMPLETED | Outcome.SKIPPED:
            tasks.update_texts(tx.db, task.id, reason=None)
            moves.move(tx, task, Status.DONE, failures=0)
            if task.orders.reply:
                notes.reply(tx, task, run, ending)
            if task.orders.lands and task.part_of:
                _finish_landed(tx, tx.task(task.part_of))
        case Outcome.CHECK_FAILED if task.orders.lands:
            moves.ask(tx, task, Ask.CHECK_FAILED, ending.error or "")
        case Outcome.CHECK_FAILED if task.orders.suite:
            moves.move(tx, task, Status.BLOCKED)  # its workflow asks, once the other checks have ended
        case outcome if outcome in RETRIED or outcome is Outcome.STALE:
            _try_again(tx, task, run, ending)
        case Outcome.BLOCKED if ending.unanswered and permits.is_asking(tx, task.id):
            moves.write_status(tx, task, Status.BLOCKED, still_asking=True)
        case Outcome.BLOCKED if ending.unanswered:  # the answer came as it was stopping
            moves.requeue(tx, task)
        case Outcome.BLOCKED:
            moves.ask(tx, task, Ask.INPUT, ending.summary, choices=ending.choices, subject=ending.subject)
        case Outcome.CHANGES_REQUESTED:
            caps.use(tx, task, Cap.ROUNDS)
            reason = f"{run.profile} asked for changes:\n\n{ending.summary}\n\n{ending.report}"
            steps.send_back(tx, task, reason, ending.metadata.get("to"))
        case Outcome.RATE_LIMITED:
            _wait_for_quota(tx, task, run, ending)
        case Outcome.UNREPORTED:
            said = (
                f"{run.profile} ended without a verdict. {ending.error or ''}\n\nIts last message:\n\n{ending.summary}"
            )
            moves.ask(tx, task, Ask.APPROVAL, said)
        case Outcome.DELEGATED if ending.held:
            triage.ask_for_approval(tx, task, ending)
        case Outcome.DELEGATED:
            moves.requeue(tx, task, failures=0)
        case Outcome.CAPPED:
            if not (ending.cap and caps.ask_once(tx, task, caps.meter(tx, task, ending.cap))):
                moves.requeue(tx, task)
        case Outcome.CONFLICT:
            moves.ask(tx, task, Ask.CONFLICT, ending.error or "")
        case _:
            said = ending.error or f"The run ended as {ending.outcome}."
            moves.ask(tx, task, Ask.FAILED, said + f"\n\nIt ran on {run.host}." * tx.db.shared)


def hand_in(tx: Transaction, run_id: int, verdict: Ending) -> None:
    """A verdict from a claimant or a person."""
    propose(tx, run_id, verdict)
    take_over(tx, tx.run(run_id), verdict)


def take_over(tx: Transaction, run: Run, verdict: Ending) -> None:
    """End a run that no worker of ours did. If there are checks to run or files to save, a worker does that first."""
    if needs_worker(tx, tx.task(run.task), verdict):
        runs.update(tx.db, run.id, lease=None, verdict=verdict)
        tx.channels.add(bells.DISPATCHER)
    else:
        end(tx, run.id, verdict, Findings(tree=run.tree))


def needs_worker(tx: Transaction, task: Task, verdict: Ending) -> bool:
    orders = task.orders
    saves = tx.workspace(task.workspace).repo and not orders.ask
    proves = verdict.outcome is Outcome.COMPLETED and (orders.checks or orders.action or orders.writes)
    return verdict.outcome is not Outcome.SKIPPED and bool(saves or proves)


def by_hand(tx: Transaction, task_id: int, verdict: Ending, tree: str | None = None) -> None:
    """Record what a person did as a run."""
    task = tx.task(task_id)
    if task.status is not Status.READY and not task.status.stopped:
        advice = "Only its own run, or the holder of its token, can end it." if task.status is Status.RUNNING else ""
        raise Refused(f"#{task.id} is {task.status}, so it cannot be ended by hand now. {advice}".strip())
    anywhere = {"host": UNPLACED} if tx.db.shared and needs_worker(tx, task, verdict) else {}
    hand_in(tx, open_run(tx, task, new_token(), PERSON, tree=tree, **anywhere).id, verdict)


def end_by_hand(tx: Transaction, task_id: int, verdict: Ending) -> None:
    task = tx.task(task_id)
    if task.workflow or task.orders.role or task.orders.action:
        raise Refused(f"Tasuki itself decides when #{task.id} is done. `tasuki show {task.owner}` lists your choices.")
    if lacking := links.in_state(tx.db, task.id, links.OPEN, 1) or links.in_state(tx.db, task.id, Status.CANCELLED, 1):
        raise Refused(f"#{task.id} comes after #{lacking[0]}, which is not done. `tasuki unlink` takes that away.")
    if task.parked:
        moves.release(tx, task)
    by_hand(tx, task_id, verdict)


def _finish_landed(tx: Transaction, root: Task) -> None:
    """A paused workflow has nothing left to do, unless its files have changed since."""
    question, workspace = questions.open_on(tx.db, root.id), tx.workspace(root.workspace)
    if question and question.kind is Ask.PAUSED and workspace.landed == workspace.saved:
        control.finish(tx, root)


def _was_to_route(tx: Transaction, task: Task) -> bool:
    routes = task.orders.triage or task.orders.fan_out
    return bool(routes) and not any(part.status is Status.DONE for part in tasks.parts(tx.db, task.id))


def _was_to_edit(tx: Transaction, task: Task, run: Run) -> bool:
    profile = tx.profile(task)
    may_change_nothing = task.orders.action or task.orders.reply or task.orders.mends
    return bool(run.runner and profile and profile.access is Access.EDIT and not may_change_nothing)


def _try_again(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    failures = task.failures + 1
    red = ending.outcome is Outcome.CHECK_FAILED
    if failures >= (task.orders.attempts or tx.limits.attempts) or (red and run.profile == PERSON):
        text = f"{ending.error}\n\nTasuki gave up after {count(failures, 'attempt')}."
        moves.ask(tx, task, Ask.CHECK_FAILED if red else Ask.FAILED, text)
    elif ending.outcome is Outcome.STALE:
        if task.step:
            steps.renew_evidence(tx, task)
        moves.requeue(tx, task, failures=failures)
    else:
        moves.requeue(tx, task, 0 if red else backoff(failures), failures=failures)


def _wait_for_quota(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    answered = max((question.closed_at or 0 for question in questions.answered(tx.db, task.id)), default=0)
    refusals = takewhile(
        lambda other: other.outcome is Outcome.RATE_LIMITED and other.started_at >= answered,
        reversed(runs.of_task(tx.db, task.id)),
    )
    since = min((other.ended_at or tx.now for other in refusals), default=tx.now)
    patience_ends = since + QUOTA_PATIENCE * 1000
    if tx.now >= patience_ends:
        moves.ask(
            tx, task, Ask.FAILED, f"{run.runner} has been out of quota since {times.local(since)}: {ending.error}"
        )
        return
    guess = tx.now + int(quota_pause((tx.now - since) / 1000) * 1000)
    reset = ending.reset_at if ending.reset_at and ending.reset_at > tx.now else guess
    meters.pause(tx.db, quota(run.runner or "", tx.profile(task)), min(reset, patience_ends))
    moves.requeue(tx, task)
