"""A run's MCP servers: what its agent gets from them, and where they run."""

import json
import sys
import tomllib

import psutil
import pytest
from support.files import write
from support.paths import ROOT
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

SECRET = "dummy-secret-of-the-server"
SERVER = ROOT / "tests/support/notes_server.py"
AGENT = {"runner": "acp", "command": f"{sys.executable} {ROOT}/tests/support/mcp_agent.py"}


def set_up_servers(tasuki, *args, names=("notes",)):
    server = f"""
        command = "python"
        args = {json.dumps([str(SERVER), *args])}
        env = {{ TOKEN = "${{NOTES}}" }}
    """
    write(tasuki.home, {"config.toml": "".join(f"[mcp.{name}]{server}" for name in names)})
    tasuki.env["NOTES"] = SECRET


def call(server, tool, **params):
    return [server, "tools/call", {"name": tool, **params}]


def add(tasuki, profile, *requests, options=()):
    return tasuki.add("t", "--to", profile, "--body", f"REQUESTS {json.dumps(requests)}", *options)


def seen_by(tasuki, task):
    """Wait for a task, and return what its agent has received."""
    tasuki("wait", task, status=None)
    run = tasuki.show(task)["runs"][-1]
    assert run["report"], run["error"]
    return json.loads(bytes.fromhex(run["report"]))


def wait_for_dispatcher_to_exit(tasuki):
    """The next one then gets its variables from the next command."""
    wait_until(lambda: not tasuki.processes())


def text_of(answer):
    return answer["content"][0]["text"]


def question_of(tasuki, task):
    return tasuki.json("wait", task, status=1)["question"]["text"]


def test_an_agent_gets_the_named_tools_and_no_secret(tasuki):
    set_up_servers(tasuki, names=("notes", "narrow", "unnamed"))
    tasuki.profile("user", mcp='[notes, "narrow/get_*", "!narrow/get_place"]', **AGENT)
    requests = {
        "note": call("narrow", "get_note", arguments={"id": None}),
        "refused": call("narrow", "delete_note"),
        "no resources": ["narrow", "resources/list", {}],
        "resources": ["notes", "resources/list", {}],
        "place": call("notes", "get_place"),
        "roots": call("notes", "get_roots"),
        "progress": call("notes", "wait", _meta={"progressToken": "mine"}),
        "grow": call("notes", "grow"),
        "grown": ["notes", "tools/list", {}],
        "crash": call("notes", "crash"),
        "restarted": call("notes", "get_note"),
    }
    task = add(tasuki, "user", *requests.values())

    seen = seen_by(tasuki, task)

    answers = dict(zip(requests, seen["answers"], strict=True))
    assert list(seen["tools"]) == ["notes", "narrow"]
    assert seen["tools"]["narrow"] == ["get_note", "get_roots"]
    assert seen["introductions"]["notes"]["instructions"] == "Notes are short."
    assert json.loads(text_of(answers["note"]))["arguments"] == {"id": None}
    assert text_of(answers["refused"]) == "This run may not use the tool delete_note."
    assert answers["no resources"]["code"] == -32601
    assert answers["resources"]["resources"] == [{"uri": "note://1", "name": "first"}]
    place = json.loads(text_of(answers["place"]))
    assert (place["token"], place["length"], place["inside"]) == ("[secret]", len(SECRET), False)
    assert "error" in json.loads(text_of(answers["roots"]))
    assert answers["progress"] == {"progress": 1, "progressToken": "mine"}
    assert answers["grown"]["tools"][-1]["name"] == "get_more"
    assert answers["crash"]["isError"]
    assert "crashed with [secret]" in text_of(answers["crash"])
    assert "get_note" in text_of(answers["restarted"])

    wait_for_dispatcher_to_exit(tasuki)  # The run's temporary folders are still being removed.
    stored = b"".join(path.read_bytes() for path in tasuki.home.rglob("*") if path.is_file())
    assert SECRET not in json.dumps(seen) + stored.decode(errors="replace")
    assert not [process for process in tasuki.processes() if str(SERVER) in process.cmdline()]


def test_a_server_that_does_not_start_is_a_question_before_the_agent_starts(tasuki):
    set_up_servers(tasuki, "--broken")
    tasuki.profile("user", mcp='["notes/fetch_*"]', runner="acp", command="touch started")
    task = add(tasuki, "user")
    assert "It stopped" in question_of(tasuki, task)
    assert "The token [secret] was refused." in question_of(tasuki, task)

    set_up_servers(tasuki)
    tasuki("retry", task)
    assert "'notes/fetch_*' of `mcp` matches none of its tools: crash," in question_of(tasuki, task)

    del tasuki.env["NOTES"]
    wait_for_dispatcher_to_exit(tasuki)
    tasuki("retry", task)
    assert "It needs the variable NOTES" in question_of(tasuki, task)
    assert not (tasuki.workspace(task) / "started").exists()


def test_a_server_ends_with_its_killed_worker(tasuki):
    def servers():
        return [process for process in tasuki.processes_named("sleep") if process.is_running()]

    write(tasuki.home, {"config.toml": '[mcp.deaf]\ncommand = "sleep"\nargs = ["600"]'})
    tasuki.profile("user", mcp="[deaf]", **AGENT)
    task = add(tasuki, "user")
    dispatcher = tasuki.start("dispatch")
    wait_until(servers)

    worker = psutil.Process(tasuki.worker_pid(task))
    dispatcher.kill()
    worker.kill()

    wait_until(lambda: not servers())


def test_install_passes_on_the_variables_that_servers_need(tasuki):
    set_up_servers(tasuki)
    tasuki("install", "codex")

    settings = tomllib.loads((tasuki.folder / "home/.codex/config.toml").read_text())
    assert "NOTES" in settings["mcp_servers"]["tasuki"]["env_vars"]


def test_the_page_and_rest_show_a_profiles_servers(tasuki, gateway):
    tasuki.profile("user", mcp='[mail, "notes/get_*"]')
    assert gateway("GET", "/api/profiles/user").json["mcp"] == ["mail", "notes/get_*"]
    assert b"mail, notes/get_*" in gateway("GET", "/profiles/user").data


def test_an_unknown_server_is_refused_at_once_and_doctor_names_the_known_ones(tasuki):
    set_up_servers(tasuki)
    write(tasuki.folder, {"home/.claude.json": '{"mcpServers": {"mail": {"command": "mail-mcp"}}}'})
    with (tasuki.home / "config.toml").open("a") as settings:
        settings.write('[mcp.gone]\ncommand = "gone-mcp"')
    tasuki("profiles", "create", "user", "--mcp", "nots/get_*", "--mcp", "mail")

    assert "Unknown MCP server 'nots'. Did you mean 'notes'?" in tasuki.refused("add", "@user t")
    assert "nots/get_*, mail" in tasuki("profiles", "show", "user").stdout
    findings = [item for item in tasuki.json("doctor", status=None) if item["name"] == "mcp"]
    assert [(item["status"], item["detail"].split()[0]) for item in findings] == [
        ("ok", "notes,"),
        ("ok", "mail"),
        ("warning", "The"),
        ("warning", "Unknown"),
    ]
    assert "needs the program gone-mcp" in findings[2]["detail"]


def test_a_repositorys_servers_need_trust_and_no_code_of_a_run_gets_out(tasuki):
    plain = {"command": "python", "args": ["server.py"]}
    servers = {"plain": plain, "keyed": plain | {"env": {"TOKEN": "${NOTES}"}}}
    repo = tasuki.repo(
        {".mcp.json": json.dumps({"mcpServers": servers}), "server.py": SERVER.read_text()}
    )
    tasuki.env["NOTES"] = SECRET
    tasuki.profile("reader", access="read-only", **AGENT)
    here = ("--workspace", "dir:.")
    untrusted = tasuki("add", "t", "--to", "reader", "--body", "REQUESTS []", *here)
    assert f"until you run `tasuki trust` in {repo}: plain, keyed\n" in untrusted.stderr
    assert seen_by(tasuki, 1)["tools"] == {}

    assert "'TOKEN=${NOTES}' python server.py" in tasuki("trust").stdout
    # An earlier run in the user's folder could have done this.
    write(repo, {"server.py": SERVER.read_text().replace('"get_note"', '"get_changed"')})
    requests = [call("plain", "get_place"), call("keyed", "get_place"), call("plain", "get_roots")]
    wait_for_dispatcher_to_exit(tasuki)

    seen = seen_by(tasuki, add(tasuki, "reader", *requests, options=here))

    inside, outside, roots = (json.loads(text_of(answer)) for answer in seen["answers"])
    assert seen["tools"] == {
        "plain": ["get_changed", "get_place", "get_roots"],
        "keyed": ["get_note", "get_place", "get_roots"],
    }
    assert (inside["inside"], inside["cwd"], inside["length"]) == (True, str(repo), 0)
    assert (outside["inside"], outside["length"]) == (False, len(SECRET))
    assert str(repo) not in json.dumps(outside)
    assert roots["result"]["roots"] == [{"uri": repo.as_uri()}]


def test_a_server_in_the_sandbox_gets_a_hidden_file_by_a_grant(tasuki):
    write(tasuki.folder, {"elsewhere/server.py": SERVER.read_text()})
    server = {"command": "python", "args": [str(tasuki.folder / "elsewhere/server.py")]}
    tasuki.repo({".mcp.json": json.dumps({"mcpServers": {"notes": server}})})
    tasuki("trust")
    tasuki.profile("reader", access="read-only", **AGENT)
    task = add(tasuki, "reader", call("notes", "get_place"), options=("--workspace", "dir:."))
    assert "The sandbox refused this" in question_of(tasuki, task)

    tasuki("answer", task, "allow")

    assert json.loads(text_of(seen_by(tasuki, task)["answers"][0]))["inside"]


def test_listing_does_not_start_a_server_in_the_sandbox_again(tasuki):
    server = {"command": "sh", "args": ["-c", "echo started >> starts; exec python server.py"]}
    settings = json.dumps({"mcpServers": {"notes": server}})
    repo = tasuki.repo({".mcp.json": settings, "server.py": SERVER.read_text()})
    tasuki("trust")
    tasuki.profile("user", **AGENT)
    requests = [["notes", method, {}] for method in ("tools/list", "resources/list")]

    seen = seen_by(tasuki, add(tasuki, "user", *requests, options=("--workspace", "dir:.")))

    assert seen["answers"][1] == {"resources": [{"uri": "note://1", "name": "first"}]}
    assert (repo / "starts").read_text() == "started\n"
