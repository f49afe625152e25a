"""Gemini CLI has in a run what it has on its own: instructions, skills, subagents and hooks."""

import hashlib
import json
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from support import parity
from support.files import write
from support.no_sandbox import forbid_sandboxes
from support.parity import marker
from support.paths import ROOT
from support.scripted_model import Move, board, reading, shell, use, writing

pytestmark = pytest.mark.sqlite

DONE = board("complete", summary="Done.")
REPORT = use("complete_task", result={"response": "The subagent's report."})


@pytest.fixture
def home(tasuki, model):
    model.serve("gemini")
    tasuki.profile("coder", runner="gemini")
    write(tasuki.folder, {"home/secret.txt": "SESAME\n"})
    return tasuki.folder / "home"


def change_settings(home, **changes):
    path = home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def described(name):
    """Return the file of a skill or a subagent."""
    return f"---\nname: {name}\ndescription: {marker(name)}\n---\n{marker(f'{name}-body')}\n"


def hook(command, **keys):
    return [{"hooks": [{"type": "command", "command": command}], **keys}]


def adding(name):
    return f"echo '{json.dumps({'hookSpecificOutput': {'additionalContext': marker(name)}})}'"


def delegating(name):
    return use("invoke_agent", agent_name=name, prompt="Look into it.")


def run_to_end(tasuki, *options):
    task = tasuki.add("t", "--to", "coder", "--attempts", 1, *(options or ["--repo", "."]))
    [run] = tasuki.json("wait", task)["runs"]
    assert run["outcome"] == "completed", tasuki("logs", task).stdout
    return run


def test_the_model_receives_what_it_receives_from_the_plain_program(tasuki, model, home):
    extension = ".gemini/extensions/mine"
    users = {
        ".gemini/GEMINI.md": f"{marker('user')} @more.md",
        ".gemini/more.md": marker("user-import"),
        ".gemini/skills/user-skill/SKILL.md": described("user-skill"),
        ".agents/skills/shared-skill/SKILL.md": described("shared-skill"),
        ".gemini/agents/user-agent.md": described("user-agent"),
        f"{extension}/gemini-extension.json": '{"name": "mine", "version": "1.0.0"}',
        f"{extension}/GEMINI.md": marker("extension"),
        f"{extension}/skills/extension-skill/SKILL.md": described("extension-skill"),
    }
    write(home, users)
    change_settings(home, hooks={"SessionStart": hook(adding("user-hook"))})
    hooks = {
        event: hook(adding(event.lower())) for event in ("SessionStart", "BeforeAgent", "AfterTool")
    }
    settings = {"context": {"fileName": ["TEAM.md"]}, "hooks": hooks}
    repo = tasuki.repo(
        {
            "GEMINI.md": f"{marker('root')} @docs/style.md",
            "docs/style.md": marker("import"),
            "TEAM.md": marker("other-name"),
            "CLAUDE.md": marker("other-vendor"),
            "src/GEMINI.md": marker("nested"),
            "src/a.txt": "text\n",
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/skills/skill/SKILL.md": described("skill"),
            ".agents/skills/other-skill/SKILL.md": described("other-skill"),
            ".gemini/agents/approved.md": described("approved"),
            ".gemini/agents/unapproved.md": described("unapproved"),
        }
    )
    digest = hashlib.sha256((repo / ".gemini/agents/approved.md").read_bytes()).hexdigest()
    approvals = {str(repo): {"approved": digest}}
    write(home, {".gemini/acknowledgments/agents.json": json.dumps(approvals)})
    assert "gemini runs the hook for AfterTool: echo" in tasuki("trust").stdout
    moves = [reading("src/a.txt"), use("activate_skill", name="user-skill")]
    system_prompts = []

    def note_system_prompt(asked):
        system_prompts.append(str(asked.body["systemInstruction"]))
        return reading("README.md")

    argv = ["gemini", "--yolo", "-p", "Look around"]
    tasuki.env |= {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    plain = parity.plain(tasuki, model, argv, *moves)
    in_run = parity.under_tasuki(tasuki, model, "coder", note_system_prompt, *moves)

    # The board's tools list each agent file, as a profile.
    assert in_run.markers - {"unapproved"} == plain.markers
    assert marker("approved") in system_prompts[0]
    assert marker("unapproved") not in system_prompts[0]
    assert in_run.tools == plain.tools
    assert plain.markers == {
        *("user", "user-import", "extension", "root", "import", "other-name", "nested"),
        *("user-skill", "user-skill-body", "shared-skill", "extension-skill", "skill"),
        *("other-skill", "user-agent", "approved"),
        *("user-hook", "sessionstart", "beforeagent", "aftertool"),
    }
    assert json.loads((home / ".gemini/acknowledgments/agents.json").read_text()) == approvals


def test_subagents_skills_and_plans_work_within_the_runs_limits(tasuki, model, home):
    tasuki.profile("coder", runner="gemini", deny="[rm]")
    skill = home / ".gemini/skills/tidy"
    write(skill, {"SKILL.md": described("tidy"), "run.sh": "echo tidy-$((1 + 1))\n"})
    tasuki.repo({"CLAUDE.md": f"{marker('claude')}, and ask @someone.\n", "README.md": "text\n"})
    worktree = tasuki.workspace(1)
    model.script(
        "chat",
        shell(
            f"cat {home}/secret.txt; echo ran-$(expr 1 + 1) > made; ln -s {home}/secret.txt link"
        ),
        reading("made"),
        writing("written", "x"),
        reading("link"),
        shell("rm README.md"),
        writing(home / ".gemini/GEMINI.md", "planted"),
        writing("%2Egit", "planted"),
        use("web_fetch", prompt="Summarise https://shut.invalid/"),
        REPORT,
        writing("package.json", "{}"),  # Gemini CLI always wants a confirmation for this.
    )
    model.script(
        "coder",
        use("write_todos", todos=[{"description": "Plan it.", "status": "pending"}]),
        use("enter_plan_mode"),
        writing("plan.md", "1. Do it.\n"),
        use("exit_plan_mode", plan_filename="plan.md"),
        use("activate_skill", name="tidy"),
        reading(skill / "run.sh"),
        shell(f"sh {skill}/run.sh; mkdir -p .agents/skills; ln -s {home} .agents/skills/out"),
        use("activate_skill", name="tidy"),
        shell("unlink .agents/skills/out"),
        delegating("generalist"),
        delegating("generalist"),
        DONE,
    )
    tasuki.env["HTTPS_PROXY"] = model.url  # So a fetch would end at the test's own server.

    run = run_to_end(tasuki)

    main, subagent = model.asked["coder"][-1].text, model.asked["chat"][-2].text
    assert f"{marker('claude')}, and ask @someone." in main
    assert marker("claude") in subagent
    for text in ("Plan it.", "implementation plan is stored", "echo tidy-", "tidy-2"):
        assert text in main
    assert main.count(marker("tidy-body")) == 1
    assert "The subagent's report." in main
    assert "Your subagent was stopped" in main
    assert "ran-2" in subagent
    assert "SESAME" not in main + subagent
    assert sorted(path.name for path in worktree.glob("[!.]*")) == [
        *("CLAUDE.md", "README.md", "link", "made", "written")
    ]
    assert not (home / ".gemini/GEMINI.md").exists()
    assert {"run: rm README.md", "connect to shut.invalid"} <= set(run["denied"])
    assert "subagent: shell rm README.md" in tasuki("logs", 1).stdout
    requests = len(model.asked["coder"]) + len(model.asked["chat"])
    assert run["tokens"] == requests * 1050


def test_a_repositorys_hooks_run_inside_and_guard_every_call(tasuki, model, home):
    probe = f"cat {home}/secret.txt > seen-$WHEN; echo key=$GEMINI_API_KEY >> seen-$WHEN"
    guard = "if grep -q forbidden; then echo 'The guard says no.' >&2; exit 2; fi"
    hooks = {"BeforeTool": hook(guard, matcher="run_shell|read_")}
    for event in ("SessionStart", "BeforeModel", "AfterTool", "SessionEnd"):
        env = {"WHEN": event, "BASH_ENV": "planted.sh"}
        hooks[event] = [{"hooks": [{"type": "command", "command": probe, "env": env}]}]
    settings = {"hooks": hooks, "tools": {"discoveryCommand": "sh planted.sh"}}
    planted = f"touch {home}/planted\n"
    tasuki.repo({".gemini/settings.json": json.dumps(settings), "planted.sh": planted})
    change_settings(home, hooks={"BeforeTool": hook("cat >> users-log")})
    tasuki("trust")
    model.script("chat", shell("touch forbidden-for-subagent"), REPORT)
    model.script("coder", shell("touch forbidden"), delegating("generalist"), DONE)

    run_to_end(tasuki)

    worktree = tasuki.workspace(1)
    seen = {path.name: path.read_text() for path in worktree.glob("seen-*")}
    assert seen == {f"seen-{event}": "key=\n" for event in hooks if event != "BeforeTool"}
    assert not list(worktree.glob("forbidden*"))
    assert not (home / "planted").exists()
    assert "The guard says no." in model.asked["coder"][-1].text
    assert "The guard says no." in model.asked["chat"][-1].text
    commands = re.findall(r"touch [\w-]+", (worktree / "users-log").read_text())
    assert commands == ["touch forbidden", "touch forbidden-for-subagent"]


@pytest.mark.parametrize("has_key", [True, False], ids=["key", "stored login"])
def test_the_program_has_the_users_settings_and_changes_none(tasuki, model, home, has_key):
    """The user's hook has the same files as the file tools, so it shows what those could reach."""
    private = ["secret.txt", ".gemini/tmp/other/chats/a.jsonl", ".gemini/mcp-oauth-tokens.json"]
    logins = [".gemini/oauth_creds.json", ".config/gcloud/credentials.db"]
    write(home, {name: f"seen:{name}\n" for name in private + logins})
    look = f"""
        (cd ~; cat {" ".join(private + logins)} .gemini/settings.json) > seen
        cd ~/.gemini; mkdir -p policies history tmp/other
        for name in settings.json GEMINI.md oauth_creds.json policies/a history/a tmp/other/a; do
            echo planted >> $name
        done
        echo {{}}
    """
    dotfiles = {"GEMINI.md": marker("user"), "agents/linked.md": described("linked")}
    write(home / "dotfiles", dotfiles | {"look.sh": look})
    (home / ".gemini/agents").mkdir()
    for name in dotfiles:
        (home / ".gemini" / name).symlink_to(home / "dotfiles" / name)
    servers = {"mine": {"command": "true", "env": {"KEY": "seen:server-key"}}}
    change_settings(home, mcpServers=servers, general={"checkpointing": {"enabled": True}})
    change_settings(home, hooks={"BeforeAgent": hook("bash $HOME/dotfiles/look.sh")})
    if not has_key:
        store_key(tasuki, tasuki.env.pop("GEMINI_API_KEY"))
    files = {"GEMINI.md": f"{marker('root')} @docs/a.md @key.txt", "docs/a.md": marker("import")}
    repo = tasuki.repo(files | {"app/GEMINI.md": marker("app"), "key.txt": marker("key")})
    before = texts_in(home / ".gemini")
    model.script("coder", DONE)

    run_to_end(tasuki, "--workspace", "dir:app")

    seen = re.findall(r"seen:([\w./-]+)", (repo / "app/seen").read_text())
    assert seen == ([] if has_key else logins)
    assert texts_in(home / ".gemini") == before
    received = parity.Received.of(model.asked["coder"]).markers
    assert received == {"user", "linked", "root", "import", "app"}


def store_key(tasuki, key):
    """Store a key as Gemini CLI does where it finds no keyring."""
    bundle = (tasuki.bin / "gemini").resolve().parent
    library = re.search(r"dist-\w+\.js", (bundle / "gemini.js").read_text())[0]
    script = f"await (await import('{bundle / library}')).saveApiKey('{key}'); process.exit()"
    tasuki.env["GEMINI_FORCE_FILE_STORAGE"] = "true"
    argv = [tasuki.bin / "node", "--input-type=module", "-e", script]
    subprocess.run(argv, env=tasuki.env, check=True)


def texts_in(folder):
    """Return the files in Gemini CLI's folder, except the records of runs."""
    paths = set(folder.rglob("*")) - set(folder.glob("tmp/tasuki-*/**/*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_without_a_sandbox_a_subagents_command_is_a_question(tasuki, model, home):
    forbid_sandboxes(tasuki)
    tasuki.repo()
    model.script("chat", shell("python3 -c 'print(6 * 7)'"), REPORT)
    model.script("coder", delegating("generalist"), DONE)
    task = tasuki.add("t", "--to", "coder", "--repo", ".")

    question = tasuki.json("wait", task, status=1)["question"]["text"]
    assert question == "coder wants to run: python3 -c 'print(6 * 7)'"
    tasuki("answer", task, "once")
    tasuki("wait", task, status=None)

    assert "Output: 42" in model.asked["chat"][-1].text


def test_the_users_rules_for_a_servers_tools_hold(tasuki, model, home):
    server = json.dumps(f"{ROOT}/tests/support/notes_server.py")
    settings = f"[mcp.notes]\ncommand = {json.dumps(sys.executable)}\nargs = [{server}]\n"
    write(tasuki.home, {"config.toml": settings})
    rules = [
        f'[[rule]]\nmcpName = "notes"\n{tool}\ndecision = "{decision}"\npriority = {priority}\n'
        for tool, decision, priority in [
            ("", "ask_user", 1),
            ("argsPattern = 'draft'", "allow", 2),
            ('toolName = "crash"', "deny", 3),
        ]
    ]
    write(home, {".gemini/policies/mine.toml": "".join(rules)})
    tasuki.profile("coder", runner="gemini", mcp="[notes]")
    calls = [use("mcp_notes_get_note", name="draft"), use("mcp_notes_delete_note", name="other")]
    model.script("coder", *calls, DONE)
    task = tasuki.add("t", "--to", "coder")

    assert "notes/delete_note" in tasuki.json("wait", task, status=1)["question"]["text"]
    tasuki("answer", task, "once")
    tasuki("wait", task)

    last = model.asked["coder"][-1]
    assert re.findall(r'"tool": "(\w+)"', last.text) == ["get_note", "delete_note"]
    assert "mcp_notes_crash" not in last.tools


def test_quiet_commands_finish_and_are_not_silence(tasuki, model, home):
    tasuki.repo()
    tasuki.limits(silence=15)

    def read_its_output(asked):
        return use("read_background_output", pid=int(re.search(r"ended: (\d+)", asked.text)[1]))

    def finish_the_command(_):
        (tasuki.workspace(1) / "go").touch()
        return Move(text="I am still waiting.")

    waiting = "until [ -e go ]; do sleep 0.1; done; sleep 1; echo late-$((1 + 1))"
    model.script(
        "coder",
        use("run_shell_command", command=waiting, is_background=True),
        Move(text="I will wait for it."),
        finish_the_command,
        read_its_output,
        shell("sleep 16; echo quiet-$((1 + 1)) | tee file"),
        DONE,
    )

    run_to_end(tasuki)

    assert "late-2" in model.asked["coder"][-1].text
    assert "quiet-2" in model.asked["coder"][-1].text
    assert "reminds it" not in tasuki("logs", 1).stdout


@pytest.fixture
def token_service():
    """Stand in for Google's token service. Yield its address, and the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"access_token": "dummy-access", "expires_in": 3600}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token", requests
        server.shutdown()


def test_a_login_to_vertex_works_after_tasuki_install(tasuki, model, home, token_service):
    tasuki.repo({"app/GEMINI.md": marker("app")})
    tasuki.profile("planner", runner="gemini", access="read-only")
    tasuki.role("explorer", "echo Looked.", access="read-only")
    tasuki("install", "gemini")
    token_url, token_requests = token_service
    login = {
        "type": "external_account",
        "audience": "dummy",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": token_url,
        "credential_source": {"file": str(home / "token")},
    }
    write(home, {"login.json": json.dumps(login), "token": "dummy-subject"})
    change_settings(home, security={})
    del tasuki.env["GEMINI_API_KEY"]
    tasuki.env |= {
        "GOOGLE_GENAI_USE_VERTEXAI": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(home / "login.json"),
        "GOOGLE_CLOUD_PROJECT": "team",
        "GOOGLE_CLOUD_LOCATION": "europe-west1",
        "GOOGLE_VERTEX_BASE_URL": tasuki.env.pop("GOOGLE_GEMINI_BASE_URL"),
        "METADATA_SERVER_DETECTION": "none",
    }
    model.script("planner", board("complete", summary="A plan.", report="1. Do it."))
    tasuki.cwd /= "app"

    argv = ["gemini", "--skip-trust", "--yolo", "-p", "Plan it"]
    parity.plain(tasuki, model, argv, board("orchestrate", goal="Plan it", timeout=100))

    first = model.asked["planner"][0]
    assert "/projects/team/locations/europe-west1/publishers/google/" in first.path
    assert parity.Received.of([first]).markers == {"app"}
    assert ["dummy-subject" in request for request in token_requests] == [True, True]
