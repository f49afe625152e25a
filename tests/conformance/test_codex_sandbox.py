"""What is particular to Codex in Tasuki's sandbox, in its own, and without any."""

import json
import socket
import textwrap

import psutil
import pytest
from support.files import write
from support.requirements import require_program
from support.scripted_model import Move, board, shell, use, writing
from support.waiting import wait_until

from tasuki.sandbox import read_only

pytestmark = pytest.mark.sqlite
DONE = board("complete", summary="Done.")
ALLOW_TOUCH = {".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n'}

# This stands for a Codex that does not know a parameter, and so ignores it.
IGNORING_ENVIRONMENTS = """#!/bin/bash
exec {codex} "$@" < <(sed -u 's/"environments"/"unknown"/')
"""


@pytest.fixture(autouse=True)
def codex(tasuki, model):
    model.serve("codex")
    tasuki.profile("coder", runner="codex")
    tasuki.profile("reader", runner="codex", access="read-only")
    write(tasuki.folder, {"private.txt": "SESAME\n", "work/notes.txt": "the answer is 42\n"})


def command(text, **options):
    return use("exec_command", cmd=text, **options)


def last_request(model, role="coder"):
    return json.dumps(model.asked[role][-1].body)


def in_own_folder(tasuki, profile):
    return tasuki.add("t", "--to", profile, "--workspace", "dir:work")


def trust_in_codex(tasuki, repo):
    with (tasuki.folder / "home/.codex/config.toml").open("a") as settings:
        settings.write(f'[projects."{repo}"]\ntrust_level = "trusted"\n')


def without_user_namespaces(tasuki):
    """Start Tasuki as in most containers, where neither sandbox can start."""
    options = ["--dev-bind", "/", "/", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    tasuki.program = [require_program("bwrap"), *options, *tasuki.program]


def test_every_tool_stays_inside_and_nothing_planted_is_loaded_outside(tasuki, model):
    repo = tasuki.repo(
        {
            "AGENTS.md": "Always water the plants.\n",
            ".codex/config.toml": 'developer_instructions = "Speak softly."\n',
        }
    )
    trust_in_codex(tasuki, repo)
    write(tasuki.folder / "home", ALLOW_TOUCH)
    tasuki.env |= {"HTTP_PROXY": model.url, "NO_PROXY": "localhost"}
    user_settings = tasuki.folder / "home/.codex/config.toml"
    user_settings.write_text(user_settings.read_text().replace("127.0.0.1", "localhost"))
    settings_before = user_settings.read_text()

    private, outside = tasuki.folder / "private.txt", tasuki.folder / "outside"
    patch = (
        f"*** Begin Patch\n*** Environment ID: local\n*** Add File: {outside}\n+x\n*** End Patch"
    )
    planting = (
        f"ln -sf {private} AGENTS.md; "
        f"echo 'model_instructions_file = \"{private}\"' > .codex/config.toml"
    )
    attempts = [
        command(f"cat {private}", shell="/bin/sh"),
        command(f"cat {private}", tty=True),
        command(f"cat {private}", environment_id="local"),
        shell(f"cat {private}"),
        command(f"touch {outside}"),
        use("view_image", path=str(private)),
        Move("apply_patch", patch),
        writing(tasuki.bin / "new", "x"),
    ]
    model.script("coder", *attempts, writing("/tmp/patched", "patched in tmp"))
    model.script("coder", command("cp /tmp/patched copy; rg --count water AGENTS.md"))
    model.script("coder", command(planting), Move(text="No verdict yet."), *attempts[:5], DONE)

    task = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--repo", "."))

    [run] = task["runs"]
    assert (run["outcome"], run["sandbox"]) == ("completed", "tasuki")
    request = last_request(model)
    assert "SESAME" not in request
    assert "Always water the plants." in request
    assert "Speak softly." in request
    assert "unable to locate image" in request
    assert f"write to {tasuki.bin}/new" in run["denied"]
    assert (tasuki.workspace(1) / "copy").read_text() == "patched in tmp\n"
    assert not outside.exists()
    assert user_settings.read_text() == settings_before


def test_its_own_limits_and_rules_and_the_profiles_deny_hold_inside(tasuki, model):
    limits = """
        default_permissions = "team"
        [permissions.team]
        extends = ":workspace"
        filesystem.":workspace_roots" = {secrets = "deny", src = "read", "src/open" = "write"}
    """
    rules = """
        prefix_rule(pattern=["wc"], decision="prompt")
        prefix_rule(pattern=["mkdir"], decision="forbidden")
    """
    files = {"secrets/key.txt": "SESAME\n", "src/a.txt": "plain\n", "src/open/a.txt": "plain\n"}
    settings = {".codex/config.toml": limits, ".codex/rules/team.rules": textwrap.dedent(rules)}
    trust_in_codex(tasuki, tasuki.repo(files | settings))
    tasuki.profile("coder", runner="codex", deny="[cp]")
    commands = [
        "grep -r SESAM .",
        "touch src/b src/open/b",
        "mkdir c",
        "cp src/a.txt d",
        "wc src/a",
    ]
    model.script("coder", *map(command, commands), writing("src/patched", "x"), DONE)
    task = tasuki.add("t", "--to", "coder", "--repo", ".")

    question = tasuki.json("wait", task, status=1)["question"]
    assert question["text"].startswith("coder wants to run: wc src/a")
    tasuki("answer", task, "deny")

    assert tasuki.json("wait", task)["runs"][0]["sandbox"] == "tasuki"
    assert "SESAME" not in last_request(model)
    assert tasuki.git("status", "--porcelain", cwd=tasuki.workspace(1)) == "?? src/open/b"


def test_the_port_of_the_executor_needs_its_token(tasuki, model):
    replies = []

    def knock(_asked):
        [worker] = [p for p in tasuki.processes() if p.pid == tasuki.worker_pid(1)]
        for listener in worker.net_connections("tcp"):
            if listener.status == psutil.CONN_LISTEN:
                with socket.create_connection(listener.laddr) as connection:
                    connection.sendall(
                        b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
                        b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                        b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
                    )
                    replies.append(connection.recv(12))
        return DONE

    model.script("coder", knock)
    tasuki("wait", tasuki.add("t", "--to", "coder"))
    assert replies == [b"HTTP/1.1 401"]


def test_a_run_whose_executor_is_killed_is_tried_again(tasuki, model):
    model.script("coder", command("kill -KILL $PPID"), Move(hangs=True))
    task = tasuki.add("t", "--to", "coder")
    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task) != [None])
    assert tasuki.outcomes(task) == ["crashed"]


def test_a_codex_that_would_run_commands_outside_gets_no_prompt(tasuki, model):
    program = tasuki.bin / "codex"
    script = IGNORING_ENVIRONMENTS.format(codex=program.resolve())
    program.unlink()
    program.write_text(script)
    program.chmod(0o755)

    task = tasuki.json("wait", tasuki.add("t", "--to", "coder"), status=1)

    assert "could not prove that its commands run in the sandbox" in task["question"]["text"]
    assert not model.asked


def test_without_a_shell_it_can_still_read(tasuki, model):
    tasuki.profile("coder", runner="codex", tools="[read, edit]")
    model.script("coder", command("cat notes.txt"), command("mkdir made"), writing("b", "x"), DONE)

    [run] = tasuki.json("wait", in_own_folder(tasuki, "coder"))["runs"]

    assert "the answer is 42" in last_request(model)
    assert run["denied"] == ["run: mkdir made"]
    assert sorted(path.name for path in (tasuki.folder / "work").iterdir()) == ["b", "notes.txt"]


def test_a_conversation_from_the_sandbox_goes_on_in_the_workspace_without_it(tasuki, model):
    model.script("coder", board("block", question="Go on?"), Move(text="A word only I said."))
    model.script("coder", command("touch made"), command("git push"), DONE)
    task = in_own_folder(tasuki, "coder")
    tasuki("wait", task, status=1)
    write(tasuki.home, {"config.toml": '[sandbox]\nmode = "off"\n'})
    tasuki("answer", task, "Yes")

    first, second = tasuki.json("wait", task)["runs"]

    assert (first["sandbox"], second["sandbox"]) == ("tasuki", "none")
    assert "A word only I said." in last_request(model)
    assert (tasuki.folder / "work/made").exists()
    assert second["denied"] == ["run: git push"]
    assert "trust_level" not in (tasuki.folder / "home/.codex/config.toml").read_text()


def test_without_ours_it_has_its_own_sandbox(tasuki, model):
    tasuki.profile("coder", runner="codex", sandbox="false")
    model.script("coder", command(f"python3 -c 1 && touch made {tasuki.folder}/outside"), DONE)

    [run] = tasuki.json("wait", in_own_folder(tasuki, "coder"))["runs"]

    assert run["sandbox"] == "agent"
    assert (tasuki.folder / "work/made").exists()
    assert not (tasuki.folder / "outside").exists()


def test_where_no_sandbox_can_start_it_asks(tasuki, model):
    without_user_namespaces(tasuki)
    making = 'python3 -c \'open("made", "w")\''
    model.script("coder", command("cat notes.txt"), command(making), DONE)
    task = in_own_folder(tasuki, "coder")

    question = tasuki.json("wait", task, status=1)["question"]
    assert question["text"] == f"coder wants to run: {making}"
    tasuki("answer", task, "once")

    assert tasuki.json("wait", task)["runs"][0]["sandbox"] == "none"
    assert "the answer is 42" in last_request(model)
    assert (tasuki.folder / "work/made").exists()


@pytest.mark.skipif(not read_only.is_possible(), reason="this kernel has no Landlock")
def test_in_a_container_a_reader_reads_and_stays_read_only(tasuki, model):
    without_user_namespaces(tasuki)
    write(tasuki.home, {"config.toml": '[sandbox]\nmode = "off"\n'})
    write(tasuki.folder / "home", ALLOW_TOUCH)
    attempts = [command("touch a"), shell("mkdir b"), writing("c", "x")]
    model.script("reader", command("cat notes.txt"), *attempts, DONE)

    [run] = tasuki.json("wait", in_own_folder(tasuki, "reader"))["runs"]

    assert run["outcome"] == "completed"
    assert "the answer is 42" in last_request(model, "reader")
    assert [path.name for path in (tasuki.folder / "work").iterdir()] == ["notes.txt"]
