"""An agent that would find no instructions by itself is given those that the repository has."""

import json

import pytest
from support.files import write

pytestmark = pytest.mark.sqlite


def briefing_in(tasuki, *options):
    tasuki.role("reader", 'tasuki complete --summary Read --report "$(cat "$TASUKI_BRIEFING")"')
    task = tasuki.add("Look", "--to", "reader", "--repo", ".", *options)
    tasuki.dispatch_until_idle()
    return tasuki.show(task)["runs"][-1]["report"]


def test_the_text_comes_with_its_imports_and_rules_and_names_nested_files(tasuki):
    tasuki.repo(
        {
            "CLAUDE.md": "Use tabs. See @docs/style.md, but not `@docs/quoted.md` or @.env",
            "docs/style.md": "Names are short. @../CLAUDE.md",
            "docs/quoted.md": "QUOTED",
            ".env": "DOTENV",
            ".claude/rules/api/errors.md": "---\npaths: [api/**]\n---\nErrors have codes.",
            "web/CLAUDE.md": "NESTED",
            "GEMINI.md": "SECOND VENDOR",
        }
    )
    text = briefing_in(tasuki)

    for expected in ("Use tabs.", "Names are short.", "Errors have codes.", "- web/CLAUDE.md"):
        assert text.count(expected) == 1
    for unexpected in ("QUOTED", "DOTENV", "NESTED", "SECOND VENDOR", "not instructions"):
        assert unexpected not in text


def test_a_file_that_git_ignores_comes_from_the_checkout(tasuki):
    tasuki.repo({".gitignore": "AGENTS.md\n", "AGENTS.md": "My own rules."})
    assert "My own rules." in briefing_in(tasuki)


def test_no_link_or_import_leads_out_of_the_repository(tasuki):
    write(tasuki.folder, {"private.md": "PRIVATE"})
    repo = tasuki.repo({"CLAUDE.md": f"Be brief. @{tasuki.folder}/private.md @../private.md @l.md"})
    (repo / "AGENTS.md").symlink_to(tasuki.folder / "private.md")
    (repo / "l.md").symlink_to(".git/config")
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "feat: links")

    text = briefing_in(tasuki)
    assert "Be brief." in text
    assert "PRIVATE" not in text
    assert "repositoryformatversion" not in text


def test_trust_indents_the_later_lines_of_a_hook(tasuki):
    hook = {"type": "command", "command": "# Check the branch\ngit branch"}
    settings = {"hooks": {"Stop": [{"hooks": [hook]}]}}
    tasuki.repo({".claude/settings.json": json.dumps(settings)})

    assert "# Check the branch\n      git branch\n" in tasuki("trust").stdout
