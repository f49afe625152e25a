"""An agent file of another tool never gets more rights than it states."""

import pytest

from tasuki.config import vendor_profiles
from tasuki.domain.errors import Invalid

ALL = "edit read shell web"


@pytest.mark.parametrize(
    ("vendor", "front", "tools", "allow", "deny"),
    [
        ("claude", "description: Anything", ALL, (), ()),
        ("claude", "tools: *", ALL, (), ()),
        ("claude", "tools: Read, Grep, Glob", "read", (), ()),
        ("claude", "tools: Read Write", "edit read", (), ()),
        ("claude", "Tools: [Read, WebFetch]", "read web", (), ()),
        ("claude", "tools:\n  - Read\n  - Bash", "read shell", (), ()),
        ("claude", "tools: []", "", (), ()),
        ("claude", "tools:", "", (), ()),
        ("claude", "tools: mcp__db__query, Task", "", (), ()),
        ("claude", "allowed-tools: Read", "read", (), ()),
        (
            "claude",
            "tools: Read, Edit, Bash(npm test:*), Bash(git * main)",
            "edit read",
            ("npm test",),
            (),
        ),
        ("claude", "tools: Read, Edit(docs/**)", "read", (), ()),
        (
            "claude",
            "disallowedTools: Bash(git push *), WebFetch",
            "edit read shell",
            (),
            ("git push",),
        ),
        ("claude", "disallowedTools: Write", "read shell web", (), ()),
        ("claude", "permissionMode: plan", "read shell web", (), ()),
        ("claude", "permissionMode: bypassPermissions\ntools: Read", "read", (), ()),
        ("claude", "hooks:\n  PreToolUse:\n    - matcher: Bash", "read web", (), ()),
        (
            "claude",
            "description: Use it when: x\nuser: 'hi\nContext: y\ntools: Read, Grep\ncolor: red",
            "read",
            (),
            (),
        ),
        ("claude", "description: a: b\ntools:\n- Read\n- Edit\nauthor: x", "edit read", (), ()),
        ("claude", "tools: Read, github/*, Bash:*, mcp__a:b:*", "read", (), ()),
        (
            "claude",
            'tools: Read, Bash(python -c "print(1)" *), NotebookEdit',
            "read",
            ('python -c "print(1)"',),
            (),
        ),
        ("claude", "tools：Read、Grep", "read", (), ()),
        ("claude", "description: a: b\n\x1b[32mtools: Read\x1b[0m", "read", (), ()),
        ("claude", "description: a\n\u200btools\xa0:Read", "read", (), ()),
        ("claude", "tools: All tools", ALL, (), ()),
        ("claude", "disallowedTools: '*'", "", (), ()),
        ("claude", "description: |\n  tools: are discussed", ALL, (), ()),
        (
            "opencode",
            "permission:\n  bash:\n    git *: allow\n    git reset *: ask\n    ls *: allow",
            ALL,
            ("ls",),
            (),
        ),
        ("opencode", "permission:\n  bash:\n    rm *: allow\n    '*': ask", ALL, (), ()),
        ("opencode", "permission:\n  edit: allow\n  '*': deny", "", (), ()),
        ("opencode", "tools:\n  web*: false\n  ba*: false", "edit read", (), ()),
        ("gemini", "tools: [read_file, grep_search, mcp_*]", "read", (), ()),
        ("gemini", "tools: [read_file, write_file, run_shell_command]", "edit read shell", (), ()),
        ("opencode", "tools:\n  write: false\n  edit: true", "read shell web", (), ()),
        ("opencode", "tools:\n  '*': false\n  read: true", "read", (), ()),
        ("opencode", "description: a: b\ntools:\n  bash: False", "edit read web", (), ()),
        ("opencode", "permission: deny", "", (), ()),
        ("opencode", "permission:\n  edit: ask", "read shell web", (), ()),
        (
            "opencode",
            "permission:\n  bash:\n    '*': deny\n    'make *': allow",
            "edit read web",
            ("make",),
            (),
        ),
        (
            "opencode",
            "permission:\n  bash:\n    'make *': allow\n    '*': deny",
            "edit read web",
            (),
            (),
        ),
        (
            "opencode",
            "permission:\n  bash:\n    'rm *': deny\n    'git push*': deny",
            ALL,
            (),
            ("rm", "git push*"),
        ),
        (
            "opencode",
            "tools:\n  bash: false\npermission:\n  bash:\n    'make *': allow",
            "edit read web",
            (),
            (),
        ),
    ],
)
def test_rights_are_never_widened(tmp_path, vendor, front, tools, allow, deny):
    (path := tmp_path / "agent.md").write_bytes(
        f"\ufeff---\n{front}\n---\nDo it.\n".replace("\n", "\r\n").encode()
    )
    profile, _ = vendor_profiles.read(vendor, path)
    assert (" ".join(sorted(profile.possible_tools)), profile.allow, profile.deny) == (
        tools,
        allow,
        deny,
    )
    assert (profile.access, profile.instructions) == (
        "edit" if "edit" in tools else "read-only",
        "Do it.",
    )


@pytest.mark.parametrize(
    ("vendor", "text", "said"),
    [
        ("claude", "# Only prose", "no front matter"),
        ("claude", "---\ntools: Read\nNo end.", "no front matter"),
        ("opencode", "# Title\n---\ntools:\n  edit: false\n---\n", "no front matter"),
        ("claude", "---\ntools: Read\ntools: Write\n---\n", "twice"),
        ("claude", "---\ndescription: a\n  tools: Read\n---\n", "indented"),
        ("opencode", "---\ntools:\n  edit: false\n\tbash: false\n---\n", "cannot be read"),
        ("claude", "---\ntools: All tools except Edit\n---\n", "in words"),
        ("claude", "---\npermissions:\n  deny: [Bash]\n---\n", "Use allow, ask or deny"),
        ("gemini", "---\nkind: remote\n---\n", "remote"),
        ("gemini", "---\n- name: a\n  kind: remote\n---\n", "remote"),
        ("opencode", "---\ndisable: true\n---\n", "disabled"),
        ("codex", 'name = "a"', "developer_instructions"),
    ],
)
def test_a_file_whose_rights_are_not_clear_is_skipped_with_its_reason(tmp_path, vendor, text, said):
    (path := tmp_path / "agent.md").write_text(text)
    with pytest.raises(Invalid, match=said):
        vendor_profiles.read(vendor, path)
