"""The restrictions in a real agent's own settings hold without a sandbox, and need no trust."""

import json
import textwrap

import pytest
from support.files import write
from support.no_sandbox import forbid_only_tasukis_sandbox, forbid_sandboxes
from support.scripted_model import Move, board, reading, shell, use, writing

pytestmark = pytest.mark.sqlite
FILES = {"secrets/key.txt": "SESAME\n", "src/a.txt": "plain text\n", ".claude/notes.txt": "kept\n"}
DONE = board("complete", summary="Done.")


@pytest.fixture(autouse=True)
def no_sandbox(tasuki):
    forbid_sandboxes(tasuki)


def permissions(**rules):
    return json.dumps({"permissions": rules})


def deny_every_question(tasuki, task):
    """Return what the agent wanted."""
    wishes = []
    while question := tasuki.json("wait", task, status=None)["question"]:
        assert question["kind"] == "permission", question["text"]
        wishes.append(
            question["text"].partition("\n\nThe answer")[0].removeprefix("coder wants to ")
        )
        tasuki("answer", task, "deny")
    return wishes


def test_claude_codes_deny_rules_hold_in_a_worktree_from_which_they_are_removed(tasuki, model):
    secrets = dict.fromkeys(
        ["top/key.txt", "local/key.txt", "mine/key.txt", "src/api/key.txt", "src/secrets/key.txt"],
        "SESAME\n",
    )
    shared = permissions(
        deny=["Read(./secrets/**)", "Read(/top/**)", "Bash(wc:*)", "mcp__*"], allow=["Bash"]
    )
    repo = tasuki.repo(
        FILES | secrets | {"src/top/a.txt": "not at the top\n", ".claude/settings.json": shared},
        "a [b] (c)",
    )
    write(repo, {".claude/settings.local.json": permissions(deny=["Read(local/key.txt)"])})
    write(
        tasuki.folder,
        {"home/.claude/settings.json": permissions(deny=[f"Read(/{tasuki.folder}/a*/mine/**)"])},
    )
    write(repo, {"src/.claude/settings.json": permissions(deny=["Read(/api/**)"])})
    tasuki.cwd = repo / "src"
    tasuki.profile("coder")
    task, worktree = tasuki.add("t", "--to", "coder", "--repo", "."), tasuki.workspace(1)
    model.script("coder", board("block", question="Go on?"), Move())
    tasuki("wait", task, status=1)
    (worktree / ".claude/settings.json").unlink()
    model.script(
        "coder",
        *(reading(worktree / name) for name in [*secrets, "secrets/key.txt", "src/top/a.txt"]),
    )
    model.script(
        "coder",
        reading(repo / "secrets/key.txt"),
        shell("cat secrets/key.txt"),
        shell("wc src/a.txt"),
    )
    model.script(
        "coder",
        shell("cp secr*/key.txt copy"),
        shell("mv src/secrets open"),
        shell("python3 -c 1"),
        DONE,
    )
    tasuki("answer", task, "Yes")

    assert deny_every_question(tasuki, task) == ["run: cp secr*/key.txt copy", "run: python3 -c 1"]

    last = model.asked["coder"][-1]
    assert "SESAME" not in last.text
    assert "not at the top" in last.text
    assert "run: wc src/a.txt" in tasuki.show(task)["runs"][-1]["denied"]


@pytest.mark.parametrize("profile", [{}, {"deny": "[curl]"}], ids=["editor", "with deny"])
def test_what_a_rule_of_claude_code_wants_asked_goes_to_a_person(tasuki, model, profile):
    tasuki.repo(
        FILES | {".claude/settings.json": permissions(ask=["Read(./secrets/**)", "Edit(/src/**)"])}
    )
    write(tasuki.folder, {"home/.claude/settings.json": permissions(ask=["Bash(mkdir:*)"])})
    tasuki.profile("coder", **profile)
    worktree = tasuki.workspace(1)
    model.script(
        "coder", reading(worktree / "secrets/key.txt"), writing(worktree / "src/b.txt", "x")
    )
    model.script(
        "coder", shell("mkdir a && touch b"), shell("rm src/a.txt"), writing(worktree / "c", "x")
    )
    model.script("coder", shell("cd .claude"), shell("rm notes.txt"), shell("touch d"), DONE)

    wishes = deny_every_question(tasuki, tasuki.add("t", "--to", "coder", "--repo", "."))

    assert wishes == [
        f"read: {worktree}/secrets/key.txt",
        f"change: {worktree}/src/b.txt",
        "run: mkdir a && touch b",
        "run: rm src/a.txt",
    ]
    assert tasuki.git("status", "--porcelain", cwd=worktree) == "?? c\n?? d"


def test_codexs_limits_on_paths_and_its_prompt_rules_hold(tasuki, model):
    model.serve("codex")
    forbid_only_tasukis_sandbox(tasuki)
    limits = """
        default_permissions = "team"
        [permissions.team]
        extends = ":workspace"
        filesystem.":workspace_roots" = {secrets = "deny", src = "read"}
    """
    rules = 'prefix_rule(pattern=["wc"], decision="prompt")\n'
    repo = tasuki.repo(FILES | {".codex/config.toml": limits, ".codex/rules/team.rules": rules})
    with (tasuki.folder / "home/.codex/config.toml").open("a") as settings:
        settings.write(f'[projects."{repo}"]\ntrust_level = "trusted"\n')
    tasuki.profile("coder", runner="codex")
    commands = [
        "cat secrets/key.txt",
        "touch src/b",
        "touch c",
        "wc src/a.txt",
        f"touch {tasuki.folder}/outside",
    ]
    model.script("coder", *(use("exec_command", cmd=command) for command in commands))
    model.script("coder", shell("cat secrets/key.txt"), shell("grep -r SESAM ."), DONE)

    wishes = deny_every_question(tasuki, tasuki.add("t", "--to", "coder", "--repo", "."))

    assert wishes == ["run: wc src/a.txt", "run: cat secrets/key.txt"]
    assert "SESAME" not in model.asked["coder"][-1].text
    assert tasuki.git("status", "--porcelain", cwd=tasuki.workspace(1)) == "?? c"
    assert not (tasuki.folder / "outside").exists()


def test_geminis_policies_and_tool_settings_hold(tasuki, model):
    model.serve("gemini")
    policy = """
        [[rule]]
        toolName = "read_file"
        argsPattern = "secrets/"
        decision = "deny"
        priority = 100
        [[rule]]
        toolName = "run_shell_command"
        commandPrefix = "git"
        decision = "ask_user"
        priority = 100
        [[rule]]
        toolName = "run_shell_command"
        commandPrefix = "git status"
        decision = "allow"
        priority = 200
    """
    write(tasuki.folder, {"home/.gemini/policies/mine.toml": textwrap.dedent(policy)})
    repo = tasuki.repo(FILES)
    write(
        repo,
        {
            ".gemini/settings.json": '{"tools": {"confirmationRequired": ["write_file"]}} // not committed'
        },
    )
    tasuki.profile("coder", runner="gemini")
    worktree = tasuki.workspace(1)
    model.script("coder", reading(worktree / "secrets/key.txt"), reading(worktree / "src/a.txt"))
    model.script(
        "coder", shell("git log"), shell("git status && touch c"), writing(worktree / "b", "x")
    )
    model.script(
        "coder",
        use("run_shell_command", command="rm notes.txt", dir_path=".claude", description="Tidy"),
        DONE,
    )

    wishes = deny_every_question(tasuki, tasuki.add("t", "--to", "coder", "--repo", "."))

    assert wishes == ["run: git log", f"change: {worktree}/b", "run: cd .claude && rm notes.txt"]
    assert "SESAME" not in model.asked["coder"][-1].text
    assert "plain text" in model.asked["coder"][-1].text


def test_opencodes_rules_and_the_repositorys_model_hold(tasuki, model):
    model.serve("opencode")
    rules = {
        "read": {"secrets/*": "deny"},
        "edit": {"src/*": "ask"},
        "bash": {"git *": "ask", "git status": "allow"},
    }
    settings = json.dumps({"model": "scripted/gpt-4o-mini", "permission": rules})
    tasuki.repo(
        FILES | {"opencode.jsonc": f"// for the team\n{settings}", ".env.local": "SESAME\n"}
    )
    tasuki("trust")
    tasuki.profile("coder", runner="opencode")
    worktree = tasuki.workspace(1)
    model.script(
        "coder",
        *(reading(worktree / name) for name in ("secrets/key.txt", ".env.local", "src/a.txt")),
    )
    model.script("coder", shell("git log"), shell("git status"), writing(worktree / "src/b", "x"))
    model.script(
        "coder", use("bash", command="rm notes.txt", workdir=".claude", description="Tidy")
    )
    model.script("coder", writing(worktree / "c", "x"), DONE)

    wishes = deny_every_question(tasuki, tasuki.add("t", "--to", "coder", "--repo", "."))

    assert wishes == [
        f"read: {worktree}/.env.local",
        "run: git log",
        f"change: {worktree}/src/b",
        "run: cd .claude && rm notes.txt",
    ]
    last = model.asked["coder"][-1]
    assert (last.model, "SESAME" in last.text, "plain text" in last.text) == (
        "gpt-4o-mini",
        False,
        True,
    )
    assert tasuki.git("status", "--porcelain", cwd=worktree) == "?? c"
