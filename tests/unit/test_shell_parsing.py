"""What Tasuki reads in a shell command is what real shells do with it."""

import random
import shlex
import shutil
import subprocess
import time

import pytest

from tasuki.config import templating
from tasuki.domain import shell
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Tool
from tasuki.runners import shell_commands
from tasuki.runners.rights import Rights, Wish

SHELLS = [path for path in map(shutil.which, ("dash", "bash")) if path] or ["/bin/sh"]
# The function prints its arguments, and every command of a generated line is a call of it.
SHOW = """show() { printf '%s\\037' show "$@" >&3; printf '\\036' >&3; }; exec 3>&1; set -f; """
PIECES = [
    *[
        "a",
        "b.py",
        "-n",
        "2",
        "1",
        "日本語",
        "😀",
        "　",
        "=",
        "==",
        "x=1",
        "*",
        "?",
        "[a]",
        "[",
        "]",
        "{}",
        "{",
        "}",
    ],
    *[
        "'a b'",
        '"a b"',
        "''",
        '""',
        "';'",
        '"|"',
        "'\\'",
        '"\\""',
        '"\\\\"',
        '"\\a"',
        "\\ ",
        "\\;",
        "\\'",
        "\\*",
        "\\a",
    ],
    *[
        "#",
        "!",
        "%",
        "\r",
        "\t",
        "'",
        '"',
        "\\",
        "(",
        ")",
        "<",
        ">",
        "&",
        "|",
        ";",
        "2>&1",
        ">/dev/null",
        "\\\n",
    ],
    *["; show ", " && show ", " 2>&1 ", " 2>/dev/null ", " > /dev/null "],
]
CELL = "a[$(touch owned)]  *;'\"`touch owned`\\ 日本"
FRAGMENTS = [
    *[
        "{x}",
        "'{x}'",
        '"{x}"',
        "a{x}b",
        "$u{x}",
        '"$u{x}"',
        "${u:-{x}}",
        '"${u:-{x}}"',
        '"${u:-"{x}"}"',
        "'\\{x}'",
    ],
    *[
        '"$(printf %s {x})"',
        "\"$(printf %s '{x}')\"",
        '"`printf %s {x}`"',
        "\"${u:-'{x}'}\"",
        "\\{x}",
        '"\\{x}"',
    ],
    *[
        "日本語",
        "😀",
        "\\'",
        '\\"',
        "'\"'",
        '"\'"',
        "\\ ",
        "\\\\",
        "a#",
        "$#",
        "${#u}",
        "$((1+2))",
        "$'a'",
        "`true`",
        "{}",
    ],
    *[
        "\\\n",
        " # it's\nshow ",
        "; show ",
        "\nshow ",
        " && show ",
        "'",
        '"',
        " 2>&1 ",
        "$(case a in a) true;; esac)",
    ],
]


def generate(seed, pieces, amount):
    chance = random.Random(seed)
    for _ in range(amount):
        chosen = chance.choices(pieces, k=chance.randint(1, 6))
        yield "show " + "".join(piece + chance.choice(["", " "]) for piece in chosen)


def calls_in(program, scripts, folder):
    """Run the scripts in one shell, and return the calls of `show` that each of them made."""
    text = SHOW + "".join(f"(eval {shlex.quote(script)}); printf '\\035'\n" for script in scripts)
    output = subprocess.run(
        [program], input=text.encode(), cwd=folder, capture_output=True
    ).stdout.decode()
    return [
        [call.split("\x1f")[:-1] for call in part.split("\x1e")[:-1]]
        for part in output.split("\x1d")[:-1]
    ]


def judge(folder, command, allowed=()):
    return Rights(folder, frozenset(Tool), allowed).judge(Wish(Tool.SHELL, command))


@pytest.mark.parametrize("program", SHELLS)
def test_a_plain_line_has_the_words_that_a_shell_finds(tmp_path, program):
    expected = {}
    for text in generate(1, PIECES, 1000):
        line = shell_commands.plain_line(text)
        if (
            line
            and line.operators <= {"&&", ";"}
            and all(words[0] == "show" for words in line.commands)
        ):
            expected[text] = line.commands
    assert len(expected) > 300
    assert dict(zip(expected, calls_in(program, expected, tmp_path), strict=True)) == expected
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("program", SHELLS)
def test_a_cell_does_what_a_harmless_word_would_do_in_its_place(tmp_path, program):
    filled = {}
    for template in generate(2, FRAGMENTS, 300):
        try:
            filled[template] = templating.command(template, {"x": CELL})
        except Invalid:
            continue
    filled = {template: script for template, script in filled.items() if script != template}
    assert len(filled) > 80

    with_a_word = calls_in(
        program, [template.replace("{x}", ":WORD:") for template in filled], tmp_path
    )
    with_the_cell = calls_in(program, filled.values(), tmp_path)
    for template, expected, calls in zip(filled, with_a_word, with_the_cell, strict=True):
        assert calls == [[word.replace(":WORD:", CELL) for word in call] for call in expected], (
            template
        )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "template",
    [
        "if [ -n {x} ]; then show {x}; fi",
        'for a in {x}; do show "$a"; done',
        "case {x} in {x}) show {x};; esac",
        'export a={x}; show "$a"',
        'a={x}b; show "${a%b}"',
        'a={x}; cat <<E >/dev/null\n$a\nE\nshow "$a"',
        "f() { show {x}; }; true | f",
        "show \\\n  {x}",
        "show 2>&1 {x}",
        "true {} {}.bak; show {x}",
        "true | true | true\nshow {x} 2>&1",
        "true == {x} ==; show {x}",
        "true === {x} ===; show {x}",
        'true "Total: $ {x}" $$ ; show {x}',
    ],
)
@pytest.mark.parametrize("program", SHELLS)
def test_a_cell_stays_text_in_a_longer_script(tmp_path, program, template):
    assert calls_in(program, [templating.command(template, {"x": CELL})], tmp_path) == [
        [["show", CELL]]
    ]


@pytest.mark.parametrize(
    "template",
    [
        "(( {x} ))",
        "echo $[{x}]",
        "[[ {x} -eq 1 ]]",
        "a[{x}]=1",
        "let a={x}",
        "declare -i a={x}",
        "printf -v {x} a",
        "test -v {x}",
        "echo a >&{x}",
        "trap 'rm {x}' EXIT",
        "{x} a",
        "sh -c echo\\ {x}",
        "sh -c 2>&1 {x}",
        'python -c "print(\\"{x}\\")"',
        'eval "$(echo {x})"',
        "true && ssh host >log {x}",
        "sudo /usr/bin/ssh host {x}",
        "'eval' {x}",
        "sh -c 'eval \"$1\"' sh {x}",
        "watch 'sudo ssh host {x}'",
        "bash -o pipefail -c -e -- {x}",
        "python -W ignore -c {x}",
        "(echo {x} | /bin/sh -e)",
        "echo {x} | sudo sh",
        "echo {x} | ssh host",
        "echo {x} 2>&1 | tr a b | ssh -Tp 22 -o 'A b' host >log",
        "echo {x} | ssh host 'bash -s'",
        "ssh host < <(echo {x})",
        "< <(echo {x}) ssh host",
        "true && sh < <(echo {x})",
        "bash <(echo {x})",
        "sudo /bin/bash -eo pipefail -- <(echo {x}) more",
        "bash >log <(echo {x})",
        "source <(echo {x})",
        ". <(echo {x} | tr a b)",
        "python3 -u <(echo {x})",
        "php <(echo {x})",
        "echo {x} > >(sh)",
        "echo {x} 2> >(tr a b | ssh host)",
        "echo {x} | tee >(bash -e)",
        "exec > >(sh); echo {x}",
    ],
)
def test_only_a_number_may_stand_where_it_is_evaluated(template):
    assert templating.command(template, {"x": "12"}).startswith("cell1=12; ")
    with pytest.raises(Invalid) as caught:
        templating.command(template, {"x": "a"})
    assert caught.value.message.code == "templating.cell_is_code"


@pytest.mark.parametrize(
    "template",
    [
        "./scripts/eval --model {x}",
        "python tools/eval {x}",
        "ls /etc/ssh {x}",
        'git commit -m "eval {x}"',
        'rsync -e "ssh -p 2" {x} host:',
        "cat {x} | ssh -p 22 host 'cat > copy'",
        "ssh host wc < <(echo {x})",
        "diff <(echo {x}) expected",
        "bash report.sh <(echo {x})",
        "bash <(cat report.sh) {x}",
        "python -m json.tool <(echo {x})",
        "echo {x} > >(tee log)",
        "echo {x} > >(sh report.sh)",
        "ssh host < script | grep {x}",
        "cat {x} | grep ssh notes",
        "python train.py -c --name {x}",
        "python train.py -e --user={x}",
    ],
)
def test_a_word_that_only_looks_like_a_program_that_runs_code_is_no_obstacle(template):
    assert templating.command(template, {"x": "a"}).startswith("cell1=a; ")


@pytest.mark.parametrize(
    "template",
    [
        "echo '{x}",
        "echo \\{x}",
        "echo ${a:{x}}",
        "echo $'{x}'",
        "echo `echo \\`echo {x}\\``",
        "ev\\\nal {x}",
    ],
)
def test_a_cell_in_a_command_that_is_not_understood_is_refused(template):
    with pytest.raises(Invalid) as caught:
        templating.command(template, {"x": "1"})
    assert caught.value.message.code.startswith("templating.unclear_")


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("grep 日本語 'メモ 1.txt' | head", True),
        ("cat 日本語 ../secret", None),
        ("cat a >/dev/null ../secret", None),
        ("cat a > /dev/null2", None),
        ("ls &&", None),
        ("ls ;; ls", None),
        ("if true; then git push; fi", False),
        ('echo "$(git push)"', False),
        ("A=1 git push", False),
        ("git 2>&1 push", False),
        ("git push\nfi (", False),
        ("sh <<E\ngit push\nE", False),
        pytest.param("echo " + "a" * shell.MAX_LENGTH, None, id="long"),
        pytest.param("echo " + "a" * shell.MAX_LENGTH + "; git push", False, id="long and denied"),
    ],
)
def test_a_command_that_is_not_understood_is_asked_about_unless_it_is_denied(
    tmp_path, command, verdict
):
    assert judge(tmp_path, command) is verdict


def test_an_allowed_line_allows_its_commands_but_not_its_other_words(tmp_path):
    allowed = ("CI=1 make test && lint > report", 'check "$(list)"')
    commands = [
        "CI=1 make test -j",
        "lint -v",
        'check "$(list)" 2>&1',
        "make test",
        "report",
        "list",
    ]
    assert [judge(tmp_path, command, allowed) for command in commands] == [
        True,
        True,
        True,
        None,
        None,
        None,
    ]


def test_a_line_is_split_only_at_its_own_operators():
    line = "cd a && python -c 'b; c' | d > log\ne"
    assert shell_commands.split_at_operators(line) == ["cd a", "python -c 'b; c'", "d > log", "e"]


@pytest.mark.parametrize(
    "unit", ["(", "$(", '"$(', "${", "a | ", "a && ", "<<a ", "{😀", "'", "a", "\ud800"]
)
@pytest.mark.parametrize("length", [1000, shell.MAX_LENGTH - 100, 100_000])
def test_long_and_deeply_nested_input_is_judged_quickly(tmp_path, unit, length):
    started = time.process_time()
    assert judge(tmp_path, "x " + unit * (length // len(unit))) is None
    assert time.process_time() - started < 5


def test_a_long_delimiter_of_a_here_document_does_not_crash_the_parser():
    for length in range(1000, 1030):
        assert shell.parse(f"cat <<{'E' * length}\na\n{'E' * length}") is None
