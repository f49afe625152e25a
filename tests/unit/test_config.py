"""Profiles, workflow files and settings are read as written, or refused with the reason."""

import pytest
from support.files import write

from tasuki.config import profiles, settings
from tasuki.config.catalog import Catalog, for_run
from tasuki.domain.errors import Invalid
from tasuki.domain.project import ProjectConfig


def test_a_profile_as_people_save_it(tmp_path):
    path = tmp_path / "査読者.md"
    lines = [
        "\ufeff",
        "--- ",
        "Access: Read Only",
        "env: NPM_TOKEN",
        "model:",
        "concurrency: '2'",
        "---",
        "",
        "読む。",
    ]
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
        ("---\nenv: A, B\n---\n", "list of variable names"),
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
        ("cancel = {run = 'x'}", "cannot be the name of a step"),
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


@pytest.mark.parametrize("runner", ["codex", "gemini"])
def test_a_run_delegates_to_its_own_agent(tmp_path, runner):
    profiles = for_run(tmp_path, ProjectConfig(), runner)
    assert profiles.profile("planner").runner == runner
