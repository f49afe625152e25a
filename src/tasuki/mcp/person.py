"""Carries out a person's verbs. What changes the board goes through the command line, so both behave alike."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anyio import to_thread

from tasuki.agent_tools import definitions, replies
from tasuki.board import Board
from tasuki.board.read.records import get_report, get_timeline
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.serializers import list_inbox, list_tasks, show_task
from tasuki.board.read.waiting import blocking_questions
from tasuki.domain import fields
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.messages import unknown
from tasuki.domain.states import QuestionKind
from tasuki.domain.text import clip, shares, size
from tasuki.host import processes
from tasuki.mcp import verbs
from tasuki.services import step_phrases
from tasuki.store.listings import Filter
from tasuki.workspaces.workspace import Workspace

_OWN_COMMANDS = ("test", "lint", "verify", "commit", "pr")


class PersonTools:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._told: set[int] = set()  # the runs whose results have been relayed

    def describe(self) -> list[dict[str, Any]]:
        return [definitions.described(name, verb) for name, verb in verbs.VERBS.items()]

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        if name not in verbs.VERBS:
            raise NotFound(unknown("tool", name, verbs.VERBS))
        result = await to_thread.run_sync(
            self._do, fields.read(verbs.VERBS[name], arguments), abandon_on_cancel=True
        )
        return result if isinstance(result, str) else replies.encoded(result)

    def _do(self, call: Any) -> Any:
        board = self._board
        match call:
            case verbs.Orchestrate():
                given = {
                    name: value
                    for name, value in vars(call).items()
                    if name not in ("goal", "timeout")
                }
                return self._follow(
                    *self._command("orchestrate", call.goal, detach=True, **given), call.timeout
                )
            case verbs.Add():
                given = {name: value for name, value in vars(call).items() if name != "title"}
                return self._follow(*self._command("add", call.title, **given), 0)
            case verbs.Comment():
                before = show_task(board, call.id)["subtasks"]
                task, notices = self._command("comment", call.id, "-", stdin=call.text)
                asked = [subtask for subtask in task["subtasks"] if subtask not in before]
                return self._follow(show_task(board, asked[0]) if asked else task, notices, 0)
            case verbs.Answer():
                task, notices = self._command("answer", call.id, call.choice, note=call.note)
                return self._follow(
                    show_task(board, board.task(task["id"]).owner), notices, call.timeout
                )
            case verbs.Start():
                return self._start(call)
            case verbs.Wait():
                return self._follow(show_task(board, call.id), [], call.timeout)
            case verbs.Show(part=definitions.Part() as part):
                return replies.page(replies.text_of(board, call.id, part), call.offset)
            case verbs.Show():
                return replies.within_budget(
                    show_task(board, call.id) | self._results(call.id, set())
                )
            case verbs.Inbox():
                return replies.listing(
                    [replies.within_budget(task, 8000) for task in list_inbox(board)], 0
                )
            case _:
                found, more = list_tasks(
                    board, Filter(call.status, call.to, None, call.search), min(call.limit, 200)
                )
                return replies.listing(found, more)

    def _start(self, call: verbs.Start) -> dict[str, Any]:
        step = step_phrases.understand(call.step) or call.step
        if step in _OWN_COMMANDS:
            yes = call.confirmed and step in ("commit", "pr")
            started = self._command(
                step, *filter(None, [call.id]), repo=call.repo, yes=yes, timeout="0s"
            )
        elif call.id:
            started = self._command("start", call.id, step, timeout="0s")
        else:
            raise Refused(f"Give the id of the workflow that has the step {step!r}.")
        return self._follow(started[0], [], call.timeout)

    def _command(
        self, name: str, *arguments: object, stdin: str = "", **options: Any
    ) -> tuple[dict[str, Any], list[str]]:
        """The task that it printed, and its notices."""
        if body := options.pop("body", None):  # it can be longer than a command line
            stdin, options["body_file"] = body, "-"
        flags = [flag for option, value in options.items() for flag in _flags(option, value)]
        argv = [
            name,
            "--json",
            f"--board={self._board.folder.name}",
            *flags,
            "--",
            *map(str, arguments),
        ]
        for word in argv:
            self._board.limits.check_text("request", word)
        # A client fills in the variables that its settings name with "" if they are not set.
        env = {variable: value for variable, value in os.environ.items() if value}
        done = processes.capture(
            [*processes.TASUKI, *argv], Path.cwd(), env, stdin.encode(errors="replace")
        )
        said = done.stderr.decode(errors="replace").strip()
        if not done.stdout:
            raise Refused(
                clip(said, 8000).replace(
                    "Add --yes to go ahead", "Ask the person, then pass confirmed"
                )
            )
        return json.loads(done.stdout), [
            line for line in said.splitlines() if not line.startswith("No dispatcher")
        ]

    def _follow(self, task: dict[str, Any], notices: list[str], seconds: int) -> dict[str, Any]:
        task, _ = self._command("wait", task["id"], timeout=f"{min(seconds, verbs.LONGEST_WAIT)}s")
        stops = [
            asked
            for asked in blocking_questions(self._board, task["id"])
            if asked.kind is not QuestionKind.SLOW
        ]
        if stops:
            advice = "Tell the person the results and the question, with its choices. Then stop until they answer."
        elif task["ended_at"]:
            advice = "Tell the person the results."
        elif task["waiting"].startswith(("for you", "for a person", "until")):
            advice = "Tell the person what it waits for."
        else:
            advice = "It goes on. Tell the person of any results, then call wait."
        shown = {
            name: task[name] for name in ("id", "title", "status", "waiting", "workspace", "steps")
        }
        questions = [
            {
                "task": asked.task,
                "kind": asked.kind,
                "text": clip(asked.text, 6000, log=True),
                "choices": asked.choices,
            }
            for asked in stops[:3]
        ]
        told = {"questions": questions, "notices": notices, "next": advice}
        return shown | self._results(task["id"], self._told) | told

    def _results(self, task: int, told: set[int]) -> dict[str, Any]:
        """Each run's handoff is relayed once; with its report, where that is meant for the person."""
        board, results, reports = self._board, [], []
        workflow = resolve_task(board, task).workflow
        for part, runs in get_timeline(board, task):
            for run in [run for run in runs[-1:] if run.outcome and run.id not in told]:
                told.add(run.id)
                facts = {
                    name: getattr(run, name) for name in ("profile", "outcome", "summary", "denied")
                }
                facts["metadata"] = run.shown_metadata
                results.append(
                    {"task": part.id, "step": part.step, **facts, "cost_usd": run.cost_usd}
                )
                wanted = not (workflow and part.step) or workflow.step(part.step).show
                reports.append(get_report(board, run.id) if wanted else "")
        room = shares(list(map(size, reports)), replies.BUDGET // 2)
        for result, report, share in zip(results, reports, room, strict=True):
            result["report"] = clip(
                report, share, f'show with id {result["task"]} and part "report" has it all'
            )
        workspace = Workspace(board, task)
        changes = workspace.summary() if results and workspace.record.repo else ""
        return {"results": results, "changes": clip(changes, 3000)}


def _flags(option: str, value: Any) -> Iterator[str]:
    flag = f"--{option.replace('_', '-')}"
    if value is True:
        yield flag
    elif value:
        yield from (f"{flag}={item}" for item in (value if isinstance(value, tuple) else [value]))
