"""A run does not start when an agent's own restrictions cannot be read."""

import pytest

pytestmark = pytest.mark.sqlite


def test_settings_that_cannot_be_read_stop_the_run(tasuki):
    tasuki.repo({".claude/settings.json": '{"permissions": {"deny": ["Read(.env)"'})
    task = tasuki.json("wait", tasuki.add("t", "--to", "explorer", "--repo", "."), status=1)
    assert (
        ".claude/settings.json may contain restrictions, but Tasuki cannot read it"
        in task["question"]["text"]
    )
