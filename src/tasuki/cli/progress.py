"""Live progress, and each result as it arrives. Progress goes to stderr and results to stdout."""

import sys
from typing import TYPE_CHECKING, Any, Self

from tasuki.board.read.records import get_report, get_timeline, runs_beneath
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.serializers import get_outlines
from tasuki.cli import output
from tasuki.cli.app import App
from tasuki.cli.describing import cost
from tasuki.domain.runs import Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line, plain, some
from tasuki.domain.times import span
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.workspaces.workspace import Workspace

if TYPE_CHECKING:
    from rich.live import Live

Timeline = list[tuple[Task, list[Run]]]
_MARKS = {
    Outcome.COMPLETED: "✓",
    Outcome.SKIPPED: "–",
    Outcome.STALE: "↻",
    Outcome.DELEGATED: "→",
    Outcome.BLOCKED: "?",
}
_MOST_ROWS = 20


class Progress:
    def __init__(self, app: App, tasks: list[int], since: int) -> None:
        self._app, self._tasks, self._since = app, tasks, since
        self._started: set[int] = set()
        self._ended: set[int] = set()
        self._shown: set[int] = set()
        self._waits: dict[int, str] = {}
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pause()

    def pause(self) -> None:
        """Clear the live rows, so that something else can be printed."""
        if self._live:
            self._live.stop()
            self._live = None

    def update(self) -> bool:
        """Return whether a run has started or ended."""
        before = len(self._started) + len(self._ended)
        timelines = {task: get_timeline(self._app.board, task) for task in self._tasks}
        runs = [pair for task in self._tasks for pair in runs_beneath(self._app.board, task)]
        for part, run in sorted(runs, key=lambda pair: pair[1].ended_at or sys.maxsize):
            if (run.ended_at or self._since) >= self._since:
                self._announce(part, run)
        for task, timeline in timelines.items():
            self._show_results(task, timeline)
        self._draw([(part, run) for part, run in runs if not run.outcome], [run for _, run in runs])
        return len(self._started) + len(self._ended) > before

    def _announce(self, part: Task, run: Run) -> None:
        if not run.outcome and run.id not in self._started:
            self._started.add(run.id)
            if not sys.stderr.isatty():
                output.note(f"… {_name(part):<10} started ({run.profile})")
        if run.outcome and run.id not in self._ended:
            self._ended.add(run.id)
            self.pause()
            said = one_line(run.error or run.summary)
            verdict = (
                said
                if run.outcome is Outcome.COMPLETED
                else f"{run.outcome}: {said}".removesuffix(": ")
            )
            facts = [
                span(((run.ended_at or 0) - run.started_at) / 1000),
                cost(run.cost_usd, run.cost_estimated),
            ]
            output.note(
                f"{_MARKS.get(run.outcome, '✗')} {_name(part):<10} {'  '.join(filter(None, [*facts, verdict]))}"
            )
            if run.denied:
                output.note(
                    f"  {'':<10} Denied: {some([one_line(what, 60) for what in run.denied], 3)}"
                )

    def _show_results(self, task: int, timeline: Timeline) -> None:
        """A step's report waits for the steps that run beside it."""
        if self._app.json:
            return
        workflow = resolve_task(self._app.board, task).workflow
        status = {part.step: part.status for part, _ in timeline}
        for part, runs in timeline:
            if (
                part.status is not Status.DONE
                or not runs
                or runs[-1].id in self._shown
                or runs[-1].id not in self._ended
            ):
                continue
            step = workflow.step(part.step) if workflow and part.step else None
            beside = (
                [other.name for other in workflow.steps if other.after == step.after]
                if workflow and step
                else []
            )
            if any(status.get(name) in (Status.READY, Status.RUNNING) for name in beside):
                continue
            self._shown.add(runs[-1].id)
            if part.rules.publishes:
                self._print(self._published(part, runs[-1]))
            elif not step or step.show:
                self._show_handoff(part, runs[-1])

    def _show_handoff(self, part: Task, run: Run) -> None:
        board = self._app.board
        text = (get_report(board, run.id) if part.step or part.by_agent else "") or run.summary
        if part.step or text != one_line(text):  # a short summary was on its progress line
            self._print(text, title=_name(part), markdown=True)
        workspace = Workspace(board, part.id)
        if (
            workspace.record.repo
            and (resolve_task(board, part.id).edits or part.config.fan_out)
            and not part.config.landing
        ):
            self._print(
                f"{workspace.summary() or ' No file has changed.'}\n in {_where(get_outlines(board, [part.id])[0])}\n"
            )

    def _published(self, part: Task, run: Run) -> str:
        facts = run.facts
        if part.kind is TaskKind.LAND:
            return run.summary
        if part.kind is TaskKind.PULL_REQUEST:
            commits = facts.commits or ()
            held = ["It holds these commits:", *commits] if len(commits) > 1 else []
            return "\n  ".join([f"Pull request: {facts.url}", *held])
        record = self._app.board.workspace(part.workspace)
        branch = (
            f" on {name}"
            if (name := record.target if record.kind is WorkspaceKind.DIR else record.branch)
            else ""
        )
        left_out = f"\nNot in the commit: {facts.left_out}" if facts.left_out else ""
        branch += f", on {record.host}" * (not self._app.board.is_here(record.host))
        return f"Commit {(facts.commit or '')[:10]}{branch}: {facts.subject}{left_out}"

    def _print(self, text: str, *, title: str | None = None, markdown: bool = False) -> None:
        self.pause()
        if not (markdown and sys.stdout.isatty()):
            output.say(f"\n── {title} ──\n{text}\n" if title else text)
            return
        from rich.console import Console
        from rich.markdown import Markdown
        from rich.rule import Rule
        from rich.text import Text

        console = Console()
        console.print("", Rule(Text(plain(title or "")), align="left", style="dim"))
        console.print(Markdown(plain(text), hyperlinks=False), "")

    def _draw(self, live: list[tuple[Task, Run]], runs: list[Run]) -> None:
        board = self._app.board
        busy = {task for part, _ in live for task in (part.top, part.part_of, part.id)}
        idle = get_outlines(board, [task for task in self._tasks if task not in busy])
        waits = {
            task["id"]: task["waiting"]
            for task in idle
            if task["waiting"] and not task["question"] and task["status"] != Status.RUNNING
        }
        if not sys.stderr.isatty():
            for task, reason in waits.items():
                if self._waits.get(task) != reason and not reason.startswith(
                    ("for a dispatcher", "for a free slot")
                ):
                    output.note(f"… #{task} waits {reason}")
            self._waits = waits
            return
        rows = [
            (
                _name(part),
                span(max((board.now() - run.started_at) // 1000, 1)),
                cost(run.cost_usd, run.cost_estimated),
                run.activity or "",
            )
            for part, run in live
        ]
        rows += [(f"#{task}", "", "", f"waits {reason}") for task, reason in waits.items()]
        if rows and (total := sum(run.cost_usd or 0 for run in runs)):
            self._draw_rows(
                rows[:_MOST_ROWS],
                f"{cost(total, any(run.cost_estimated for run in runs))} so far. ",
            )
        elif rows:
            self._draw_rows(rows[:_MOST_ROWS], "")
        else:
            self.pause()

    def _draw_rows(self, rows: list[tuple[str, str, str, str]], spent: str) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.text import Text

        spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"[self._app.board.now() // 250 % 10]
        lines = [
            Text.assemble(
                (f"{spinner} ", "cyan"),
                plain(f"{name:<10} " + "  ".join(filter(None, rest))),
                no_wrap=True,
                overflow="ellipsis",
            )
            for name, *rest in rows
        ]
        if not self._live:
            console = Console(stderr=True)
            self._live = Live(
                console=console,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        self._live.update(
            Group(*lines, Text(f"  {spent}Ctrl-C leaves it running.", style="dim")), refresh=True
        )


def _name(part: Task) -> str:
    return f"#{part.owner} {part.step}" if part.step and part.depth else part.step or f"#{part.id}"


def _where(task: dict[str, Any]) -> str:
    return " on ".join(filter(None, [task["workspace"]["path"], task["workspace"]["host"]]))
