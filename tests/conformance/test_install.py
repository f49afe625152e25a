"""After `tasuki install`, each real agent can use Tasuki from its own conversation."""

import json
import subprocess
import tomllib

import pytest
from support.files import write
from support.scripted_model import Move, board

VERBS = {"orchestrate", "add", "list", "show", "comment", "inbox", "answer", "start", "wait"}


def chat(tasuki, agent, words):
    argv = {
        "claude": ["--print", "--allowedTools", "mcp__tasuki", "--", words],
        "codex": [
            "exec",
            "-c",
            'mcp_servers.tasuki.default_tools_approval_mode="approve"',
            "-c",
            "mcp_servers.tasuki.required=true",
            words,
        ],
        "gemini": [
            "--skip-trust",
            "--allowed-mcp-server-names=tasuki",
            "--yolo",
            "--prompt",
            words,
        ],
    }[agent]
    options = {"cwd": tasuki.cwd, "env": tasuki.env, "stdin": subprocess.DEVNULL, "timeout": 200}
    done = subprocess.run([tasuki.bin / agent, *argv], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_once_installed_the_real_agent_has_the_skill_and_starts_a_workflow_whose_runs_lack_its_verbs(
    tasuki, model, project, agent
):
    model.serve(agent)
    tasuki.profile("planner", runner=agent, access="read-only")
    tasuki("install", agent)
    model.script(
        "chat", board("orchestrate", goal="新しくする", timeout=150), Move(text="計画はこちら。")
    )
    model.script("planner", board("complete", summary="A plan.", report="1. 手順はひとつ"))

    said = chat(
        tasuki, agent, "$orchestrate 新しくする" if agent == "codex" else "/orchestrate 新しくする"
    )

    first, second = model.asked["chat"]
    offered = json.dumps(first.body, ensure_ascii=False)
    assert "「テスト実行して」" in offered
    assert "Never choose for the person" in offered or agent == "gemini"  # which loads it on demand
    assert "1. 手順はひとつ" in second.text
    assert "計画はこちら。" in said
    assert tasuki.show(1)["question"]["kind"] == "paused"
    assert model.asked["planner"][0].board_tools & VERBS == {"list", "show", "comment"}


OWN = {
    "claude": (
        ".claude.json",
        '{"mine": "私の設定", "mcpServers": {"mine": {"type": "stdio", "command": "true"}}}',
    ),
    "codex": (
        ".codex/config.toml",
        '# 私の設定\nmcp_servers.mine.command = "true"\nmodel = "mine"  # best\n\n[tui]\nx = 1\n',
    ),
    "gemini": (
        ".gemini/settings.json",
        '{\n  // 私の設定\n  "mcpServers": {"mine": {"env": {"A": "$GEMINI_API_KEY"}}}\n}\n',
    ),
}


@pytest.mark.parametrize("agent", OWN)
def test_installing_is_repeatable_keeps_other_settings_and_can_be_undone(tasuki, model, agent):
    model.serve(agent)
    name, text = OWN[agent]
    write(home := tasuki.folder / "home", {name: text})
    path = home / (".gemini/extensions/tasuki/gemini-extension.json" if agent == "gemini" else name)

    def entry():
        now = path.read_text()
        return (
            tomllib.loads(now)["mcp_servers"] if agent == "codex" else json.loads(now)["mcpServers"]
        )["tasuki"]

    tasuki("install", agent)
    once = entry()
    assert once["args"][-3:] == ["-m", "tasuki", "mcp"]
    assert "dummy" not in str(once)
    path.write_text(
        path.read_text().replace("TASUKI_HOME", "MY_OWN").replace(once["command"], "/moved/python")
    )
    tasuki("install", agent)
    assert entry() == once | {"env": once["env"] | {"MY_OWN": str(tasuki.home)}}

    assert len(tasuki.json("install", agent, "--undo")["changed"]) == 2
    left = (home / name).read_text()
    assert (
        json.loads(text).items() <= json.loads(left).items() if agent == "claude" else left == text
    )
    assert not list(home.glob(f".{agent}/*/orchestrate")) + list(home.glob(".gemini/extensions/*"))
    assert tasuki.json("install", agent, "--undo")["changed"] == []
