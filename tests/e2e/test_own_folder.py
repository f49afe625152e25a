"""What a run removes from the user's own folder is reported, and can be restored."""

import os
import signal
import stat
import sys

import pytest
from support.files import write
from support.gateway import Gateway
from support.mcp_client import McpClient
from support.ordinary_user import become_ordinary_user
from support.paths import ROOT
from support.requirements import require_program
from support.waiting import wait_until

from tasuki import Board

ACP_AGENT = ROOT / "tests/support/acp_agent.py"


@pytest.fixture(autouse=True)
def bubblewrap():
    require_program("bwrap")


@pytest.fixture
def folder(tasuki):
    write(tasuki.folder, {"mine/notes.txt": "my notes\n", "mine/app.db": "my rows\n"})
    return tasuki.folder / "mine"


def add(tasuki, folder, script, *options):
    return tasuki.add(
        "Tidy", "--sandbox", "--workspace", f"dir:{folder}", "--run", script, *options
    )


def state_of(folder):
    """Return the mode and the content of everything but the top `.git`."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_relative_to(folder / ".git"):
            continue
        content = None
        if path.is_symlink():
            content = path.readlink()
        elif path.is_file():
            content = path.read_bytes()
        found[path] = (path.lstat().st_mode, content)
    return found


def test_all_that_a_run_removes_from_a_checkout_comes_back(tasuki):
    repo = tasuki.repo({"clean.py": "clean\n", "edited.py": "old\n", ".gitignore": "*.db\n"})
    write(repo, {"edited.py": "uncommitted\n", "app.db": "a secret row\n", "data/a/b.csv": "1\n"})
    write(repo, {"node_modules/x/index.js": "installed", "nested/work.txt": "nested work\n"})
    tasuki.git("init", "-q", cwd=repo / "nested")
    (repo / "empty").mkdir(mode=0o750)
    (repo / "link").symlink_to("data/a")
    (repo / os.fsdecode(b"caf\xe9\n.sh")).write_text("latin")
    (repo / "app.db").chmod(0o640)
    before = {path: it for path, it in state_of(repo).items() if "node_modules" not in path.parts}
    task = add(tasuki, repo, "rm -rf * 2>/dev/null; true")

    told = tasuki("wait", task).stderr

    removed = ["app.db", r"caf\xe9\x0a.sh", "clean.py", "data/", "edited.py", "empty/", "link"]
    removed.append("nested/work.txt")
    assert f"Removed from your folder: {', '.join(removed)}" in told
    assert f"tasuki restore {task}" in told
    assert tasuki.show(task)["runs"][0]["folder_changes"]["removed"] == removed
    assert f"tasuki restore {task}" in tasuki("show", task).stdout

    copies = list(tasuki.home.glob("boards/*/checkpoints/*/copies/*"))
    assert {stat.S_IMODE(copy.stat().st_mode) for copy in copies} == {0o600}
    assert {b"clean\n", b"installed"}.isdisjoint(copy.read_bytes() for copy in copies)

    assert tasuki.json("restore", task, "--dry-run")["restored"] == removed
    assert not (repo / "app.db").exists()
    assert tasuki.json("restore", task)["restored"] == removed
    assert state_of(repo) == before
    assert tasuki("restore", task).stdout.startswith("Nothing needs to be restored.")


def test_a_restore_keeps_what_is_newer_and_writes_through_no_link(tasuki, folder):
    write(tasuki.folder, {"mine/docs/a.txt": "a\n", "mine/again.txt": "1\n", "outside/a.txt": "x"})
    outside = tasuki.folder / "outside"
    script = f"""
        : > app.db; rm -r docs notes.txt again.txt
        ln -s {outside} docs; ln -s {outside}/a.txt notes.txt
    """
    task = add(tasuki, folder, script)
    [run] = tasuki.json("wait", task)["runs"]
    assert run["folder_changes"]["overwritten"] == ["app.db"]
    write(folder, {"again.txt": "written since\n"})

    result = tasuki.json("restore", task)

    assert (result["restored"], result["skipped"]) == (["docs/", "notes.txt"], ["again.txt"])
    assert (folder / "docs.before-restore").is_symlink()
    assert (folder / "docs/a.txt").read_text() == "a\n"
    assert [path.read_text() for path in outside.iterdir()] == ["x"]
    assert (folder / "app.db").read_text() == ""

    for bad_path in ("../outside/a.txt", "app", ""):
        assert "no removed or overwritten file" in tasuki.refused(
            "restore", task, "app.db", bad_path
        )
    tasuki.cwd = folder / "docs"
    tasuki("restore", task, "../app.db", folder / "again.txt")
    assert (folder / "app.db").read_text() == "my rows\n"
    assert (folder / "again.txt").read_text() == "1\n"
    assert (folder / "again.txt.before-restore").read_text() == "written since\n"


@pytest.mark.parametrize("ending", ["cancel", "dead worker"])
def test_a_run_that_is_cut_short_is_compared_too(tasuki, folder, ending):
    task = add(tasuki, folder, "rm notes.txt; sleep 600", "--attempts", "1")
    tasuki.start("dispatch")
    wait_until(lambda: not (folder / "notes.txt").exists())
    assert f"#{task} is running in {folder}" in tasuki.refused("restore", task)

    if ending == "cancel":
        tasuki("cancel", task)
    else:
        os.kill(tasuki.worker_pid(task), signal.SIGKILL)

    [run] = tasuki.json("wait", task, status=1)["runs"]
    assert run["folder_changes"]["removed"] == ["notes.txt"]
    tasuki("restore", task)
    assert (folder / "notes.txt").read_text() == "my notes\n"


@pytest.mark.trial
def test_what_a_check_removes_is_restored_through_every_door(tasuki, folder):
    task = add(tasuki, folder, "echo new > app.db", "--check", "rm notes.txt")
    tasuki("wait", task)
    gateway = Gateway(tasuki)
    mcp = McpClient(tasuki)
    [result] = mcp("wait", id=task)["results"]
    assert "Removed from your folder: notes.txt" in result["folder"]
    page = gateway("GET", f"/tasks/{task}", Accept_Language="ja").data.decode()
    assert "フォルダーから削除されました：notes.txt" in page
    assert f"/api/tasks/{task}/restore" in page

    assert mcp("restore", id=task, dry_run=True)["restored"] == ["notes.txt"]
    assert gateway("POST", f"/api/tasks/{task}/restore", {"run": 99}).status == 404
    assert gateway("POST", f"/api/tasks/{task}/restore", {}).json["restored"] == ["notes.txt"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TASUKI_DATABASE_URL", tasuki.env.get("TASUKI_DATABASE_URL", ""))
        with Board(home=tasuki.home) as board:
            assert board.restore(task, "app.db")["kept"] == {"app.db": "app.db.before-restore"}
    assert (folder / "app.db").read_text() == "my rows\n"

    assert "notes.txt" in tasuki("gc", "--discard", task).stdout
    assert not list(tasuki.home.glob("boards/*/checkpoints/*"))
    assert "no longer has the checkpoint" in tasuki.refused("restore", task)


def test_a_folder_that_is_too_large_gets_no_checkpoint(tasuki, folder):
    tasuki.limits(checkpoint_files=1)
    task = add(tasuki, folder, "rm notes.txt")
    tasuki("wait", task)
    assert "keeps no checkpoint of this folder" in tasuki("logs", task).stdout
    assert not list(tasuki.home.glob("boards/*/checkpoints/*/copies/*"))
    assert "no checkpoint" in tasuki.refused("restore", task)


def test_older_checkpoints_make_room_but_not_silently(tasuki, folder):
    tasuki.limits(checkpoint=100)
    write(folder, {"app.db": "0" * 60})
    first = add(tasuki, folder, "rm notes.txt; printf %060d 1 > app.db")
    second = add(tasuki, folder, "printf %060d 2 > app.db", "--after", first)
    third = add(tasuki, folder, "printf %060d 3 > app.db", "--after", second)
    assert not tasuki.json("wait", third)["folder_changes"][0]["dropped_runs"]
    assert "no longer has the checkpoint" in tasuki.refused("restore", second, "app.db")
    assert tasuki.json("restore", first, "--dry-run")["restored"] == ["notes.txt"]

    write(folder, {"app.db": "9" * 95})
    told = tasuki("wait", add(tasuki, folder, "rm app.db")).stderr

    assert "dropped its copies of the files that these earlier runs removed: 1" in told


def test_an_agent_is_asked_only_where_the_folder_is_too_large(tasuki, folder):
    tasuki.profile("other", runner="acp", command=f"{sys.executable} {ACP_AGENT}")
    for most_files, status in ((100, "done"), (1, "running")):
        settings = f'sandbox.mode = "off"\nlimits.checkpoint_files = {most_files}'
        write(tasuki.home, {"config.toml": settings})
        task = tasuki.add("Deploy", "--to", "other", "--workspace", f"dir:{folder}")
        assert tasuki.json("wait", task, status=None)["status"] == status
    assert "wants to run: make deploy" in tasuki.show(task)["question"]["text"]


@pytest.mark.sqlite
def test_a_run_cannot_hide_behind_the_modes_of_folders(tasuki, folder):
    write(folder, {"locked/a.txt": "a\n", "unreadable": "x"})
    (folder / "unreadable").chmod(0)
    become_ordinary_user(tasuki)
    script = """
        mkdir -p hidden/.vscode; chmod 111 hidden
        rm -f locked/a.txt unreadable; mkdir locked/.claude; chmod 555 locked; chmod 100 .
    """
    [run] = tasuki.json("wait", add(tasuki, folder, script))["runs"]
    assert run["folder_changes"]["set_aside"] == [
        "locked/set-aside-1-.claude",
        "set-aside-1-hidden",
    ]

    result = tasuki.json("restore", 1, status=1)

    assert (result["restored"], result["unavailable"]) == (["locked/a.txt"], ["unreadable"])


def install_by_link(tasuki, folder, name):
    """Install a file as uv and pnpm do, and return its original in the user's cache."""
    cached = tasuki.folder / "home/.cache/store" / name
    write(cached.parent, {cached.name: "original\n"})
    cached.chmod(0o755)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).hardlink_to(cached)
    return cached


def test_an_edit_to_an_installed_package_does_not_reach_the_users_cache(tasuki, folder):
    first = ".venv/lib/python3.11/site-packages/a/b.py"
    later = "node_modules/.pnpm/c@1/node_modules/c/index.js"
    for name in (first, later, first.replace("/a/", "/d/")):
        cached = install_by_link(tasuki, folder, name)
        tasuki("wait", add(tasuki, folder, f"echo edited >> {name}"))

        assert cached.read_text() == "original\n"
        assert (folder / name).read_text() == "original\nedited\n"
        assert os.access(folder / name, os.X_OK)

    cached = install_by_link(tasuki, folder, "node_modules/e.js")
    edit = "echo edited >> node_modules/e.js"
    tasuki("wait", tasuki.add("Outside", "--workspace", f"dir:{folder}", "--run", edit))
    assert cached.read_text() == "original\nedited\n"


def test_packages_that_are_too_large_to_copy_are_changed_only_in_private(tasuki, folder):
    tasuki.limits(checkpoint="1KiB")
    cached = install_by_link(tasuki, folder, "node_modules/a/index.js")
    cached.write_text("x" * 2000)

    tasuki("wait", add(tasuki, folder, "echo edited > node_modules/a/index.js; true"))

    assert cached.read_text() == "x" * 2000
    assert cached.samefile(folder / "node_modules/a/index.js")


def test_diff_says_where_to_find_the_changes_to_a_folder(tasuki):
    repo = tasuki.repo()
    task = tasuki.add("Edit", "--run", "echo new > a.txt", "--workspace", f"dir:{repo}")
    tasuki("wait", task)

    assert "run `git diff` there" in tasuki.refused("diff", task)
