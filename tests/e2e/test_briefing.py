"""What a profile is told about its task."""

from support.files import write


def test_a_profile_that_writes_the_message_of_a_landing_is_shown_the_commit_conventions(tasuki):
    tasuki.repo(
        {"CONTRIBUTING.md": "Use short subjects.", ".tasuki/config.toml": 'checks.test = "true"'}
    )
    tasuki.role("writer", 'cp "$TASUKI_BRIEFING" ~/briefing; echo Add a file')
    steps = '[steps]\nmake.run = "touch made"\nland = {profile = "writer", action = "land", after = "make"}\n'
    write(tasuki.home, {"workflows/ship.toml": steps})

    assert tasuki.json("run", "ship", "goal")["status"] == "done"
    assert "- CONTRIBUTING.md" in (tasuki.folder / "home/briefing").read_text()
