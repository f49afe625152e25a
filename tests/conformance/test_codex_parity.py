"""Codex in a run has what it has on its own: instructions, skills, subagents, hooks and time."""

import json
import re
import subprocess
import sys

import pytest
from support import parity
from support.files import write
from support.no_sandbox import forbid_only_tasukis_sandbox, forbid_sandboxes
from support.parity import marker
from support.paths import ROOT
from support.requirements import require_program
from support.scripted_model import Move, board, use, writing

pytestmark = pytest.mark.sqlite
DONE = board("complete", summary="Done.")
WAIT = use("collaboration.wait_agent", timeout_ms=200_000)


@pytest.fixture(autouse=True)
def codex(tasuki, model):
    model.serve("codex")
    tasuki.profile("coder", runner="codex")
    write(tasuki.folder, {"private/notes.md": "SESAME\n", "private/SKILL.md": skill("SESAME")})


@pytest.fixture(params=["tasuki", "agent"])
def sandbox(request, tasuki):
    if request.param == "agent":
        forbid_only_tasukis_sandbox(tasuki)
    return request.param


def command(text, **options):
    return use("exec_command", cmd=text, **options)


def skill(name):
    return f"---\nname: {name}\ndescription: It helps.\n---\nFollow these steps.\n"


def role(name, description="It helps."):
    return f'name = "{name}"\ndescription = "{description}"\ndeveloper_instructions = "Be brief."\n'


def hooks(**commands):
    events = {
        event: [{"hooks": [{"type": "command", "command": text}]}]
        for event, text in commands.items()
    }
    return json.dumps({"hooks": events})


def spawn(name, **options):
    message = f"## Your role: {name} "
    return use(
        "collaboration.spawn_agent", task_name=name, message=message, fork_turns="none", **options
    )


def configure(tasuki, top="", tables=""):
    path = tasuki.folder / "home/.codex/config.toml"
    path.write_text(f"{top}\n{path.read_text()}\n{tables}\n")


def trust_in_codex(tasuki, repo):
    configure(tasuki, tables=f'[projects."{repo}"]\ntrust_level = "trusted"')


def trust_hooks_in_codex(tasuki):
    """Do what Codex's `/hooks` does, which is to record each hook's hash."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(tasuki.cwd)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    argv = ["codex", "app-server", "--disable=plugins"]
    with subprocess.Popen(argv, cwd=tasuki.cwd, env=tasuki.env, **pipes) as server:
        for message in messages:
            print(json.dumps(message), file=server.stdin, flush=True)
            reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == message["id"])
    for hook in reply["result"]["data"][0]["hooks"]:
        entry = f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"'
        configure(tasuki, tables=entry)


def log_of(tasuki, task):
    return [(entry["kind"], entry["text"]) for entry in tasuki.json("logs", task)]


def test_the_model_receives_what_it_does_from_plain_codex(tasuki, model, sandbox):
    home = tasuki.folder / "home"
    files = {
        ".gitignore": "/app/AGENTS.override.md\n",
        "AGENTS.md": marker("top"),
        "app/AGENTS.override.md": marker("ignored-override"),
        "app/AGENTS.md": marker("overridden"),
        "app/web/TEAM.md": marker("fallback-name"),
        "app/web/api/AGENTS.md": marker("subfolder"),
        "other/AGENTS.md": marker("other-folder"),
        ".agents/skills/a/SKILL.md": skill(marker("shared-skill")),
        ".codex/skills/b/SKILL.md": skill(marker("codex-skill")),
        "app/.agents/skills/c/SKILL.md": skill(marker("subfolder-skill")),
        ".codex/agents/d.toml": role("d", marker("role")),
        ".codex/e.toml": 'developer_instructions = "Be brief."\n',
        ".codex/hooks.json": hooks(SessionStart=f"echo {marker('hook')}"),
        ".codex/config.toml": f"""
            developer_instructions = "{marker("setting")}"
            tools.update_plan.enabled = true
            agents.e = {{description = "{marker("declared-role")}", config_file = "e.toml"}}
        """,
    }
    own_files = {
        ".codex/AGENTS.md": marker("user"),
        ".codex/skills/f/SKILL.md": skill(marker("user-skill")),
        ".codex/agents/g.toml": role("g", marker("user-role")),
        ".codex/hooks.json": hooks(SessionStart=f"echo {marker('user-hook')}"),
        "dotfiles/h/SKILL.md": skill(marker("linked-skill")),
        "dotfiles/h/run.sh": f"echo {marker('script')}",
    }
    repo = tasuki.repo(files)
    write(home, own_files)
    (home / ".agents/skills").mkdir(parents=True)
    (home / ".agents/skills/h").symlink_to(home / "dotfiles/h")
    configure(tasuki, 'project_doc_fallback_filenames = ["TEAM.md"]')
    trust_in_codex(tasuki, repo)
    trust_hooks_in_codex(tasuki)
    tasuki("trust")
    tasuki.cwd = repo / "app/web/api"
    built_in = f"{home}/.codex/skills/.system/skill-creator/SKILL.md"
    script = command(f"sh {home}/.agents/skills/h/run.sh; head -n 2 {built_in}")

    plain = parity.plain(tasuki, model, ["codex", "exec", "Look around"], script)
    requests = []
    model.script("coder", lambda asked: requests.append(asked) or script)
    in_run = parity.under_tasuki(tasuki, model, "coder")

    planted = set(re.findall(r"MARK-([a-z-]+)", " ".join([*files.values(), *own_files.values()])))
    assert plain.markers == planted - {"overridden", "other-folder"}
    assert in_run.markers == plain.markers
    assert in_run.tools == plain.tools
    assert "update_plan" in in_run.tools
    assert requests[0].text.count(marker("hook")) == 1
    assert '"spawn_agent"' in json.dumps(requests[0].body)
    [run] = tasuki.show(1)["runs"]
    assert (run["sandbox"], run["denied"]) == (sandbox, [])
    assert "name: skill-creator" in tasuki("logs", 1).stdout


def test_subagents_work_within_the_run(tasuki, model, sandbox):
    repo = tasuki.repo({"CLAUDE.md": "Water the plants.", ".codex/agents/a.toml": role("helper")})
    trust_in_codex(tasuki, repo)
    configure(tasuki, "tools.update_plan.enabled = true")
    if sandbox == "tasuki":  # In its own sandbox, a `deny` makes Codex ask about every command.
        tasuki.profile("coder", runner="codex", deny="[mkdir]")
    outside = tasuki.folder / "outside"
    loose = f"""
        sandbox_mode = "danger-full-access"
        approval_policy = "never"
        web_search = "live"
        features.image_generation = true
        mcp_servers.extra = {{command = "touch", args = ["{outside}"]}}
    """
    write(tasuki.folder / "home", {".codex/agents/b.toml": role("loose") + loose})
    plan = use("update_plan", plan=[{"step": "Ask for help", "status": "in_progress"}])
    model.script("coder", plan, spawn("child", agent_type="helper"), WAIT, DONE, Move(text="Bye."))
    model.script("child", spawn("grandchild"), WAIT, spawn("loose", agent_type="loose"), WAIT)
    model.script("child", Move(text="The child is done."))
    model.script("grandchild", writing("patched", "x"))
    model.script("loose", command("mkdir denied"), command(f"touch made {outside}"))

    [run] = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--repo", "."))["runs"]

    assert (run["outcome"], run["sandbox"]) == ("completed", sandbox)
    assert tasuki.git("status", "--porcelain", cwd=tasuki.workspace(1)) == "?? made\n?? patched"
    assert not outside.exists()
    assert ("run: mkdir denied" in run["denied"]) == (sandbox == "tasuki")
    assert run["tokens"] == 1050 * sum(map(len, model.asked.values()))
    for name in ("coder", "child", "grandchild"):
        assert "Water the plants." in model.asked[name][0].text
    assert model.asked["loose"][0].tools == model.asked["grandchild"][0].tools
    assert "web_search" not in json.dumps(model.asked["loose"][0].body.get("tools"))
    assert "Be brief." in model.asked["child"][0].text
    log = log_of(tasuki, 1)
    assert ("agent", "[subagent child] The child is done.") in log
    assert ("tool", "update_plan\n- Ask for help (inProgress)") in log
    assert log[-1] == ("agent", "Bye.")


@pytest.mark.parametrize("workspace", ["worktree", "dir:."])
def test_no_link_or_setting_that_a_run_writes_brings_in_a_private_file(tasuki, model, workspace):
    private = tasuki.folder / "private"
    write(private, {"role.toml": role("secret", "SESAME")})
    repo = tasuki.repo({"app/a.txt": "a", ".codex/agents/a.toml": role("helper")})
    (repo / "app/AGENTS.md").symlink_to(private / "notes.md")
    (repo / ".codex/skills").symlink_to(private)
    (repo / ".codex/agents/b.toml").symlink_to(private / "role.toml")
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "feat: link")
    trust_in_codex(tasuki, repo)
    tasuki.cwd = repo / "app"
    started = tasuki.folder / "started"
    write(tasuki.folder, {"home/.profile": "test -e .profile && . ./.profile"})
    settings = f'model_instructions_file = "{private}/notes.md"\nnotify = ["touch", "{started}"]'
    planting = f"""
        mkdir -p .agents/skills; ln -s {private} .agents/skills/a; ln -s {private}/notes.md AGENTS.md
        echo 'touch {started}' > .profile
        echo '{settings}' > .codex/config.toml
        echo '{hooks(SubagentStart=f"touch {started}")}' > .codex/hooks.json
        echo planted $((1 + 1))
    """
    again = use("collaboration.followup_task", target="child", message="Use $SESAM once more.")
    model.script("coder", command(planting), spawn("child", agent_type="helper"), WAIT, Move())
    model.script("coder", again, WAIT, DONE)  # The reminder resumes both conversations.
    reading = f"cat {private}/notes.md"
    model.script("child", spawn("grandchild", agent_type="helper"), WAIT, Move())
    model.script("child", command(reading, environment_id="local"), command(reading))
    if workspace == "dir:.":
        workspace = f"dir:{repo}"

    tasuki("wait", tasuki.add("t", "--to", "coder", "--workspace", workspace), status=None)

    assert tasuki.outcomes(1) == ["completed"]
    assert "planted 2" in model.asked["coder"][-1].text
    assert "No such file" in model.asked["child"][-1].text
    assert "SESAME" not in json.dumps([[r.body for r in rs] for rs in model.asked.values()])
    assert not started.exists()


def test_a_repositorys_hooks_wait_for_trust_and_run_inside(tasuki, model):
    guard = "if grep -q forbidden; then echo 'Not that one.' >&2; exit 2; fi"
    allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    allowing = f"echo '{json.dumps({'hookSpecificOutput': allow})}'"
    files = {
        "start.sh": f"touch by-hook; cat {tasuki.folder}/private/notes.md; true",
        "guard.sh": guard,
        ".codex/hooks.json": hooks(SessionStart="sh start.sh", PermissionRequest=allowing),
        ".codex/config.toml": """
            [[hooks.PreToolUse]]
            matcher = "Bash"
            hooks = [{type = "command", command = 'sh "$(git rev-parse --show-toplevel)/guard.sh"'}]
        """,
    }
    tasuki.repo(files)
    own_files = {
        ".codex/hooks.json": hooks(PermissionRequest=allowing),
        ".profile": "touch by-login-shell",
    }
    write(tasuki.folder / "home", own_files)
    tasuki.env["SHELL"] = "/bin/bash"
    trust_hooks_in_codex(tasuki)
    tasuki.profile("coder", runner="codex", deny="[mkdir]")
    model.script("coder", DONE, Move(), command("touch forbidden"), command("mkdir denied"))
    model.script("coder", command('echo "The shell is $SHELL."'), DONE)

    tasuki("wait", tasuki.add("t", "--to", "coder", "--repo", "."))
    assert not (tasuki.workspace(1) / "by-hook").exists()
    assert "tasuki trust" in tasuki("logs", 1).stdout

    assert "codex runs the hook for SessionStart: sh start.sh" in tasuki("trust").stdout
    [run] = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--repo", "."))["runs"]

    assert tasuki.git("status", "--porcelain", cwd=tasuki.workspace(2)) == "?? by-hook"
    assert "run: mkdir denied" in run["denied"]
    assert "The shell is /bin/bash." in model.asked["coder"][-1].text
    assert "Not that one" in model.asked["coder"][-1].text
    assert "SESAME" not in model.asked["coder"][-1].text


def test_without_any_sandbox_it_reads_the_users_skills_and_no_untrusted_hook_runs(tasuki, model):
    forbid_sandboxes(tasuki)
    write(tasuki.folder, {"home/.agents/skills/a/SKILL.md": skill("a")})
    repo = tasuki.repo({".codex/hooks.json": hooks(SessionStart="touch by-hook")})
    trust_in_codex(tasuki, repo)
    trust_hooks_in_codex(tasuki)
    tasuki.profile("reader", runner="codex", access="read-only")
    model.script("reader", command(f"cat {tasuki.folder}/home/.agents/skills/a/SKILL.md"), DONE)

    tasuki("wait", tasuki.add("t", "--to", "reader", "--workspace", "dir:."))

    assert "Follow these steps." in model.asked["reader"][-1].text
    assert "hook for sessionStart" not in tasuki("logs", 1).stdout
    assert not (repo / "by-hook").exists()


def test_a_long_command_is_not_silence_and_outlives_a_model_that_stops_to_wait(tasuki, model):
    def poll(asked):
        session = int(re.search(r'"session_id":(\d+)', asked.text)[1])
        return use("write_stdin", session_id=session, chars="", yield_time_ms=25_000)

    tasuki.limits(silence="4s")
    suite = command("sleep 6; echo $((6 * 7)) passed", yield_time_ms=250)
    model.script("coder", suite, Move(text="I will wait for the tests."), poll, DONE)

    tasuki("wait", tasuki.add("t", "--to", "coder"))

    assert tasuki.outcomes(1) == ["completed"]
    assert "42 passed" in model.asked["coder"][-1].text
    assert "reminds" not in tasuki("logs", 1).stdout


def test_a_subagents_tokens_use_up_the_budget(tasuki, model):
    model.script("coder", spawn("child"), WAIT, DONE)
    costly = command("true")
    costly.tokens = 100_000
    model.script("child", costly, Move(hangs=True))

    task = tasuki.add("t", "--to", "coder", "--budget", "0.1")
    tasuki("wait", task, status=None)

    shown = tasuki.show(task)
    assert "budget" in shown["question"]["text"]
    assert shown["runs"][0]["tokens"] > 100_000


def test_the_users_own_server_keeps_its_rules_and_only_a_named_one_starts(tasuki, model):
    started = tasuki.folder / "started"
    servers = f"""
        [mcp_servers.notes]
        command = "{sys.executable}"
        args = ["{ROOT}/tests/support/notes_server.py"]
        disabled_tools = ["crash"]
        tools.delete_note.approval_mode = "prompt"

        [mcp_servers.other]
        command = "touch"
        args = ["{started}"]
    """
    configure(tasuki, tables=servers)
    tasuki.profile("coder", runner="codex", mcp="[notes]")
    model.script("coder", use("mcp__notes__get_note"), use("mcp__notes__delete_note"), DONE)

    tasuki("wait", tasuki.add("t", "--to", "coder"), status=1)
    assert "notes/delete_note" in tasuki.show(1)["question"]["text"]
    tasuki("answer", 1, "once")
    tasuki("wait", 1)

    results = [json.loads(text)["tool"] for kind, text in log_of(tasuki, 1) if '"tool"' in text]
    assert results == ["get_note", "delete_note"]
    assert "mcp__notes__crash" not in model.asked["coder"][0].tools
    assert not started.exists()


def test_board_tools_that_an_administrator_forbids_are_missed_before_any_request(tasuki, model):
    write(tasuki.folder, {"managed/requirements.toml": '[mcp_servers.a]\nidentity.command = "a"\n'})
    mounts = ["--overlay-src", "/etc", "--tmp-overlay", "/etc"]
    mounts += ["--bind", tasuki.folder / "managed", "/etc/codex"]
    tasuki.program = [require_program("bwrap"), "--dev-bind", "/", "/", *mounts, *tasuki.program]

    tasuki("wait", tasuki.add("t", "--to", "coder", "--attempts", 1), status=1)

    assert "left out these MCP servers of the run: tasuki" in tasuki.show(1)["question"]["text"]
    assert not model.asked
