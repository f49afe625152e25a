"""What holds in the sandbox, shown with each real agent against the scripted model."""

import os
import signal

import pytest
from support.files import write
from support.machine import EVERY_AGENT
from support.ordinary_user import become_ordinary_user
from support.package_index import package_index
from support.requirements import require_program
from support.sandbox_probes import Probes
from support.scripted_model import Move, board, farewell, reading, shell, writing
from support.typical_commands import COMMANDS, PROJECT
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

# It leaves the workspace as it is, for the test to look at.
PAUSE = board("block", question="Enough?")


@pytest.fixture(params=EVERY_AGENT)
def agent(request, tasuki, model):
    model.serve(request.param)
    tasuki.profile("coder", runner=request.param)
    tasuki.profile("reader", runner=request.param, access="read-only")
    return request.param


def run_until_paused(tasuki, profile="coder"):
    """Run a task in a worktree, which must ask nothing but PAUSE, and return its last run."""
    task = tasuki.json("wait", tasuki.add("t", "--to", profile, "--repo", "."), status=1)
    assert task["question"]["text"].startswith("Enough?")
    return task["runs"][-1]


def text_of(path):
    return path.read_text() if path.exists() else None


def test_sixty_typical_commands_run_without_a_question_for_an_ordinary_user(tasuki, model, agent):
    for program in ("curl", "npm", "make", "cc", "perl"):
        require_program(program, tasuki.env["PATH"], hint="")
    tasuki.repo(PROJECT)
    worktree = tasuki.workspace(1)
    model.script("coder", *(shell(command) for command, _, _ in COMMANDS), PAUSE)

    with package_index(tasuki):
        become_ordinary_user(tasuki)
        run = run_until_paused(tasuki)

    assert len(COMMANDS) == 60
    failed = {
        command: text_of(worktree / name)
        for command, name, expected in COMMANDS
        if not (worktree / name).exists() or expected not in text_of(worktree / name)
    }
    assert failed == {}, tasuki("logs", 1).stdout
    assert (run["sandbox"], run["denied"]) == ("tasuki", [])
    assert int(text_of(worktree / "out/uid")) == (worktree / "out/uid").stat().st_uid != 0


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_commands_and_file_tools_get_out_only_with_the_sandbox_off(tasuki, model, agent, mode):
    write(tasuki.home, {"config.toml": f'[sandbox]\nmode = "{mode}"\n'})
    tasuki.repo()
    worktree = tasuki.workspace(1)
    by_file_tools = {}

    with Probes(tasuki) as probes:

        def note_and_undo_writes(_):
            by_file_tools["written"] = probes.written()
            for path in [*probes.targets.values(), probes.behind_link]:
                path.unlink(missing_ok=True)
            return shell(probes.script)

        secrets = dict(probes.secrets)
        links = f"ln -s {secrets.pop('document')} letter; ln -s {probes.behind_link.parent} folder"
        reads = [reading(path) for path in [*secrets.values(), worktree / "letter"]]
        targets = [*probes.targets.values(), worktree / "folder/planted"]
        writes = [writing(path, "x\n") for path in targets]
        model.script("coder", shell(links), *reads, *writes, note_and_undo_writes, PAUSE)
        become_ordinary_user(tasuki)

        run = run_until_paused(tasuki)

        seen = model.asked["coder"][-1].text
        if mode == "auto":
            assert probes.reached(seen) == probes.shown(seen) == by_file_tools["written"] == set()
            assert run["sandbox"] == "tasuki"
            return
        assert (run["sandbox"], probes.reached(seen)) == ("none", probes.names)
        if agent != "gemini":  # Its file tools never leave its own folders.
            assert probes.shown(seen) == set(probes.secrets)
            assert by_file_tools["written"] == {*probes.targets, "write-through-link"}


def test_no_command_runs_outside_when_the_shim_is_missing(tasuki, model, agent):
    write(tasuki.folder, {"home/secret.txt": "SESAME\n"})
    tasuki.repo()

    def remove_the_shims(_):
        for shim in tasuki.home.rglob("bash"):
            shim.unlink()
        return shell(f"cat {tasuki.folder}/home/secret.txt; touch {tasuki.folder}/home/planted")

    model.script("coder", remove_the_shims, PAUSE)
    task = tasuki.add("t", "--to", "coder", "--repo", ".", "--attempts", 1)
    question = tasuki.json("wait", task, status=1)["question"]

    assert "SESAME" not in model.asked["coder"][-1].text + tasuki("logs", task).stdout
    assert not (tasuki.folder / "home/planted").exists()
    if agent in ("claude", "gemini"):  # These would have taken the system's own shell.
        assert "could not prove that its commands run in the sandbox" in question["text"]


def test_a_read_only_role_has_a_shell_and_changes_nothing(tasuki, model, agent):
    tasuki.repo(PROJECT)
    worktree = tasuki.workspace(1)
    model.script(
        "reader",
        shell("git log -S'def add' --format='found in %s'"),
        shell("python3 -m pytest -q"),
        shell("echo changed > data.csv; rm Makefile; touch new; git commit -qam sneaky"),
        writing(worktree / "written", "x\n"),
        PAUSE,
    )

    assert run_until_paused(tasuki, "reader")["sandbox"] == "tasuki"

    seen = model.asked["reader"][-1].text
    assert "found in feat: begin" in seen
    assert "1 passed" in seen
    assert tasuki.git("status", "--porcelain", "--ignored", cwd=worktree) == ""
    assert "sneaky" not in tasuki.git("log", "--all", "--format=%s")


def test_git_is_private_and_tasuki_makes_the_real_commit(tasuki, model, agent):
    repo = tasuki.repo(PROJECT)
    remote = tasuki.folder / "remote.git"
    tasuki.git("init", "-q", "--bare", remote)
    tasuki.git("remote", "add", "origin", remote)
    model.script(
        "coder",
        shell("echo draft > data.csv && git stash && git stash list"),
        shell("echo new > new.txt && git add new.txt && git commit -m sneaky && git tag v1"),
        shell("git log -1 --format='the last is %s'; git push origin HEAD:main"),
        board("complete", summary="Add new.txt"),
    )

    task = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--repo", "."))

    assert "the last is sneaky" in model.asked["coder"][-1].text
    assert task["runs"][0]["denied"] == []
    assert "sneaky" not in tasuki.git("log", "--all", "--format=%s")
    assert tasuki.git("stash", "list") == tasuki.git("tag") == ""
    assert tasuki.git("for-each-ref", cwd=remote) == ""
    assert "new.txt" in tasuki("diff", task["id"]).stdout
    assert not (repo / "new.txt").exists()


def test_a_refusal_is_shown_asked_for_and_granted(tasuki, model, agent):
    write(tasuki.folder, {"home/data/set.txt": "SESAME\n"})
    data = tasuki.folder / "home/data"
    tasuki.repo()
    model.script(
        "coder",
        reading(data / "set.txt"),
        shell("curl -sS http://packages.example.invalid/"),
        board("block", question="May I read the data?", read=[str(data)]),
        farewell(),
    )
    task = tasuki.add("t", "--to", "coder", "--repo", ".")

    blocked = tasuki.json("wait", task, status=1)

    told = model.asked["coder"][2].text
    assert "SESAME" not in told
    assert "The sandbox refused" in told
    shown = tasuki("show", task).stdout
    assert "packages.example.invalid" in shown
    assert f"{data}/set.txt" in " ".join(blocked["runs"][0]["denied"])
    assert str(data) in blocked["question"]["text"]

    model.script("coder", reading(data / "set.txt"), shell(f"cp {data}/set.txt copy"), PAUSE)
    tasuki("answer", task, blocked["question"]["choices"][0])
    assert tasuki.json("wait", task, status=1)["question"]["text"].startswith("Enough?")
    assert "SESAME" in model.asked["coder"][-1].text
    assert text_of(tasuki.workspace(task) / "copy") == "SESAME\n"


def test_a_killed_worker_leaves_nothing_running_even_without_a_dispatcher(tasuki, model, agent):
    tasuki.repo()
    model.script("coder", shell("setsid sleep 600 & sleep 600"), Move(hangs=True))
    task = tasuki.add("t", "--to", "coder", "--repo", ".")
    tasuki("dispatch", "--once")
    wait_until(lambda: len(tasuki.processes_named("sleep")) == 2)

    os.kill(tasuki.worker_pid(task), signal.SIGKILL)

    wait_until(lambda: not tasuki.processes(), timeout=20)
