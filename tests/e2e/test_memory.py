"""What a profile keeps from task to task."""

import pytest

from tasuki.board.memory import add_note, add_note_from_run, find_notes, notes_for
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import NotFound, OverLimit, Refused
from tasuki.domain.memory import Note, search
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord

NOTES = [
    "請求書の締め日は毎月25日。",
    "本番サーバへのデプロイは金曜日を避ける。",
    "The staging database is reset on Mondays.",
    "経理の担当は別の部署。ＰＤＦで送る。",
    "猫の写真は 100% 不要",
    "りんごは青森から仕入れる",
    "Deploy policy: the C++ library, from the Café. ねこが好き",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("請求の締め切りはいつ？", [0]),
        ("締め日", [0, 1]),
        ("サーバー", [1]),
        ("ﾃﾞﾌﾟﾛｲ", [1]),
        ("リンゴ", [5]),
        ("りんご", [5]),
        ("猫", [4]),
        ("pdf", [3]),
        ("what are the databases", [2]),
        *((query, [6]) for query in ("policies", "libraries", "deployment", "cafe", "C++", "ねこの話")),
        ("base", []),
        ("%", []),
        ("旅行", []),
    ],
)
def test_search(query, found):
    notes = [Note(index, "p", "", text, None, 0) for index, text in enumerate(NOTES)]
    assert [note.id for note in search(notes, query)] == found


def test_a_profile_is_briefed_with_its_own_notes_and_handoffs_for_each_tenant(tasuki):
    script = 'cp $TASUKI_BRIEFING ~/told; tasuki recall 締め日 >> ~/told; tasuki remember "$(head -1 ~/told) 締め日"'
    tasuki.role("clerk", f"{script}; echo handed off $TASUKI_TASK")
    tasuki.role("other", "cp $TASUKI_BRIEFING ~/told")

    def told(title, *options):
        tasuki("wait", tasuki.add(title, *options))
        return (tasuki.folder / "home/told").read_text()

    told("acme-first", "--to", "clerk", "--tenant", "acme")
    again = told("second", "--to", "clerk", "--tenant", "acme")
    assert again.count("acme-first 締め日") == 2
    assert "handed off 1" in again
    for stranger in (["--to", "clerk", "--tenant", "globex"], ["--to", "clerk"], ["--to", "other", "--tenant", "acme"]):
        seen = told("third", *stranger)
        assert "acme-first" not in seen
        assert "handed off 1" not in seen

    notes = tasuki.json("memory", "clerk", "--tenant", "acme")
    assert [note["task"] for note in notes] == [2, 1]
    tasuki("memory", "clerk", "--edit", notes[0]["id"], "締め日は20日")
    tasuki("memory", "clerk", "--delete", notes[1]["id"])
    corrected = told("fourth", "--to", "clerk", "--tenant", "acme")
    assert "締め日は20日" in corrected
    assert "acme-first 締め日" not in corrected
    assert "no note" in tasuki.refused("memory", "other", "--delete", notes[0]["id"])
    assert "Did you mean 'clerk'" in tasuki.refused("memory", "clark")


def test_one_folders_handoffs_stay_out_of_anothers_briefing(tasuki):
    tasuki.role("clerk", "echo result in ${PWD##*/}")
    tasuki("wait", tasuki.add("t", "--to", "clerk", "--workspace", "dir:a"))
    told = [tasuki("context", tasuki.add("t", "--to", "clerk", "--workspace", f"dir:{name}")).stdout for name in "ab"]
    assert ["result in a" in text for text in told] == [True, False]


def test_a_run_cannot_touch_another_tenants_note_and_keeps_no_secret(tasuki):
    tasuki.env["SHOP_TOKEN"] = "hunter2hunter2"
    tasuki.role("clerk", 'tasuki remember "It is $SHOP_TOKEN"; tasuki remember stolen --replaces 1', env="[SHOP_TOKEN]")
    tasuki("memory", "clerk", "--tenant", "acme", "--add", "Theirs.")
    assert "no note 1" in tasuki.json("wait", tasuki.add("t", "--to", "clerk"), status=1)["question"]["text"]
    assert [note["text"] for note in tasuki.json("memory", "clerk")] == ["It is [secret]", "Theirs."]


def test_a_full_memory_keeps_to_its_share_of_the_briefing_and_leads_with_what_bears_on_the_task(tasuki, board, clock):
    add_note(board, "planner", "", "請求書は25日に締める")
    clock(40 * 86400)
    for number in range(999):
        add_note(board, "planner", "", f"{number} " + "filler " * 200)
    with pytest.raises(OverLimit, match=r"limits\.notes"):
        add_note(board, "planner", "", "One too many")

    briefing = tasuki("context", tasuki.add("請求書を送る", "--to", "planner")).stdout

    notes = briefing.partition("## Your notes from earlier tasks\n\n")[2].partition("\n## ")[0]
    assert "25日に締める" in notes.splitlines()[0]
    assert "998 filler" in notes
    assert "The recall tool searches" in notes
    assert len(notes.encode()) < 9000


def test_a_note_stays_in_its_repository_until_a_person_shares_it(tasuki):
    script = 'cp $TASUKI_BRIEFING ~/told; tasuki recall >> ~/told; tasuki remember "$(head -1 ~/told)"'
    tasuki.role("clerk", script, access="read-only")
    first, second = tasuki.repo(name="first"), tasuki.repo(name="second")

    def told(title, *options):
        tasuki("wait", tasuki.add(title, "--to", "clerk", *options))
        return (tasuki.folder / "home/told").read_text()

    told("merger", "--repo", first)
    assert "merger" not in told("other", "--repo", second)
    assert "merger" not in told("scratch")
    assert told("again", "--repo", first).count("# Task #1: merger") == 2
    assert [note["id"] for note in tasuki.json("memory", "clerk", "--repo", first)] == [4, 1]

    [note] = tasuki.json("memory", "clerk", "--share", 1)
    assert (note["repo"], note["shared"]) == (str(first), True)
    assert told("other", "--repo", second).count("# Task #1: merger") == 2
    tasuki("memory", "clerk", "--unshare", 1)
    tasuki("memory", "clerk", "--edit", 1, "A corrected merger.")
    assert "merger" not in tasuki("context", tasuki.add("t", "--to", "clerk", "--repo", second)).stdout


def run_in(board, repo, **config):
    workspace = WorkspaceRecord(WorkspaceKind.DIR, path=repo)
    task = add_task(
        board, NewTask("t", "", TaskConfig(**config), Profile("clerk", runner="claude"), workspace=workspace)
    )
    return claim_task(board, "clerk", task)


def test_a_run_can_change_neither_a_shared_note_nor_one_of_another_repository(board):
    theirs = add_note_from_run(board, run_in(board, "/first").id, "Private.")
    shared = add_note(board, "clerk", None, "For all.")
    run = run_in(board, "/second")

    with pytest.raises(NotFound):
        add_note_from_run(board, run.id, "Taken.", theirs.id)
    with pytest.raises(Refused, match="only a person"):
        add_note_from_run(board, run.id, "A fact of the second.", shared.id)
    own = add_note_from_run(board, run.id, "Private.")

    assert notes_for(board, run.task) == [own, shared]
    assert find_notes(board, "clerk", None) == [own, shared, theirs]


def test_a_schedule_with_a_new_folder_each_day_keeps_its_notes(board):
    monday = run_in(board, "/reports/monday", series="1/")
    note = add_note_from_run(board, monday.id, "Be brief.")
    finish_run(board, monday.id, Ending(Outcome.COMPLETED, "Done."))
    assert notes_for(board, run_in(board, "/reports/tuesday", series="1/").task) == [note]
    assert notes_for(board, run_in(board, "/reports/other", series="2/").task) == []
