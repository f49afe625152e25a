"""Tells an agent what its profile remembers from other tasks."""

from tasuki.agent_tools.briefing.sections import Section
from tasuki.board import Board
from tasuki.board.memory import notes_for, recent_work
from tasuki.board.read.briefing_data import BriefingData
from tasuki.domain.memory import search
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line, size
from tasuki.domain.times import day

_BRIEFING_TO_NOTES_RATIO = 6  # The notes get at most a sixth of the briefing.
_BODY_LENGTH_IN_QUERY = 1000
_TITLE_LENGTH = 80
_SUMMARY_LENGTH = 300


def memory_sections(board: Board, task: Task, data: BriefingData) -> list[Section]:
    notes = _describe_notes(board, task, data)
    return [
        Section("Your notes from earlier tasks", notes, "the recall tool has them all"),
        Section("Your latest handoffs on other tasks", _describe_recent_work(board, task)),
    ]


def _describe_notes(board: Board, task: Task, data: BriefingData) -> str:
    """List the notes that bear on the task, and then the latest. Each is whole or left out."""
    notes = notes_for(board, task.id)
    body = (data.goal + data.body)[:_BODY_LENGTH_IN_QUERY]
    relevant = search(notes, f"{data.owner.title} {body}")

    lines = []
    room = board.limits.briefing // _BRIEFING_TO_NOTES_RATIO
    for note in dict.fromkeys([*relevant, *notes]):
        line = f"- [{note.id}, {day(note.written_at)}] {note.text}"
        needed = size(line) + len("\n")
        if needed <= room:
            lines.append(line)
            room -= needed

    left_out = len(notes) - len(lines)
    if left_out:
        lines.append(f"The recall tool searches {left_out:,} more.")
    return "\n".join(lines)


def _describe_recent_work(board: Board, task: Task) -> str:
    lines = []
    for other, run in recent_work(board, task.id):
        title = one_line(other.title, _TITLE_LENGTH)
        summary = one_line(run.summary, _SUMMARY_LENGTH)
        lines.append(f"- #{other.id}, {day(run.started_at)}, {title}: {summary}")
    return "\n".join(lines)
