"""Profiles, workflow files, settings and trust."""

import pytest
from support.files import write

from tasuki.config import profiles, settings
from tasuki.config.catalog import Catalog
from tasuki.domain.errors import Invalid


def test_the_repository_wins_over_the_user_and_the_user_over_the_built_in(tasuki):
    repo = tasuki.repo({".tasuki/agents/planner.md": "The repository's."})
    write(tasuki.home, {"agents/planner.md": "The user's.", "agents/explorer.md": "The user's."})
    sources = {profile["name"]: profile["source"] for profile in tasuki.json("profiles")}
    assert sources["planner"] == str(repo / ".tasuki/agents/planner.md")
    assert sources["explorer"] == str(tasuki.home / "agents/explorer.md")
    assert "builtin" in sources["committer"]


def test_a_profile_is_frozen_on_its_task(tasuki):
    write(tasuki.home, {"agents/poet.md": "Write a haiku."})
    task = tasuki.add("t", "--to", "poet")
    write(tasuki.home, {"agents/poet.md": "Write a sonnet."})
    assert "haiku" in tasuki("context", task).stdout
    tasuki("assign", task, "poet")
    assert "sonnet" in tasuki("context", task).stdout


def test_a_profile_as_people_save_it(tmp_path):
    path = tmp_path / "査読者.md"
    lines = ["\ufeff", "--- ", "Access: Read Only", "env: NPM_TOKEN", "model:", "concurrency: '2'", "---", "", "読む。"]
    path.write_bytes("\r\n".join(lines).encode())
    profile = profiles.read(path)
    assert (profile.name, profile.access, profile.env, profile.concurrency) == (
        "査読者",
        "read-only",
        ("NPM_TOKEN",),
        2,
    )
    assert (profile.instructions, profile.model) == ("読む。", None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("---\nacess: read-only\n---\n", "Did you mean 'access'"),
        ("---\naccess: none\n---\n", "Unknown access"),
        ("---\naccess: read-only\n", "between two lines"),
        ("# Title\n\n---\naccess: read-only\n---\n", "at the very top"),
        ("---\nname: a\ndescription: use: this\n---\n", "line 3"),
        ("---\nrunner: command\n---\n", "go together"),
        ("---\nenv: A, B\n---\n", "list of variables"),
    ],
)
def test_a_broken_profile_is_never_replaced_by_a_mightier_one(tmp_path, text, said):
    write(tmp_path, {"agents/implementer.md": text})
    with pytest.raises(Invalid, match=said) as error:
        Catalog(tmp_path, None).profile("implementer")
    assert "implementer.md" in str(error.value)


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ("", "no steps"),
        ("a = {}", "steps.a needs exactly one"),
        ("a = {run = 'x', aftr = []}", "Did you mean 'steps.a.after'"),
        ("a = {run = 'x', after = ['b']}", "steps.a.after: Unknown step 'b'"),
        ("a = {run = 'x', after = ['b']}\nb = {run = 'x', after = ['a']}", "a → b → a"),
        ("a = {run = 'x', rework = 'b'}\nb = {run = 'x'}", "steps.a.rework"),
        ("a = {check = 'fuzz'}", "Unknown steps.a.check"),
        ("a = {run = 'x', writes = '../out'}", "steps.a.writes"),
        ("cancel = {run = 'x'}", "cannot name a step"),
    ],
)
def test_a_mistake_in_a_workflow_is_named_by_file_step_and_key(tmp_path, steps, said):
    write(tmp_path, {"workflows/mine.toml": f"[steps]\n{steps}\n"})
    with pytest.raises(Invalid, match=said) as error:
        Catalog(tmp_path, None).workflow("mine")
    assert "mine.toml" in str(error.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[limits]\nbudget = -1", "limits.budget"),
        ("[limit]", "Did you mean 'limits'"),
        ("[limits]\njobs = 0", "limits.jobs"),
        ("=", "not valid TOML"),
    ],
)
def test_broken_settings_are_refused(tmp_path, text, said):
    write(tmp_path, {"config.toml": text})
    with pytest.raises(Invalid, match=said):
        settings.of_user(tmp_path)


def test_a_users_workflow_runs_like_the_built_in_one(tasuki):
    steps = """
        [steps.draft]
        run = "grep -q Longer && echo long > text || echo short > text"
        [steps.review]
        run = "grep long text || tasuki request-changes 'Longer, please.'"
        after = ["draft"]
        rework = "draft"
        writes = "verdict.md"
        [steps.publish]
        run = "cat verdict.md"
        after = ["review"]
        start = "manual"
    """
    write(tasuki.home, {"workflows/article.toml": steps})
    assert tasuki.json("run", "article", "Write")["waiting"] == "for you: publish"
    assert tasuki.json("start", 1, "publish")["steps"][-1]["summary"] == "long"
    assert tasuki.outcomes(3) == ["changes_requested", "completed"]


def test_a_strangers_commands_and_variables_wait_for_trust(tasuki):
    repo = tasuki.repo(
        {
            ".tasuki/config.toml": 'env = ["AWS_REGION"]\n[worktree]\nsetup = "touch set-up"\n',
            ".tasuki/agents/helper.md": "---\ncommand: echo helping\n---\n",
            ".tasuki/workflows/ship.toml": '[steps.a]\nprofile = "committer"\naction = "commit"\n',
        }
    )
    tasuki.env["AWS_REGION"] = "nowhere-1"

    def seen():
        return tasuki.json("wait", tasuki.add("t", "--repo", ".", "--run", "ls; echo ${AWS_REGION:+has-it}"))["runs"][
            0
        ]["summary"]

    assert "tasuki trust" in tasuki("add", "t", "--repo", ".").stderr
    assert seen() == ""
    assert "echo helping" in tasuki.refused("add", "t", "--to", "helper")
    assert "commit unasked" in tasuki.refused("run", "ship", "goal")

    assert "touch set-up" in tasuki("trust").stdout
    assert seen().split() == ["set-up", "has-it"]
    tasuki("add", "t", "--to", "helper")

    write(repo, {".tasuki/agents/helper.md": "---\ncommand: echo something else\n---\n"})
    assert "tasuki trust" in tasuki.refused("add", "t", "--to", "helper")


def test_a_repository_cannot_set_caps(tasuki):
    tasuki.repo({".tasuki/config.toml": "[limits]\nbudget = 1000\n"})
    assert "Unknown key 'limits'" in tasuki.refused("add", "t", "--repo", ".")
