"""The one judge of what an agent may do. None is a question for a person."""

import pytest
from support.files import write

from tasuki.domain.profiles import Access, Profile, Tool
from tasuki.runners.rights import Rights, Wish


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("pytest -q tests/test_a.py::test_b", True),
        ("cd src && pytest -x 2>&1 | tail -20", True),
        ("git diff --stat; grep -n 'a|b;c' notes.txt", True),
        ("npm run lint -- --fix", True),
        ("npm run lint2", None),
        ("pytest; rm -r x", None),
        ("pytest & curl x", None),
        ("pytest\nrm x", None),
        ("pytest > /etc/x", None),
        ("pytest $(rm x)", None),
        ("pytest `rm x`", None),
        ('pytest "$(rm x)"', None),
        ("ls # '\nrm x # '", None),
        ("echo \\' ; rm x ; echo \\'", None),
        ("LD_PRELOAD=x pytest", None),
        ("cat ../secret", None),
        ("cat /etc/passwd", None),
        ("cat ~/.ssh/id", None),
        ("cat link/passwd", None),
        ("cat .*/secret", None),
        ("cd; cat .netrc", None),
        ("git diff --output=x", None),
        ("rg --pre sh x", None),
        ("echo 'unclosed", None),
        ("find . -delete", None),
        ("sed -n 1,20p a.py | nl", True),
        ("sed -n 1p -i a.py", None),
        ("mkdir -p a/b", True),
        ("mv a b", None),
        ("cd .git && touch hooks/x", None),
        ("cd a && cat ../../x", None),
        ("git push", False),
        ("pytest && git  commit -m x", False),
        ("rm -rf build", False),
        ("docker run --privileged x", False),
        ("grep 'git push' README.md", True),
    ],
)
def test_a_command(tmp_path, command, verdict):
    (tmp_path / "link").symlink_to("/etc")
    rights = Rights(
        tmp_path, frozenset(Tool), ("pytest", "npm run lint"), ("rm -rf", "docker * --privileged")
    )
    assert rights.judge(Wish(Tool.SHELL, command)) is verdict


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("a/b.txt", True),
        ("../b", None),
        ("link/x", None),
        (".git/hooks/pre-commit", None),
        ("a/.Claude/x", None),
    ],
)
def test_an_edit(tmp_path, path, verdict):
    (tmp_path / "link").symlink_to("/etc")
    assert Rights(tmp_path, frozenset(Tool)).judge(Wish(Tool.EDIT, path)) is verdict


def test_files_are_moved_and_removed_freely_only_in_a_workspace_of_tasukis_own(tmp_path):
    rights = Rights(tmp_path, frozenset(Tool), disposable=True)
    commands = ["rm -r old", "mv a b", "rm -r .", "rm -r .git", "cp /etc/passwd a", "cp -t.git a"]
    assert [rights.judge(Wish(Tool.SHELL, command)) for command in commands] == [
        True,
        True,
        None,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("rm -rf .git*", None),
        ("rm -rf .co*", None),
        ("rm -rf .gi?", None),
        ("rm -rf [.]git", None),
        ("rm -rf .GI[[:alpha:]]", None),
        ("rm -rf *", None),
        ("rm -rf .{git,x}", None),
        ("rm -rf '.gi't*", None),
        ("rm -rf **/hooks", None),
        ("cp f .cl*/settings.json", None),
        ("cp f */*/settings.json", None),
        ("touch .cl*/settings.json", None),
        ("rm -rf package", None),
        ("rm -rf pack*", None),
        ("mv package other", None),
        ("cp -r package/. src", None),
        ("cp -r src/package vendor", None),
        ("cp -r src/. linked", None),
        ("rm .gemini", None),
        ("rm config/settings.json", None),
        ("cd .cl* && rm settings.json", None),
        ("cd -P .claude && rm settings.json", None),
        ("cd src | rm -rf package", None),
        ("cat linke*/out*/passwd", None),
        ("rm options/*", True),
        ("cd options && rm *", None),
        ("rm -rf src/*.py build/*", True),
        ("rm -rf src linked", True),
        ("rm .gitignore", True),
        ("cp f package", True),
        ("cp src/*.py vendor", True),
        ("mv 'app/[id]/page.tsx' app/page.tsx", True),
        ("cd src && rm -r package", True),
        ("grep -r 'out*' src/* | head", True),
    ],
)
def test_a_guarded_file_is_not_reached_by_a_pattern_a_folder_or_a_link(tmp_path, command, verdict):
    files = [
        ".git/hooks/x",
        ".claude/settings.json",
        "package/.claude/settings.json",
        "vendor/package/.git/config",
    ]
    files += [
        "f",
        "src/a.py",
        "src/package/b.py",
        "config/settings.json",
        "linked/x",
        "options/-t.git",
    ]
    write(tmp_path, dict.fromkeys(files, ""))
    (tmp_path / ".gemini").symlink_to("config")
    (tmp_path / "linked/outside").symlink_to("/etc")
    assert (
        Rights(tmp_path, frozenset(Tool), disposable=True).judge(Wish(Tool.SHELL, command))
        is verdict
    )


def test_a_rule_that_wants_a_question_never_turns_a_refusal_into_one(tmp_path):
    rights = Rights(tmp_path, frozenset(Tool))
    assert [
        rights.judge(Wish(Tool.SHELL, command, by_rule=True)) for command in ("ls", "git push")
    ] == [None, False]


def test_what_is_above_the_ceiling_is_not_even_asked(tmp_path):
    profile = Profile("p", access=Access.READ_ONLY, tools=(Tool.READ, Tool.EDIT, Tool.WEB))
    rights = Rights(tmp_path, profile.possible_tools)
    wishes = [
        Wish(Tool.EDIT, "a"),
        Wish(Tool.SHELL, "ls"),
        Wish(None, "anything"),
        Wish(Tool.WEB, "https://a.example/b"),
    ]
    assert list(map(rights.judge, wishes)) == [False, False, False, None]


def test_a_person_sees_all_of_what_is_asked():
    assert (
        str(Wish(Tool.SHELL, "echo \x1b]0; rm x \x07\u202e"))
        == "run: echo \\x1b]0; rm x \\x07\\u202e"
    )
    assert (
        str(Wish(Tool.WEB, "https://good.example@bad.example/page")) == "use the web: bad.example"
    )


def test_a_subtask_has_no_right_that_its_caller_lacks():
    caller = Profile("caller", tools=(Tool.READ, Tool.EDIT), allow=("make",), deny=("rm",))
    narrowed = Profile("helper", allow=("make", "npm"), web=True).limited_to(caller)
    assert (narrowed.possible_tools, narrowed.allow, narrowed.deny, narrowed.web) == (
        caller.possible_tools,
        ("make",),
        ("rm",),
        False,
    )
