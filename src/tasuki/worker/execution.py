"""One run, from its claim to its outcome. A worker that follows a dead one joins in after the attempt."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tasuki.board import Board
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.handoffs import has_delegated
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.runs.finish import WorkspaceFindings, finish_run
from tasuki.board.runs.lifecycle import begin_run
from tasuki.board.runs.verdicts import settle_verdict
from tasuki.domain.errors import ProgramFailed, ProgramKilled, RunEnded, StorageError, TasukiError
from tasuki.domain.messages import as_message
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action
from tasuki.domain.text import clip, one_line
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.host import environment, process_tree
from tasuki.secrets import scanning
from tasuki.secrets.masking import Mask
from tasuki.worker import agent, checks, context
from tasuki.worker.context import RunContext
from tasuki.worker.supervisor import Stopped, Supervisor
from tasuki.worker.transcript import Transcript
from tasuki.workspaces import merge, replace_files, user_files
from tasuki.workspaces.merge import Conflict
from tasuki.workspaces.workspace import Workspace

T = TypeVar("T")

STORAGE_TIMEOUT = 12 * 3600  # seconds
_VANISHED = Ending(Outcome.CRASHED, error="Its worker was killed, or its machine went down.")
_WORKED = (Outcome.COMPLETED, Outcome.UNREPORTED, Outcome.DELEGATED)
_RESULTS = (Outcome.COMPLETED, Outcome.CHECK_FAILED, Outcome.UNREPORTED, Outcome.CHANGES_REQUESTED)


def execute_run(board: Board, run_id: int, lock: int) -> None:
    token = board.run(run_id).token
    # On a shared board, the next run may start on a host that cannot end this one's processes.
    watchdog = (
        process_tree.Watchdog(token, lock, board.folder.log, board.limits.lease * 0.75)
        if board.shared
        else None
    )
    process_tree.join(token)  # first, so that a worker that is known by its pid can also be found
    if watchdog:
        threading.Thread(
            target=_keep_up, args=[watchdog, board.limits.lease / 10], daemon=True
        ).start()
    try:
        run = begin_run(board, run_id, os.getpid())
    except RunEnded:
        if watchdog:
            watchdog.cancel()
        raise
    try:
        ctx = _set_up(board, run)
    except (RunEnded, StorageError):
        raise
    except Exception as error:  # Every later worker would meet the same error.
        process_tree.end(token)
        said = f"The run could not be prepared: {error}"
        finish_run(
            board,
            run.id,
            replace(run.verdict or Ending(Outcome.FAILED), outcome=Outcome.FAILED, error=said),
        )
        raise RunEnded(said) from error
    job, workspace, transcript = ctx.job, ctx.workspace, ctx.transcript
    with ctx.supervisor:
        ending, findings = Execution(ctx).run()
    _patiently(transcript.flush)
    _patiently(lambda: finish_run(board, run.id, ending, findings))
    if job.task.part_of and (job.task.config.landing or workspace.record.landed):
        from tasuki.landing import cleanup

        list(cleanup.sweep_landed(board, job.task.part_of))
    if watchdog:
        watchdog.cancel()
    shutil.rmtree(ctx.folder, ignore_errors=True)
    board.folder.lock(run.token).unlink(missing_ok=True)


def _set_up(board: Board, run: Run) -> RunContext:
    job = resolve_task(board, run.task)
    git_env = context.base_env(board, run, job) | environment.only(
        os.environ, environment.PUBLISHING
    )
    workspace = Workspace(board, run.task, git_env, run.id)
    mask = scanning.mask_for(job, workspace.record)
    transcript = Transcript(board, run.id, mask, workspace.path)
    ctx = RunContext(
        board, run, job, mask, transcript, Supervisor(board, run, job.task, transcript), workspace
    )
    context.make_folder(ctx.folder)
    if not run.pid and not run.verdict and not job.task.rules.built_in:
        agent.open_line(ctx)
    return ctx


def _keep_up(watchdog: process_tree.Watchdog, seconds: float) -> None:
    while True:
        watchdog.keep_up()
        time.sleep(seconds)


@dataclass
class Execution:
    ctx: RunContext
    started: bool = False  # its agent or command
    files_before: object = None  # known only of an editing agent that this worker started
    findings: WorkspaceFindings = field(default_factory=WorkspaceFindings)

    def run(self) -> tuple[Ending, WorkspaceFindings]:
        ctx, config = self.ctx, self.ctx.job.task.config
        seen = _VANISHED if ctx.run.pid or ctx.run.verdict else _safely(self._attempt)
        if seen.outcome is Outcome.FAILED and not self.started:
            seen = replace(seen, facts=RunFacts(started=False))
        process_tree.end(ctx.run.token)
        verdict = _patiently(lambda: settle_verdict(ctx.board, ctx.run.id, _storable(ctx, seen)))
        ending = _safely(lambda: self._save(verdict), verdict)
        if ending.outcome is Outcome.COMPLETED and (
            config.checks or ctx.job.task.rules.publishes or ctx.workspace.record.conflicts
        ):
            finished = _safely(lambda: self._finish(verdict), verdict)
            ending = _safely(lambda: self._save_files(finished), finished)
        return _storable(ctx, ending), self.findings

    def _attempt(self) -> Ending:
        ctx = self.ctx
        with ctx.supervisor.guard():
            seen = self._work()
            ctx.supervisor.check()
            with suppress(
                StorageError
            ):  # at once, since ending the tree can take seconds; it is tried again after
                settle_verdict(ctx.board, ctx.run.id, _storable(ctx, seen))
            return seen

    def _work(self) -> Ending:
        ctx, config = self.ctx, self.ctx.job.task.config
        if config.landing:
            from tasuki.worker.kinds import landing

            return landing.land(ctx, config.landing)
        if ctx.job.task.kind is TaskKind.ISSUE_REPORT:
            from tasuki.worker import actions

            return actions.report_back(ctx)
        if ctx.job.task.kind is TaskKind.RESOLVE:
            ctx.workspace.open()
        else:
            merge.prepare(ctx.workspace)
        if config.fan_out and has_delegated(ctx.board, ctx.job.task.id):
            return Ending(Outcome.COMPLETED, "Its subtasks are done.", report=_joined(ctx))
        if config.suite:
            return checks.run_suite(ctx, config.suite)
        if ctx.job.task.rules.publishes:
            from tasuki.worker import actions

            if settled := actions.before(ctx, Action(ctx.job.task.kind)):
                return settled
        if (
            ctx.job.edits
            and not ctx.workspace.record.set_up
            and (failure := checks.set_up(ctx, ctx.job.project.setup))
        ):
            raise ProgramFailed(f"The new worktree could not be set up.\n\n{failure}")
        if ctx.job.task.by_agent and ctx.job.edits:
            self.files_before = self._files()
        if ctx.job.edits:
            user_files.back_up(ctx.workspace)
        self.started = True
        return agent.drive(ctx)

    def _save(self, ending: Ending) -> Ending:
        workspace, config = self.ctx.workspace, self.ctx.job.task.config
        replace_files.recover_checkout(workspace)
        workspace.drop_stale_locks()
        gone = workspace.record.repo and workspace.record.made and not workspace.in_git
        if gone and self.ctx.run.runner and ending.outcome in _WORKED:
            return replace(
                ending,
                outcome=Outcome.CRASHED,
                error="Its worktree was lost before the files were saved.",
            )
        text = ending.report or (ending.summary if self.ctx.run.runner else "")
        if config.writes and ending.outcome in _RESULTS and text:
            if not workspace.path.exists():
                workspace.open()
            workspace.write(config.writes, text)
        files = workspace.save(
            as_work=self.ctx.job.edits and not self.ctx.job.task.rules.judges_files
        )
        if (
            ending.outcome in _WORKED
        ):  # Whatever comes next must not build on another branch's files.
            workspace.return_to_branch()
        if self.ctx.board.shared and workspace.record.kind is WorkspaceKind.SCRATCH:
            workspace.update(made=workspace.path.exists() and any(workspace.path.iterdir()))
        base = workspace.record.base
        passed = config.suite and ending.outcome is Outcome.COMPLETED
        self.findings = WorkspaceFindings(
            tree=ending.facts.tree if passed else files,
            changed=None
            if self.files_before is None
            else self.files_before != (files or self._files()),
            untouched=bool(files and base and files == workspace.git.tree_of(base)),
        )
        return ending

    def _finish(self, verdict: Ending) -> Ending:
        """The agent proposed; now Tasuki checks, and commits or publishes."""
        ctx, config = self.ctx, self.ctx.job.task.config
        with ctx.supervisor.guard():
            if ctx.job.task.kind is not TaskKind.RESOLVE:
                merge.prepare(ctx.workspace)
            elif left := merge.unresolved(ctx.workspace):
                return replace(verdict, outcome=Outcome.CHECK_FAILED, error=left)
            if config.checks and (failure := checks.run_own(ctx, config.checks)):
                return replace(verdict, outcome=failure.outcome, error=failure.error)
            if not ctx.job.task.rules.publishes:
                return verdict
            from tasuki.worker import actions

            return actions.perform(ctx, Action(ctx.job.task.kind), verdict)

    def _save_files(self, ending: Ending) -> Ending:
        self.ctx.workspace.save()
        return ending

    def _files(self) -> object:
        workspace = self.ctx.workspace
        return workspace.files() if workspace.in_git else snapshots.fingerprint(workspace.path)


def _joined(ctx: RunContext) -> str:
    handoffs = get_briefing_data(ctx.board, ctx.job.task.id).handoffs
    own = [
        handoff
        for handoff in handoffs
        if ctx.board.task(handoff.task.owner).part_of == ctx.job.task.id
    ]
    return "\n".join(
        f"- #{handoff.task.id} {handoff.task.title}: {one_line(handoff.run.summary, 300)}"
        for handoff in own
    )


def _patiently(store: Callable[[], T]) -> T:
    """With the agent gone, waiting for a full disk to be cleared costs nothing, and giving up would cost its result."""
    for _ in range(STORAGE_TIMEOUT):
        with suppress(StorageError):
            return store()
        time.sleep(1)
    return store()


def _safely(step: Callable[[], Ending], handoff: Ending | None = None, tries: int = 3) -> Ending:
    """Whatever goes wrong becomes the run's outcome, and the handoff so far is kept."""
    import traceback

    try:
        return step()
    except RunEnded:
        raise
    except Stopped as stop:
        failure = stop.ending
    except Conflict as error:
        failure = error.ending
    except ProgramKilled as error:
        if (
            handoff and tries > 1
        ):  # What follows a handoff is safe to repeat, and the agent need not be paid again.
            return _safely(step, handoff, tries - 1)
        failure = Ending(Outcome.CRASHED, error=str(error))
    except (TasukiError, OSError) as error:
        failure = Ending(Outcome.FAILED, error=str(error))
    except Exception:
        failure = Ending(
            Outcome.FAILED,
            error=f"A fault in Tasuki itself. Please report it.\n\n{traceback.format_exc()}",
        )
    return replace(handoff, outcome=failure.outcome, error=failure.error) if handoff else failure


def _masked_facts(facts: RunFacts, mask: Mask) -> RunFacts:
    """A commit's subject, or a check's command, may hold a secret."""
    return replace(
        facts,
        commands=facts.commands and tuple(mask.everywhere(list(facts.commands))),
        commits=facts.commits and tuple(map(mask, facts.commits)),
        subject=facts.subject and mask(facts.subject),
        left_out=facts.left_out and mask(facts.left_out),
        branch=facts.branch and mask(facts.branch),
        url=facts.url and mask(facts.url),
    )


def _storable(ctx: RunContext, ending: Ending) -> Ending:
    limits, mask = ctx.board.limits, ctx.mask

    def storable_text(text: str) -> str:
        return clip(mask(text), 12_000, f"`tasuki logs {ctx.run.task}` has it all", log=True)

    summary = mask(ending.summary)
    long = len(summary) > limits.summary
    return replace(
        ending,
        summary=summary[: limits.summary - 1] + "…" if long else summary,
        metadata=mask.everywhere(ending.metadata),
        report=clip(mask(ending.report) or summary * long, limits.text, log=True),
        error=as_message(ending.error).with_texts(storable_text) if ending.error else None,
        question=ending.question.with_texts(storable_text) if ending.question else None,
        facts=_masked_facts(ending.facts, mask),
    )
