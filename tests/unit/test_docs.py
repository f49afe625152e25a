"""The manual names only commands and pages that exist, and agrees with the code."""

import re
import shlex
from pathlib import Path

import click
import pytest
from support.command_reference import reference
from support.files import shell_blocks, write
from support.paths import ROOT

from tasuki.cli.main import SECTIONS
from tasuki.cli.main import tasuki as root
from tasuki.config import settings
from tasuki.domain.limits import Limits

PAGES = [
    str(path.relative_to(ROOT))
    for where in ("*", "docs/*", "examples/**/README")
    for path in ROOT.glob(f"{where}.md")
]


def commands(page):
    """The arguments of each `tasuki` that begins a line."""
    for line in "".join(shell_blocks(page)).replace("\\\n", " ").splitlines():
        if (words := shlex.split(line, comments=True))[:1] in (["tasuki"], ["./run"]):
            yield words[1 : words.index(">") if ">" in words else None]


def parse(command, words):
    context = click.Context(command)
    if isinstance(command, click.Group):
        parse(command.resolve_command(context, words)[1], words[1:])
    else:
        assert command.make_parser(context).parse_args(words)[1] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_commands_and_links_exist(page):
    for words in commands(page):
        parse(root, words)
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")
    ):
        found = (ROOT / page).parent / (target or Path(page).name)
        assert found.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", found.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]


def test_both_readmes_have_the_same_commands_figures_and_pages():
    def content(page):
        text = (ROOT / page).read_text("utf-8")
        options = [
            [words[0], *(word for word in words if word.startswith("--"))]
            for words in commands(page)
        ]
        return (
            options,
            re.findall(r"\]\((?!README)(.*?)\)", text),
            set(re.findall(r"\d[\d,.]*\d", text)),
        )

    assert content("README.ja.md") == content("README.md")
    assert {page for page in PAGES if page.startswith("docs/")} <= set(content("README.md")[1])


FILES = (ROOT / "docs/files.md").read_text("utf-8")


def test_the_manual_gives_every_limits_true_default(tmp_path):
    rows = re.findall(
        r"^\| (`.*?`) \| (\d.*?) \|", FILES.partition("Under `[limits]`")[2], re.MULTILINE
    )
    stated = {
        name.strip("`"): value
        for names, values in rows
        for name, value in zip(names.split(", "), values.split(", "), strict=True)
    }
    write(
        tmp_path,
        {
            "config.toml": "[limits]\n"
            + "".join(f'{name} = "{value}"\n' for name, value in stated.items())
        },
    )
    assert stated.keys() == vars(Limits()).keys()
    assert settings.of_user(tmp_path).limits == Limits()


def test_the_command_reference_is_current_and_every_command_has_examples():
    text = reference()
    assert (ROOT / "docs/commands.md").read_text("utf-8") == text, "run `make docs`"
    for name in (
        name
        for section in SECTIONS.values()
        for names in section.values()
        for name in names.split()
    ):
        assert f"Examples:\n    tasuki {name}" in text


def test_every_path_in_the_architecture_exists():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = set(re.findall(r"`(\w+/[\w./]*)`", page)) - {"refs/tasuki/", "src/tasuki/"}
    assert len(paths) > 50
    assert [path for path in paths if not (ROOT / "src/tasuki" / path).exists()] == []
