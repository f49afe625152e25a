"""What Tasuki makes of a repository's files for Claude Code, of its hooks' output and its cost."""

import json
from types import SimpleNamespace

import pytest
import yaml

from tasuki.domain.runs import Usage
from tasuki.runners.claude import front_matter, hook_output, imports
from tasuki.runners.claude.cost import Cost


@pytest.mark.parametrize(
    "text",
    [
        "---\nname: a\nhooks: {Stop: []}\nallowed-tools: Bash\n---\nBody",
        "---\n{name: a, hooks: {}}\n---\nBody",
        "---\nname: &a {hooks: 1}\n<<: *a\n---\nBody",
        '---\nname: "a\\n---\\nhooks: 1\u2028hooks: 2"\n---\nBody',
        "---\nhooks: 1\nname: a --- b\nBody",
        "---\nname: " + "[" * 5000 + "\n---\nBody",
    ],
    ids=["plain", "flow", "merged", "line ends", "no closing fence", "deep"],
)
def test_front_matter_keeps_only_harmless_keys(text):
    rewritten = front_matter.join(*front_matter.split(text), hooks={})
    opening, settings, body = rewritten.split("---", 2)
    assert opening == ""
    assert set(yaml.safe_load(settings) or {}) <= {"name"}
    assert body.endswith("Body")


def test_only_imports_that_could_reach_a_file_outside_are_disarmed(tmp_path):
    (tmp_path / "notes.txt").write_text("x")
    top = tmp_path / "top"
    text = "@docs/a.md. a@b.example `@/lib/no-utils` *@../notes.txt* @~/notes.txt#part @../open/new"

    changed, names = imports.follow(text, top, top, tmp_path, lambda path: path.name == "open")

    assert changed == text.replace("@..", "@ ..").replace("@~", "@ ~")
    assert "docs/a.md" in map(str, names)


def test_a_hook_cannot_give_a_right():
    details = {"decision": {"behavior": "allow", "updatedPermissions": []}, "watchPaths": ["/"]}
    output = json.dumps({"decision": "approve", "hookSpecificOutput": details})
    assert hook_output.harmless(output, "PermissionRequest") == {}
    assert hook_output.harmless(f'{{"async": true}}\n{output}', "PreToolUse") == {}


def test_a_reported_cost_of_nothing_replaces_the_estimate():
    totals = []
    cost = Cost(SimpleNamespace(usage=totals.append), is_resumed=False)
    cost.on_subagent_message({"id": "a", "content": [], "usage": {"input_tokens": 1000}})
    cost.on_result({"model_usage_since_last_result": {"m": {"inputTokens": 1000, "costUSD": 0}}})
    assert totals[0].cost_usd > 0
    assert totals[-1] == Usage(1000, 0)
