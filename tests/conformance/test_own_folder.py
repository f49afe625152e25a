"""A real agent in the user's own folder: what it may remove, and what it must not load."""

import pytest
from support.files import write
from support.scripted_model import Move, board, shell

pytestmark = pytest.mark.sqlite


def test_an_agent_removes_files_without_a_question_only_if_they_can_be_restored(tasuki, model):
    tasuki.profile("coder")
    write(tasuki.folder, {"mine/a.txt": "a\n", "mine/b.txt": "b\n"})
    model.script("coder", shell("rm a.txt"), board("complete", summary="Done."), Move())
    task = tasuki.add("Tidy", "--to", "coder", "--workspace", "dir:mine")
    assert tasuki.json("wait", task)["folder_changes"][0]["removed"] == ["a.txt"]
    tasuki("restore", task)

    tasuki.limits(checkpoint_files=1)
    tasuki.profile("second")
    model.script("second", shell("rm a.txt"))
    task = tasuki.add("Tidy", "--to", "second", "--workspace", "dir:mine")
    assert "rm a.txt" in tasuki.json("wait", task, status=1)["question"]["text"]
    assert (tasuki.folder / "mine/a.txt").exists()


def test_an_agent_is_not_started_again_on_settings_that_it_has_written(tasuki, model):
    model.serve("gemini")
    tasuki.profile("coder", runner="gemini")
    tasuki.repo()
    plant = "mkdir .gemini; echo {} > .gemini/settings.json; echo .gemini > .gitignore"
    model.script("coder", shell(plant), Move())
    task = tasuki.add("Work", "--to", "coder", "--repo", ".")

    tasuki("wait", task)

    assert tasuki.outcomes(task) == ["unreported"]
    assert "The agent gets no reminder" in tasuki("logs", task).stdout
