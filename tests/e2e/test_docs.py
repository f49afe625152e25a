"""The manual: its commands are real, its walks work, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest
from support.files import shell_blocks
from support.paths import ROOT

from tasuki.cli.main import tasuki as root

PAGES = [
    str(path.relative_to(ROOT)) for where in ("*", "docs/*", "examples/**/README") for path in ROOT.glob(f"{where}.md")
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
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        found = (ROOT / page).parent / (target or Path(page).name)
        assert found.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", found.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_both_readmes_have_the_same_commands_figures_and_pages():
    def content(page):
        text = (ROOT / page).read_text("utf-8")
        options = [[words[0], *(word for word in words if word.startswith("--"))] for words in commands(page)]
        return options, re.findall(r"\]\((?!README)(.*?)\)", text), set(re.findall(r"\d[\d,.]*\d", text))

    assert content("README.ja.md") == content("README.md")
    assert {page for page in PAGES if page.startswith("docs/")} <= set(content("README.md")[1])


def test_the_quick_start(tasuki, project):
    relay, looking, goal, landing = shell_blocks("docs/quick-start.md")
    tasuki.shell(relay)
    assert "42 apples" in tasuki.show(2)["runs"][0]["summary"]
    assert "42 apples" in tasuki.shell(looking)
    assert "Changed the app." in tasuki.shell(goal)
    assert (project / "app.txt").read_text() == "old\n"
    assert "+new" in tasuki.shell(landing)
    assert tasuki.git("show", "main:app.txt") == "new"


def test_the_readmes_main_job(tasuki, project, github):
    github.host(project)
    tasuki.shell(shell_blocks("README.md")[1])
    assert tasuki.git("show", f"{github.pulls[0]['headRefName']}:app.txt", cwd=github.bare) == "new"


def test_the_readmes_graph_of_tasks(tasuki, project):
    tasuki.role("implementer", "echo 'def test_it(): pass' > test_it.py; echo Fixed.")
    tasuki.shell(shell_blocks("README.md")[2])
    assert "test_it.py" in tasuki.git("ls-files")


def test_a_board_is_exported_and_copied(tasuki):
    tasuki.add("請求書", "--run", "true")
    tasuki.shell(shell_blocks("docs/exchange.md")[-1])
    assert tasuki.json("events", "--board", "copy") == tasuki.json("events") != []
    assert "請求書" in (tasuki.cwd / "tasks.csv").read_text("utf-8")
