"""Which part of a weak model's reply becomes the file."""

import pytest

from tasuki.agent_loop.whole_files import content_in


@pytest.mark.parametrize(
    ("path", "reply", "content"),
    [
        ("a.py", "```python\na\n```\nUse it so:\n```\nb\n```", "a\n"),
        ("a.md", "```markdown\na\n```\nThe summary:\n```markdown\nb\n```", "a\n"),
        ("a.md", "```markdown\na\n```\nb\n```\nc\n```", "a\n```\nb\n```\nc\n"),
        ("a.yaml", "```\na\n```sh\nb\n```\nc\n```", "a\n```sh\nb\n```\nc\n"),
    ],
)
def test_inner_blocks_are_kept_and_later_ones_are_not(path, reply, content):
    assert content_in({"text": reply, "is_cut_off": False}, path) == content
