"""Trust depends on what a repository asks for, and not on the words in which Tasuki shows that."""

from hashlib import sha256
from types import SimpleNamespace

import pytest

from tasuki.config import trust
from tasuki.config.settings import RepoSettings, Worktree
from tasuki.domain.messages import privileges as wording
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Action
from tasuki.workflows.definition import Step, Workflow

STEPS = (Step("build", run="make", must_pass=("make test",)), Step("commit", action=Action.COMMIT))
# The first release stored a digest of each of these lines.
FIRST_RELEASE = [
    "a new worktree runs: npm ci {x}\n",
    "every run gets the variable NPM_TOKEN",
    "profile 係 runs: ./agent",
    "profile 係 may run: git log",
    "profile 係 uses the web unasked",
    "profile 係 gets the variable KEY",
    "workflow ship works in dir:/srv",
    "workflow ship, step build runs: make",
    "workflow ship, step build runs: make test",
    "workflow ship, step commit does a commit unasked",
    "opencode loads plugin.js (ba7816bf8f01cfea4141)",
]


def digest(text):
    return sha256(text.encode()).hexdigest()


def asked_for(repo, command="./agent"):
    (repo / "plugin.js").write_text("abc")
    return [
        *trust.of_settings(
            RepoSettings(env=("NPM_TOKEN",), worktree=Worktree(setup=("npm ci {x}\n",)))
        ),
        *trust.of_profile(
            Profile("係", command=command, allow=("git log",), web=True, env=("KEY",))
        ),
        *trust.of_workflow(Workflow("ship", "", "dir:/srv", STEPS)),
        *trust.of_agent_files(repo, SimpleNamespace(PROGRAM="opencode", LOADS=["*.js"])),
    ]


@pytest.fixture(params=["by the first release", "by this one"])
def home(request, tmp_path):
    """A home in which the repository at `tmp_path` is trusted."""
    home = tmp_path / "home"
    trust.grant(home, tmp_path, asked_for(tmp_path))
    if request.param == "by the first release":
        (home / "trust" / digest(str(tmp_path))).write_text(
            "".join(f"{digest(line)}\n" for line in FIRST_RELEASE)
        )
    return home


def test_trust_holds_when_the_wording_changes(home, tmp_path, monkeypatch):
    later = ("sandbox", "mcp", "hook")
    in_first_release = {code for code in wording.TEXTS if not any(word in code for word in later)}
    assert {privilege.code for privilege in asked_for(tmp_path)} == in_first_release
    monkeypatch.setattr(wording, "TEXTS", dict.fromkeys(wording.TEXTS, "別の言葉"))
    assert trust.not_granted(home, tmp_path, asked_for(tmp_path)) == []


def test_a_changed_command_needs_trust_again(home, tmp_path):
    [lacking] = trust.not_granted(home, tmp_path, asked_for(tmp_path, command="./other"))
    assert (lacking.code, lacking.params["command"]) == ("privileges.profile_command", "./other")


def test_the_record_is_a_digest_of_the_code_and_the_parameters(tmp_path):
    trust.grant(tmp_path, tmp_path, trust.of_profile(Profile("a", command="b")))
    stored = (tmp_path / "trust" / digest(str(tmp_path))).read_text()
    assert (
        stored == digest('["privileges.profile_command", {"command": "b", "profile": "a"}]') + "\n"
    )
