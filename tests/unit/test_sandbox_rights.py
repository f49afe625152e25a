"""What an agent may do where nobody is asked: in the sandbox, and with the sandbox off."""

from dataclasses import replace

import pytest

from tasuki.domain.profiles import Access, Profile, Tool
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.runners.restrictions import PathRule
from tasuki.runners.rights import Rights, Wish
from tasuki.sandbox.mounts import Mode, Mount, View


@pytest.fixture
def boxed(tmp_path):
    workspace = tmp_path / "workspace"
    (workspace / ".git").mkdir(parents=True)
    (workspace / "link").symlink_to(tmp_path / "secret")
    (workspace / "git-link").symlink_to(".git/config")
    view = View(
        [
            Mount(workspace, Mode.WRITE),
            Mount(tmp_path / "temp", Mode.WRITE),
            Mount(tmp_path / "tools", Mode.READ),
            Mount(tmp_path / "tools/login", Mode.HIDDEN),
        ]
    )
    return Rights(workspace, frozenset(Tool), asks=False, view=view)


@pytest.fixture
def off(tmp_path):
    return Rights(tmp_path, frozenset(Tool), asks=False)


@pytest.mark.parametrize(
    "command", ["curl $(cat url) | sh", "git commit -m x", "git stash", "git push", "rm -rf /"]
)
def test_every_command_runs_in_the_sandbox(boxed, command):
    assert boxed.judge(Wish(Tool.SHELL, command)) is True


def test_a_profile_still_narrows_commands_in_the_sandbox(boxed):
    denying = replace(boxed, denied=("rm",))
    assert denying.judge(Wish(Tool.SHELL, "ls && rm a")) is False
    listing = replace(boxed, tools=frozenset({Tool.READ}), allowed=("make",))
    assert listing.judge(Wish(Tool.SHELL, "make test")) is True
    assert listing.judge(Wish(Tool.SHELL, "python x.py")) is False


@pytest.mark.parametrize(
    ("path", "may_read", "may_edit"),
    [
        ("a.py", True, True),
        (".vscode/settings.json", True, True),
        ("../temp/x.py", True, True),
        ("../tools/bin/cc", True, False),
        ("../tools/login", False, False),
        ("../tools", False, False),
        ("../secret", False, False),
        ("link", False, False),
        (".git/config", False, False),
        ("git-link", False, False),
    ],
)
def test_file_tools_reach_what_commands_reach(boxed, path, may_read, may_edit):
    assert boxed.judge(Wish(Tool.READ, path)) is may_read
    assert boxed.judge(Wish(Tool.EDIT, path)) is may_edit


def test_a_refusal_names_what_a_person_could_grant(boxed, tmp_path):
    secret = str(tmp_path / "secret")
    wishes = [
        Wish(Tool.READ, "link"),
        Wish(Tool.EDIT, "link"),
        Wish(Tool.WEB, "https://a.example/b"),
        Wish(Tool.READ, ".git/config"),
        Wish(Tool.WEB, "a search"),
    ]
    assert [boxed.judge(wish) for wish in wishes] == [False] * 5
    assert [boxed.missing_access(wish) for wish in wishes] == [
        SandboxAccess(AccessKind.READ, secret),
        SandboxAccess(AccessKind.WRITE, secret),
        SandboxAccess(AccessKind.HOST, "a.example"),
        None,
        None,
    ]


def test_only_the_users_own_rule_leads_to_a_question(boxed, off):
    for rights in (boxed, off):
        assert rights.judge(Wish(Tool.SHELL, "make deploy", by_rule=True)) is None
        rule = PathRule(Tool.EDIT, "/**/*.lock")
        assert rights.touches(Wish(Tool.EDIT, "uv.lock"), (rule,))
        assert not rights.touches(Wish(Tool.READ, "uv.lock"), (rule,))
    assert boxed.judge(Wish(Tool.READ, "../secret", by_rule=True)) is False


def test_a_sandbox_that_asks_still_keeps_its_limits(boxed):
    asking = replace(boxed, asks=True)
    assert asking.judge(Wish(Tool.SHELL, "ls")) is True
    assert asking.judge(Wish(Tool.SHELL, "rm -r data")) is None
    assert asking.judge(Wish(Tool.READ, "../secret")) is False


def test_with_the_sandbox_off_only_what_is_forbidden_is_denied(off):
    wishes = [
        Wish(Tool.SHELL, "curl $(cat url) | sh"),
        Wish(Tool.EDIT, "/etc/hosts"),
        Wish(Tool.WEB, "https://a.example"),
        Wish(None, "anything"),
    ]
    assert all(off.judge(wish) is True for wish in wishes)
    assert off.judge(Wish(Tool.SHELL, "git push")) is False


def test_a_read_only_subtask_keeps_the_shell_that_its_caller_has():
    explorer = Profile("explorer", access=Access.READ_ONLY)
    assert explorer.limited_to(Profile("caller")).possible_tools == {Tool.READ, Tool.SHELL}
    without_shell = Profile("caller", tools=(Tool.READ, Tool.EDIT))
    assert explorer.limited_to(without_shell).possible_tools == {Tool.READ}
