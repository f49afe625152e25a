"""What dispatchers and workers log about themselves."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tasuki.host import logs


def test_the_log_follows_a_run_and_holds_neither_its_command_nor_its_output(tasuki, board):
    tasuki.add("t", "--run", "echo private-words", "--check", "echo private-words")
    tasuki.dispatch_until_idle()

    log = board.folder.activity_log.read_text()
    for line in ("Run 1 of #1 was launched", "(shell task)", "(check)", "completed"):
        assert line in log
    assert "private-words" not in log


def test_verbose_shows_the_dispatchers_steps_and_logs_each_git_command(tasuki, board):
    tasuki.repo()
    tasuki.add("quiet", "--repo", ".", "--run", "true")
    assert tasuki("dispatch", "--until-idle").stderr == ""
    assert "Running `git" not in board.folder.activity_log.read_text()

    tasuki.add("verbose", "--repo", ".", "--run", "true")
    assert "Run 2 of #2 was launched" in tasuki("dispatch", "--until-idle", "-v").stderr
    assert "Running `git" in board.folder.activity_log.read_text()


def test_a_full_log_is_moved_aside_once_however_many_find_it_full(tmp_path):
    log = tmp_path / "tasuki.log"
    log.write_bytes(b"x" * logs.LARGEST_FILE)

    def append(_):
        logs.rotate(log)
        with log.open("a") as file:
            file.write("line\n")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(append, range(8)))

    assert log.read_text() == "line\n" * 8
    assert (tmp_path / "tasuki.log.1").stat().st_size == logs.LARGEST_FILE


@pytest.mark.smoke
def test_a_plain_command_can_leave_a_warning_for_doctor(tasuki, board):
    logs.warn_in(board.folder, "tasuki.workspaces.sync", "100% of the \x1b[31mpush failed")

    assert "100% of the push failed" in tasuki("doctor").stdout
