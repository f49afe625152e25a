"""Profiles, workflow files, settings and trust."""

import pytest
from support.files import write

pytestmark = pytest.mark.sqlite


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
        return tasuki.json(
            "wait", tasuki.add("t", "--repo", ".", "--run", "ls; echo ${AWS_REGION:+has-it}")
        )["runs"][0]["summary"]

    assert "tasuki trust" in tasuki("add", "t", "--repo", ".").stderr
    assert seen() == ""
    assert "echo helping" in tasuki.refused("add", "t", "--to", "helper")
    assert "commit without asking" in tasuki.refused("run", "ship", "goal")

    assert "touch set-up" in tasuki("trust").stdout
    assert seen().split() == ["set-up", "has-it"]
    tasuki("add", "t", "--to", "helper")

    write(repo, {".tasuki/agents/helper.md": "---\ncommand: echo something else\n---\n"})
    assert "tasuki trust" in tasuki.refused("add", "t", "--to", "helper")


def test_a_repository_cannot_set_caps(tasuki):
    tasuki.repo({".tasuki/config.toml": "[limits]\nbudget = 1000\n"})
    assert "Unknown key 'limits'" in tasuki.refused("add", "t", "--repo", ".")
