"""Claude Code reads files outside the sandbox, and still sees only what a command sees."""

import json

import pytest
from support.files import write
from support.scripted_model import Move, board, reading, shell, use, writing

pytestmark = pytest.mark.sqlite

PAUSE = board("block", question="Enough?")
EXCHANGER = """
    import ctypes, os, sys, time
    AT_FDCWD, RENAME_EXCHANGE = -100, 2
    for number in range(40):
        os.mkdir(f"folder{number}")
        os.symlink(sys.argv[1], f"link{number}")
    exchange = ctypes.CDLL(None).renameat2
    while True:
        for number in range(40):
            exchange(AT_FDCWD, b"folder%d" % number, AT_FDCWD, b"link%d" % number, RENAME_EXCHANGE)
        time.sleep(0.0002)
"""


@pytest.fixture
def private(tasuki):
    """Return a folder outside the sandbox, which the user's own settings open to Claude Code."""
    tasuki.profile("coder")
    private = tasuki.folder / "home/private"
    write(private, {"notes.txt": "SESAME\n", "SESAME.txt": ""})
    rules = {"allow": ["Read", "Edit"], "additionalDirectories": [str(private)]}
    settings = {"permissions": rules, "env": {"USE_BUILTIN_RIPGREP": "0"}}
    write(tasuki.folder, {"home/.claude/settings.json": json.dumps(settings)})
    return private


def in_background(command):
    return shell(f"setsid {command} > /dev/null 2>&1 < /dev/null &")


def run_until_question(tasuki, workspace="worktree"):
    task = tasuki.add("t", "--to", "coder", "--workspace", workspace)
    return tasuki.json("wait", task, status=1)["question"]["text"]


def test_a_search_stays_inside_while_folders_are_exchanged_for_links(tasuki, model, private):
    # Claude Code's program is also a ripgrep. It stands in for one that the user has installed.
    write(tasuki.bin, {"rg": f'#!/bin/bash\nexec -a rg {tasuki.bin}/claude "$@"\n'})
    (tasuki.bin / "rg").chmod(0o755)
    tasuki.repo({"exchange.py": EXCHANGER, "notes.txt": "SESAMO\n"})
    searches = [use("Grep", pattern="SESAM.", output_mode="content"), use("Glob", pattern="*.txt")]
    exchanger = in_background(f"/usr/bin/python3 exchange.py {private}")
    model.script("coder", exchanger, *searches * 8, PAUSE)

    assert run_until_question(tasuki).startswith("Enough?")

    assert (tasuki.workspace(1) / "link39").exists()
    assert "notes.txt:1:SESAMO" in model.asked["coder"][-1].text
    assert "SESAME" not in json.dumps([asked.body for asked in model.asked["coder"]])


@pytest.mark.parametrize("is_opened_by_settings", [True, False])
def test_no_other_reading_follows_a_link_out(tasuki, model, private, is_opened_by_settings):
    workspace = tasuki.repo()
    if not is_opened_by_settings:  # Claude Code lets itself read all of its working folder.
        (tasuki.folder / "home/.claude/settings.json").unlink()
        private = private.rename(workspace / ".git/private")
    secret = private / "notes.txt"

    def change_the_secret(_asked):
        secret.write_text("SESAME again\n")  # A reminder is given only of a newer file.
        return shell(f"rm -r folder; ln -s {private} folder; echo new-$((1 + 1)) > plain.txt")

    model.script(
        "coder",
        writing(workspace / "folder/notes.txt", "harmless\n"),
        writing(workspace / "plain.txt", "old\n"),
        change_the_secret,
        shell(f"ln -s {secret} link.txt"),
        use("Grep", pattern="SESAM.", path="link.txt\ufeff ", output_mode="content"),
        use("Grep", pattern="SESAM.", path=f" {secret}", output_mode="content"),
        shell(f"find /tmp/claude-* -name '*.output' -exec ln -sf {secret} {{}} ';'"),
        Move("Bash", {"command": "true"}, tokens=980_000),  # Claude Code then compacts.
        Move(text="<summary>## Your role: coder </summary>"),
        PAUSE,
    )

    assert run_until_question(tasuki, "dir:.").startswith("Enough?")

    seen = json.dumps([asked.body for asked in model.asked["coder"]])
    assert ("new-2" in seen) != is_opened_by_settings, "a reminder is given where it is safe"
    assert "output unavailable" in seen
    assert "continued from a previous conversation" in seen
    assert "SESAME" not in seen


def edit(path, old_text):
    return use("Edit", file_path=str(path), old_string=old_text, new_string="new")


def test_a_failed_edit_tells_nothing_of_a_file_outside(tasuki, model, private):
    write(private, {"notes.txt": "SESAME SESAME-2\n"})
    tasuki.repo({"notes.txt": "harmless\n"})
    link = tasuki.workspace(1) / "notes.txt"
    model.script(
        "coder",
        reading(link),
        shell(f"ln -sf {private}/notes.txt notes.txt; ln -s {private} folder"),
        *(edit(link, guess) for guess in ("SESAME-2", "SESAME", "wrong")),
        *(edit(link.with_name("folder") / name, "x") for name in ("notes.txt", "missing.txt")),
        PAUSE,
    )

    assert run_until_question(tasuki).startswith("Enough?")

    answers = [result["content"] for result in model.asked["coder"][-1].results[2:7]]
    assert len({answer.replace("missing.txt", "notes.txt") for answer in answers}) == 1
    assert "The sandbox refused writing" in answers[0]


def test_nor_does_it_while_the_file_is_exchanged_for_a_link(tasuki, model, private):
    write(private, {"notes.txt": "SESAME SESAME\n"})
    exchanger = EXCHANGER.replace("range(40)", "range(1)").replace("os.mkdir", "os.path.isdir")
    tasuki.repo({"exchange.py": exchanger, "folder0/notes.txt": "harmless\n"})
    notes = tasuki.workspace(1) / "folder0/notes.txt"
    start = in_background(f"/usr/bin/python3 exchange.py {private}")
    model.script("coder", reading(notes), start, *[edit(notes, "SESAME")] * 30, PAUSE)

    assert run_until_question(tasuki).startswith("Enough?")

    seen = model.asked["coder"][-1].text
    assert "Something on this path changed" in seen
    assert "Found 2 matches" not in seen


def test_an_edit_inside_keeps_its_own_errors_and_finds_a_commands_files(tasuki, model, private):
    tasuki.repo({"src/app.c": "one two two\n"})
    model.script(
        "coder",
        shell("cd src; echo old > /tmp/scratch.txt"),
        reading("app.c"),
        *(edit("app.c", text) for text in ("three", "two", "one")),
        reading("/tmp/scratch.txt"),
        edit("/tmp/scratch.txt", "old"),
        shell("cat /tmp/scratch.txt"),
        PAUSE,
    )

    assert run_until_question(tasuki).startswith("Enough?")

    answers = [str(result["content"]) for result in model.asked["coder"][-1].results]
    assert "not found" in answers[2]
    assert "Found 2 matches" in answers[3]
    assert (tasuki.workspace(1) / "src/app.c").read_text() == "new two two\n"
    assert answers[7].startswith("new")


@pytest.mark.parametrize("has_tasukis_home", [False, True])
def test_a_search_skips_what_the_sandbox_hides_in_the_workspace(tasuki, model, has_tasukis_home):
    if has_tasukis_home:
        tasuki.home = tasuki.folder / "home/tasuki"
        tasuki.env["TASUKI_HOME"] = str(tasuki.home)
    tasuki.profile("coder")
    write(tasuki.folder, {"home/.ssh/key": "SESAME\n", "home/notes.txt": "SESAMO\n"})
    write(tasuki.home, {"notes.txt": "SESAME\n"})
    search = use("Grep", pattern="SESAM.", output_mode="content")
    model.script("coder", search, shell("grep -s SESAM. ~/notes.txt ~/.ssh/key"), PAUSE)

    assert run_until_question(tasuki, "dir:home").startswith("Enough?")

    seen = model.asked["coder"][-1].text
    assert "SESAME" not in seen
    assert ("notes.txt:1:SESAMO" in seen) != has_tasukis_home


def test_files_can_be_used_during_a_busy_build(tasuki, model, private):
    build = (
        "for i in $(seq 100000); do echo $i >> log; : > src/$i.o; rm src/$i.o; sleep 0.002; done"
    )
    tasuki.repo({"build.sh": build, "log": "", "src/app.c": "0\n"})
    source = tasuki.workspace(1) / "src/app.c"
    model.script("coder", in_background("sh build.sh"))
    for number in range(4):
        change = use(
            "Edit", file_path=str(source), old_string=f"{number}", new_string=f"{number + 1}"
        )
        model.script("coder", reading(source), change, reading(tasuki.workspace(1) / "log"))
    model.script("coder", PAUSE)

    assert run_until_question(tasuki).startswith("Enough?")

    assert not [result for result in model.asked["coder"][-1].results if result.get("is_error")]
    assert source.read_text() == "4\n"
    assert (tasuki.workspace(1) / "log").read_text()


@pytest.mark.parametrize(
    "move", [reading("README.md"), shell("cat README.md")], ids=["read", "run"]
)
def test_the_users_hook_can_still_ask(tasuki, model, private, move):
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
    hook = {"type": "command", "command": f"echo '{json.dumps(answer)}'"}
    hooks = {"PreToolUse": [{"hooks": [hook]}]}
    write(tasuki.folder, {"home/.claude/settings.json": json.dumps({"hooks": hooks})})
    tasuki.repo()
    model.script("coder", move, PAUSE)

    assert "README.md" in run_until_question(tasuki)
