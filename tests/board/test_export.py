"""A board that is exported and imported again is unchanged."""

import json
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.boards import own_hosts

import tasuki as package
from tasuki.board import Board, backup
from tasuki.board.attachments import add_attachment
from tasuki.board.comments import add_comment
from tasuki.board.memory import add_note
from tasuki.board.questions import answer_question
from tasuki.board.read.serializers import list_events, list_tasks
from tasuki.board.read.stats import get_stats
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.archive import archive_task
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.dependencies import add_dependencies
from tasuki.board.tasks.new_task import NewTask, with_reviewer
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending, Entry, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.host.folders import BoardFolder
from tasuki.schedules.transactions import add_schedule
from tasuki.store.listings import Filter

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=12)
OUTCOMES = [
    Outcome.COMPLETED,
    Outcome.BLOCKED,
    Outcome.CRASHED,
    Outcome.FAILED,
    Outcome.UNREPORTED,
    None,
]
ACTS = st.lists(
    st.tuples(st.integers(0, 11), st.integers(1, 6), TEXT, st.binary(max_size=8), st.floats(0, 3)),
    max_size=30,
)


def act(board, kind, task, text, data, cost):
    def work():
        if run := claim_next(board, new_token(), 9, own_hosts(board)):
            record_progress(
                board, run.id, Progress([Entry(Speaker.AGENT, text)], text, usage=Usage(task, cost))
            )
            if outcome := OUTCOMES[task - 1]:
                finish_run(board, run.id, Ending(outcome, text, {text: [cost, None]}, text))

    agent = Profile("writer", runner="claude", instructions=text, env=("NAME",))
    [
        lambda: add_task(
            board, NewTask(text, text, TaskConfig(command="true"), tenant=text, key=text)
        ),
        lambda: add_task(board, NewTask(text, profile=agent, priority=task)),
        lambda: add_task(board, with_reviewer(NewTask(text, profile=agent), None)),
        work,
        work,
        work,
        lambda: add_dependencies(board, task, 1 + len(data)),
        lambda: (add_comment(board, task, text), add_attachment(board, task, text, data)),
        lambda: answer_question(board, task, "retry" if data else text),
        lambda: (cancel_task(board, task), archive_task(board, task)),
        lambda: add_note(board, "writer", text, text),
        lambda: add_schedule(board, text, "@yearly", "Asia/Tokyo", {"order": text}, []),
    ][kind]()


def test_export_then_import_is_the_identity(database, tmp_path):
    names = count()

    @settings(
        max_examples=8 if database else 40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(ACTS)
    def check(acts):
        with tempfile.TemporaryDirectory(dir=tmp_path) as home:
            first, second = (
                Board(BoardFolder(Path(home), f"b{next(names)}", database)) for _ in range(2)
            )
            with first, second:
                for each in acts:
                    with suppress(package.TasukiError):
                        act(first, *each)
                written = [json.dumps(record) for record in backup.export(first)]
                backup.restore(second, enumerate(map(json.loads, written), 1), dry_run=False)
                assert [json.dumps(record) for record in backup.export(second)] == written
                assert get_stats(second) == get_stats(first) and list_events(
                    second, None
                ) == list_events(first, None)
                assert list_tasks(second, Filter(), 1)[1] == list_tasks(first, Filter(), 1)[1]
                assert add_task(second, NewTask("next")) == add_task(first, NewTask("next"))

    check()
