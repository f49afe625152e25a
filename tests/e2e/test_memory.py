"""What a profile keeps from task to task."""

import pytest

from tasuki.board.memory import _insert, add_note
from tasuki.board.transaction import writes
from tasuki.domain.errors import OverLimit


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
    for stranger in (
        ["--to", "clerk", "--tenant", "globex"],
        ["--to", "clerk"],
        ["--to", "other", "--tenant", "acme"],
    ):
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
    told = [
        tasuki("context", tasuki.add("t", "--to", "clerk", "--workspace", f"dir:{name}")).stdout
        for name in "ab"
    ]
    assert ["result in a" in text for text in told] == [True, False]


def test_a_run_cannot_touch_another_tenants_note_and_keeps_no_secret(tasuki):
    tasuki.env["SHOP_TOKEN"] = "hunter2hunter2"
    tasuki.role(
        "clerk",
        'tasuki remember "It is $SHOP_TOKEN"; tasuki remember stolen --replaces 1',
        env="[SHOP_TOKEN]",
    )
    tasuki("memory", "clerk", "--tenant", "acme", "--add", "Theirs.")
    assert (
        "no note 1"
        in tasuki.json("wait", tasuki.add("t", "--to", "clerk"), status=1)["question"]["text"]
    )
    assert [note["text"] for note in tasuki.json("memory", "clerk")] == [
        "It is [secret]",
        "Theirs.",
    ]


@writes
def store_note(tx, text):
    """Store a note of the planner's without comparing it with all the others."""
    _insert(tx, "planner", "", text.strip(), None, "", shared=True)


def test_a_full_memory_keeps_to_its_share_of_the_briefing_and_leads_with_what_bears_on_the_task(
    tasuki, board, clock
):
    add_note(board, "planner", "", "請求書は25日に締める")
    clock(40 * 86400)
    for number in range(998):
        store_note(board, f"{number} " + "filler " * 200)
    add_note(board, "planner", "", "998 " + "filler " * 200)
    with pytest.raises(OverLimit, match=r"limits\.notes"):
        add_note(board, "planner", "", "One too many")

    briefing = tasuki("context", tasuki.add("請求書を送る", "--to", "planner")).stdout

    notes = briefing.partition("## Your notes from earlier tasks\n\n")[2].partition("\n## ")[0]
    assert "25日に締める" in notes.splitlines()[0]
    assert "998 filler" in notes
    assert "The recall tool searches" in notes
    assert len(notes.encode()) < 9000


def test_a_note_stays_in_its_repository_until_a_person_shares_it(tasuki):
    script = (
        'cp $TASUKI_BRIEFING ~/told; tasuki recall >> ~/told; tasuki remember "$(head -1 ~/told)"'
    )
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
    assert (
        "merger" not in tasuki("context", tasuki.add("t", "--to", "clerk", "--repo", second)).stdout
    )
