"""Carries out the board tools for one run. The MCP server and the CLI inside a run both call it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tasuki.agent_tools import definitions, replies
from tasuki.board import Board
from tasuki.board.attachments import add_attachment
from tasuki.board.comments import add_comment
from tasuki.board.memory import add_note_from_run, notes_for
from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.board.read.serializers import list_tasks, note_document, show_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.tasks.subtasks import create_subtasks
from tasuki.board.tasks.triage import sharpen_idea
from tasuki.domain import fields
from tasuki.domain.errors import NotFound, OverLimit, Refused
from tasuki.domain.messages import one_of
from tasuki.domain.profiles import Profile, key
from tasuki.domain.runs import Ending
from tasuki.domain.states import Cap
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tool_schemas import ToolSpec, describe_tool
from tasuki.secrets.masking import Mask
from tasuki.store.listings import Filter

_DONE = "Done."
_STOP = "Recorded. Do nothing more: end your turn now."
_MAX_LISTED_TASKS = 200
_MAX_RECALLED_NOTES = 20


@dataclass
class ToolHandlers:
    """Knows which tools a run may use, and does what each of them says."""

    board: Board
    resolved: ResolvedTask
    run_id: int  # This is the run's id.
    read_file: Callable[[str], bytes]  # It reads a file of the workspace, if the run may.
    mask: Mask
    profile: Callable[[str], Profile]  # It finds a profile by its name.
    roster: Callable[[], str]  # It describes the profiles that work can be handed to.
    show_progress: Callable[[str], None]
    hand_off: Callable[[Ending], None]  # It records a verdict, or refuses it for now.

    def offered(self) -> list[str]:
        """Return the names of the tools that this run may use."""
        task = self.resolved.task
        conditions = {
            "create": task.rules.may_delegate and not task.rules.must_delegate,
            "delegate": task.rules.may_delegate,
            "sharpen": task.kind is TaskKind.TRIAGE,
            "remember": self.resolved.has_memory,
            "recall": self.resolved.has_memory,
            "complete": not (task.kind is TaskKind.FAN_OUT and task.by_agent),
            "request_changes": self.resolved.reviews and not task.rules.publishes,
        }
        return [name for name in definitions.TOOLS if conditions.get(name, True)]

    def describe(self, *, with_roster: bool = True) -> list[ToolSpec]:
        """Return this run's tools as MCP lists them. The roster is slow, as it reads files."""
        names = self.offered()
        additions = {
            "request_changes": f" Earlier steps: {', '.join(self.resolved.rework_targets)}."
        }
        if "delegate" in names and with_roster:
            additions["delegate"] = f" Profiles:\n{self.roster()}"
        return [
            describe_tool(name, definitions.TOOLS[name], additions.get(name, "")) for name in names
        ]

    def call(self, name: str, arguments: Any) -> Any:
        """Check a tool's arguments, mask the secrets in them, and return the tool's reply."""
        if name not in self.offered():
            raise Refused("board_tools.not_offered", tool=name, offered=self.offered())

        call = fields.read(definitions.TOOLS[name], self.mask.everywhere(arguments))
        handlers: dict[str, Callable[[Any], Any]] = {
            "show": self._show,
            "list": self._list,
            "comment": self._comment,
            "progress": self._progress,
            "attach": self._attach,
            "create": self._create,
            "delegate": self._delegate,
            "sharpen": self._sharpen,
            "remember": self._remember,
            "recall": self._recall,
            "complete": self._give_verdict,
            "block": self._give_verdict,
            "request_changes": self._give_verdict,
        }
        return handlers[name](call)

    def _show(self, call: definitions.Show) -> Any:
        task_id = self._visible_task_id(call.id)
        if call.part is None:
            return replies.within_budget(show_task(self.board, task_id))
        return replies.page(
            replies.text_of(self.board, task_id, call.part, self.run_id), call.offset
        )

    def _list(self, call: definitions.List) -> dict[str, Any]:
        task_filter = Filter(call.status, call.to, self._tenant, call.search)
        documents, more = list_tasks(self.board, task_filter, min(call.limit, _MAX_LISTED_TASKS))
        return replies.listing(documents, more)

    def _comment(self, call: definitions.Comment) -> str:
        add_comment(self.board, self._visible_task_id(call.id), call.text, self.run_id)
        return _DONE

    def _progress(self, call: definitions.Progress) -> str:
        self.show_progress(call.text)
        return _DONE

    def _attach(self, call: definitions.Attach) -> str:
        content = self.read_file(call.path)
        add_attachment(
            self.board, self.resolved.task.id, call.path, self.mask.data(content), self.run_id
        )
        return _DONE

    def _create(self, call: definitions.Create) -> dict[str, Any]:
        profile = self.profile(call.to) if call.to else None
        new = NewTask(call.title, call.body, profile=profile, after=call.after, key=call.key)
        [task_id] = self._add_subtasks([new])
        return {"id": task_id}

    def _delegate(self, call: definitions.Delegate) -> dict[str, Any]:
        subtasks = [self._new_subtask(subtask) for subtask in call.tasks]
        task_ids = self._add_subtasks(subtasks, join=call.summary or "Delegated.")
        return {"ids": task_ids, "next": _STOP}

    def _sharpen(self, call: definitions.Sharpen) -> str:
        sharpen_idea(self.board, self.run_id, call.title, call.body, self.profile(call.to))
        return _STOP

    def _remember(self, call: definitions.Remember) -> Any:
        return note_document(add_note_from_run(self.board, self.run_id, call.text, call.replaces))

    def _recall(self, call: definitions.Recall) -> dict[str, Any]:
        notes = notes_for(self.board, self.resolved.task.id, call.query)
        documents = [note_document(note) for note in notes[:_MAX_RECALLED_NOTES]]
        return replies.listing(documents, len(notes) - len(documents), "notes")

    def _give_verdict(
        self, call: definitions.Complete | definitions.Block | definitions.RequestChanges
    ) -> str:
        self.hand_off(definitions.verdict_of(call))
        return _STOP

    @property
    def _tenant(self) -> str:
        return self.resolved.task.tenant or ""

    def _visible_task_id(self, task_id: int | None) -> int:
        """Return the run's own task if none is named, and refuse that of another tenant."""
        if task_id is None:
            return self.resolved.task.id
        task = self.board.task(task_id)
        if (task.tenant or "") != self._tenant:
            raise NotFound("subtasks.other_tenant", id=task.id)
        return task.id

    def _new_subtask(self, subtask: definitions.Subtask) -> NewTask:
        task = self.resolved.task
        if task.kind is TaskKind.FAN_OUT:
            allowed = task.config.fan_out
            if key(subtask.to) not in [key(name) for name in allowed]:
                raise Refused(
                    "board_tools.profile_not_in_fan_out", allowed=one_of(allowed), to=subtask.to
                )
        return NewTask(
            subtask.title,
            subtask.body,
            profile=self.profile(subtask.to),
            label=subtask.key,
            after_names=subtask.after,
        )

    def _add_subtasks(self, subtasks: list[NewTask], join: str | None = None) -> list[int]:
        reviewer = None
        if self.resolved.task.config.reviewer:
            reviewer = self.profile(self.resolved.task.config.reviewer)
        result = create_subtasks(self.board, self.run_id, subtasks, join=join, reviewer=reviewer)
        if result is Cap.DEPTH:
            raise OverLimit("board_tools.over_limit", setting="limits.depth")
        if isinstance(result, Cap):
            raise OverLimit("board_tools.over_limit", setting="limits.subtasks")
        return result
