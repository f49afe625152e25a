"""After a rewind, no real agent shows its model the abandoned work."""

import json

import pytest
from support.machine import EVERY_AGENT
from support.rewinding import send_back
from support.scripted_model import batch, board, writing

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("agent", EVERY_AGENT)
def test_the_model_is_not_shown_the_abandoned_round(tasuki, model, agent):
    model.serve(agent)
    tasuki.profile("coder", runner=agent)
    tasuki.repo()
    task = tasuki.add("t", "--to", "coder", "--repo", ".")
    folder = tasuki.workspace(task)
    requests = model.asked.setdefault("coder", [])

    def round_of(note, *moves):
        """Send the work back, and return all that the model was then sent."""
        earlier = len(requests)
        model.scripts["coder"] = list(moves)
        send_back(tasuki, task, note)
        return json.dumps([asked.body for asked in requests[earlier:]])

    model.script("coder", writing(folder / "kept", "x"), board("complete", summary="Kept-summary"))
    tasuki("wait", task)
    second = round_of(
        "Zebra-note",
        batch(
            writing(folder / "Zebra-file", "Zebra-text"),
            board("comment", text="Zebra-comment"),
            board("remember", text="Zebra-memory"),
        ),
        board("complete", summary="Zebra-summary", report="Zebra-report"),
    )
    [first_run, second_run] = tasuki.show(task)["runs"]
    assert second_run["conversation"] == first_run["conversation"]
    assert "Zebra-text" in second
    assert [comment["body"] for comment in tasuki.show(task)["comments"]] == ["Zebra-comment"]

    undo = tasuki.json("rewind", task, "--to", first_run["id"])["undo"]
    third = round_of(
        "Otter-note",
        batch(board("show"), board("show", part="log"), board("show", part="comments")),
        board("complete", summary="Otter-summary"),
    )

    assert "Zebra" not in third
    assert "Kept-summary" in third
    assert "Otter-note" in third
    assert "waiting_reason" in third  # This is in the reply of `show`.
    assert not (folder / "Zebra-file").exists()

    if agent == "claude":  # Tasuki alone chooses the conversation, so one agent shows this.
        tasuki("rewind", task, "--to", undo)
        fourth = round_of("Go on.", board("complete", summary="Done."))
        assert "Zebra-text" in fourth
        assert "Otter" not in fourth
