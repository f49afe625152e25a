"""The board tools at work, for one run. The MCP server and the CLI inside the run both end up here."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tasuki.agent_tools import definitions, replies
from tasuki.board import Board
from tasuki.board.attachments import add_attachment
from tasuki.board.comments import add_comment
from tasuki.board.memory import add_note_from_run, notes_for
from tasuki.board.read.briefing_data import unseen_comments
from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.board.read.serializers import list_tasks, note_document, show_task
from tasuki.board.runs.verdicts import record_verdict, record_verdict_if_informed
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.tasks.subtasks import create_subtasks
from tasuki.board.tasks.triage import sharpen_idea
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, NotFound, OverLimit, Refused
from tasuki.domain.profiles import Profile, key
from tasuki.domain.states import Cap
from tasuki.domain.text import clip, either, size
from tasuki.git.worktrees import inside
from tasuki.secrets.masking import Mask
from tasuki.store.listings import Filter

_STOP = "Recorded. Do nothing more: end your turn now."


@dataclass
class ToolHandlers:
    board: Board
    job: ResolvedTask
    run: int
    workspace: Path
    mask: Mask
    profile: Callable[[str], Profile]
    roster: Callable[[], str]  # the profiles that work can be handed to
    show_progress: Callable[[str], None]

    seen: int = 0  # the last comment that the run was shown

    def news(self) -> str:
        """Comments made during the run that it has not been shown, as many as fit a reply."""
        told: list[str] = []
        for note in unseen_comments(self.board, self.run, self.seen):
            if sum(map(size, told)) > replies.BUDGET // 2:
                break
            told.append(
                f"New comment from {clip(note.told, replies.BUDGET // 4, 'show has it all')}"
            )
            self.seen = note.id
        return "\n\n".join(told)

    def offered(self) -> list[str]:
        job, config = self.job, self.job.task.config
        hands_on = job.task.rules.may_delegate
        only_if = {
            "create": hands_on and not (config.fan_out or config.triage),
            "delegate": hands_on,
            "sharpen": bool(config.triage),
            "remember": job.remembers,
            "recall": job.remembers,
            "complete": not (config.fan_out and job.task.by_agent),
            "request_changes": job.reviews and not job.task.rules.publishes,
        }
        return [name for name in definitions.TOOLS if only_if.get(name, True)]

    def describe(self) -> list[dict[str, Any]]:
        more = {"request_changes": f" Earlier steps: {', '.join(self.job.rework_targets)}."}
        if "delegate" in self.offered():
            more["delegate"] = f" Profiles:\n{self.roster()}"
        return [
            definitions.described(name, definitions.TOOLS[name], more.get(name, ""))
            for name in self.offered()
        ]

    def call(self, name: str, arguments: Any) -> Any:
        if name not in self.offered():
            raise Refused(f"This run may not use {name}. It has: {', '.join(self.offered())}.")
        own = self.job.task.id
        match call := fields.read(definitions.TOOLS[name], self.mask.everywhere(arguments)):
            case definitions.Show(part=None):
                return replies.within_budget(show_task(self.board, self._visible(call.id)))
            case definitions.Show(part=definitions.Part() as part):
                return replies.page(
                    replies.text_of(self.board, self._visible(call.id), part, self.run), call.offset
                )
            case definitions.List():
                wanted = Filter(call.status, call.to, self._tenant, call.search)
                return replies.listing(*list_tasks(self.board, wanted, min(call.limit, 200)))
            case definitions.Remember():
                return note_document(
                    add_note_from_run(self.board, self.run, call.text, call.replaces)
                )
            case definitions.Recall():
                notes = notes_for(self.board, own, call.query)
                return replies.listing(
                    list(map(note_document, notes[:20])), len(notes[20:]), "notes"
                )
            case definitions.Comment():
                add_comment(self.board, self._visible(call.id), call.text, self.run)
            case definitions.Progress():
                self.show_progress(call.text)
            case definitions.Attach():
                content = read_attachment(self.board, inside(self.workspace, call.path))
                add_attachment(self.board, own, call.path, self.mask.data(content), self.run)
            case definitions.Create():
                profile = self.profile(call.to) if call.to else None
                draft = NewTask(
                    call.title, call.body, profile=profile, after=call.after, key=call.key
                )
                return {"id": self._create([draft])[0]}
            case definitions.Delegate():
                return {
                    "ids": self._create(
                        list(map(self._part, call.tasks)), call.summary or "Delegated."
                    ),
                    "next": _STOP,
                }
            case definitions.Sharpen():
                sharpen_idea(self.board, self.run, call.title, call.body, self.profile(call.to))
                return _STOP
            case definitions.Complete() if (
                self.job.task.by_agent
            ):  # a script could not act on a comment
                if not record_verdict_if_informed(
                    self.board, self.run, definitions.verdict(call), self.seen
                ):
                    raise Refused(
                        f"Not recorded yet. Take this into account, then call complete again.\n\n{self.news()}"
                    )
                return _STOP
            case _:
                record_verdict(self.board, self.run, definitions.verdict(call))
                return _STOP
        return "Done."

    @property
    def _tenant(self) -> str:
        return self.job.task.tenant or ""

    def _visible(self, task_id: int | None) -> int:
        task = self.job.task if task_id is None else self.board.task(task_id)
        if (task.tenant or "") != self._tenant:
            raise NotFound(f"#{task.id} belongs to another tenant.")
        return task.id

    def _part(self, subtask: definitions.Subtask) -> NewTask:
        config = self.job.task.config
        if config.fan_out and key(subtask.to) not in map(key, config.fan_out):
            raise Refused(
                f"This step hands its work to {either(config.fan_out)}, not to {subtask.to}."
            )
        return NewTask(
            subtask.title,
            subtask.body,
            profile=self.profile(subtask.to),
            label=subtask.key,
            after_names=subtask.after,
        )

    def _create(self, parts: list[NewTask], join: str | None = None) -> list[int]:
        reviewer = self.job.task.config.reviewer
        created = create_subtasks(
            self.board,
            self.run,
            parts,
            join=join,
            reviewer=self.profile(reviewer) if reviewer else None,
        )
        if isinstance(created, Cap):
            limit = "limits.depth" if created is Cap.DEPTH else "limits.subtasks"
            raise OverLimit(
                f"Nothing was created: that is past {limit}. The person will be asked. End your turn now."
            )
        return created


def read_attachment(board: Board, path: Path) -> bytes:
    if not path.is_file():
        raise Invalid(f"There is no file {path}.")
    board.limits.check("attachment", "attachment", path.stat().st_size)
    return path.read_bytes()
