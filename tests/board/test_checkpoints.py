"""A checkpoint copies only what has changed, survives a power cut, and expires."""

import os

import pytest
from support.files import write

from tasuki.domain.errors import NotFound
from tasuki.services.restore import restore
from tasuki.workspaces.own_folder import (
    checkpoint_expiry,
    checkpoint_store,
    checkpoints,
    folder_listing,
)
from tasuki.workspaces.workspace import Workspace

DAY = 24 * 3600


@pytest.fixture
def workspace(tasuki, board):
    """A checkout with one committed and two other files, in which the run 1 is live."""
    repo = tasuki.repo({"committed": "in git\n"})
    write(repo, {"a": "first\n", "b": "second\n"})
    task = tasuki.add("Work", "--workspace", "dir:.")
    tasuki.token = tasuki.json("claim", task, "--as", "me")["token"]
    return Workspace(board, task)


@pytest.fixture
def files_read(monkeypatch):
    """Collect the names of the files that are opened. New files count as settled."""
    names = []
    open_file = checkpoint_store.open_file

    def watched(path):
        names.append(path.name)
        return open_file(path)

    monkeypatch.setattr(checkpoint_store, "open_file", watched)
    monkeypatch.setattr(folder_listing, "_SETTLING_NANOSECONDS", 0)
    return names


def end_run(tasuki):
    tasuki("complete", "--summary", "Done.", "--token", tasuki.token)


def test_a_second_checkpoint_reads_only_what_has_changed(workspace, files_read):
    assert checkpoints.take(workspace, 1)
    write(workspace.path, {"b": "changed\n"})
    files_read.clear()
    assert checkpoints.take(workspace, 2)
    assert files_read == ["b"]


def test_a_folder_over_the_limit_is_refused_without_reading_a_file(workspace, files_read):
    with (workspace.path / "huge").open("wb") as file:
        file.truncate(workspace.board.limits.checkpoint + 1)
    assert not checkpoints.take(workspace, 1)
    assert files_read == []


def test_copies_are_on_disk_before_the_listing_that_names_them(workspace, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    checkpoints.take(workspace, 1)

    store = checkpoints.store_of(workspace)
    copies = [store.copy_of(content) for content in store.stored_contents()]
    before_listing = synced[: synced.index(store.latest.stat().st_ino)]
    assert [copy.stat().st_nlink for copy in copies] == [1, 1]
    assert {path.stat().st_ino for path in [*copies, copies[0].parent]} <= set(before_listing)
    assert synced[-1] == store.path.stat().st_ino


def test_the_first_checkpoint_of_a_run_stays_until_it_expires(tasuki, board, workspace, clock):
    checkpoints.take(workspace, 1)
    (workspace.path / "a").unlink()
    checkpoints.take(workspace, 1)
    end_run(tasuki)

    assert restore(board, workspace.task.id, dry_run=True).restored == ["a"]
    clock(29 * DAY)
    assert list(checkpoint_expiry.clean_up(board, [], dry_run=False)) == []
    clock(2 * DAY)
    [dropped] = checkpoint_expiry.clean_up(board, [], dry_run=False)
    assert (dropped.run, dropped.removed) == (1, ["a"])
    assert list(board.folder.checkpoints.iterdir()) == []
    with pytest.raises(NotFound):
        restore(board, workspace.task.id)


def test_a_damaged_copy_is_never_restored(tasuki, board, workspace):
    checkpoints.take(workspace, 1)
    write(workspace.path, {"a": "newer\n"})
    end_run(tasuki)
    store = checkpoints.store_of(workspace)
    for content in store.stored_contents():
        store.copy_of(content).write_text("damaged")

    assert restore(board, workspace.task.id, ["a"]).unavailable == ["a"]
    assert sorted(path.name for path in workspace.path.iterdir()) == [".git", "a", "b", "committed"]
    assert (workspace.path / "a").read_text() == "newer\n"
