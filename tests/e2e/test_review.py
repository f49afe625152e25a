"""What the page says about a task's checks and changes is true of the files that it shows."""

import re
from pathlib import Path

from support.waiting import wait_until

VIEWS = ("/tasks/1/review", "/", "/tasks/1", "/inbox")


def facts(gateway, path):
    """Return the passed checks and the first count of added lines on a page."""
    page = gateway("GET", path).data.decode()
    passed = set(re.findall(r'verdict passed">(\w+)', page))
    return passed, re.search(r"<ins>\+(\d+)", page)[1], "Changed since the checks" in page


def test_after_an_edit_by_hand_no_view_shows_the_old_checks_or_line_counts(
    tasuki, project, gateway
):
    def all_views_show(*expected):
        for view in VIEWS:
            wait_until(lambda view=view: facts(gateway, view) == expected, 10)

    tasuki("orchestrate", "Change the app", status=None)
    tasuki("verify", 1, status=None)
    all_views_show({"Test", "Lint"}, "1", False)

    app = Path(tasuki.show(1)["workspace"]["path"], "app.txt")
    app.write_text("broken\nby\nhand\n")
    all_views_show(set(), "3", True)
    app.write_text("new\n")
    all_views_show({"Test", "Lint"}, "1", False)


def test_the_last_round_reaches_back_past_a_red_check_to_the_persons_request(
    tasuki, project, gateway
):
    script = """
        if [ -e asked.txt ]; then echo fixed > app.txt
        elif [ -e first.txt ]; then echo requested > asked.txt; echo broken > app.txt
        else echo first > first.txt; fi
    """
    tasuki.role("implementer", script)
    tasuki("orchestrate", "Change the app", status=None)
    for answer in (["changes", "Add asked.txt."], ["verify"], ["fix"]):
        assert (
            gateway(
                "POST", "/api/tasks/1/answer", dict(zip(("choice", "note"), answer, strict=False))
            ).status
            == 200
        )
        tasuki("wait", 1, status=None)

    diff = gateway("GET", "/api/tasks/1/diff?since=round").json["diff"]
    assert re.findall(r"^\+(\w+)", diff, re.MULTILINE) == ["fixed", "requested"]


def test_the_page_shows_all_changes_when_the_last_round_has_been_cleaned_up(
    tasuki, project, gateway
):
    script = "if [ -e a.txt ]; then echo second > a.txt; else echo first > a.txt; fi"
    tasuki("wait", tasuki.add("t", "--run", script, "--repo", ".", "--reviewer", "me"), status=None)
    gateway("POST", "/api/tasks/1/rework", {"note": "Again."})
    tasuki("wait", 1, status=None)
    tree = tasuki.show(2)["runs"][0]["tree"]
    (project / ".git/objects" / tree[:2] / tree[2:]).unlink()

    page = gateway("GET", "/tasks/1/review?since=round")
    assert page.status == 200 and b"have been cleaned up" in page.data and b"second" in page.data
    assert b"Since last round" not in gateway("GET", "/tasks/1/review").data
    assert gateway("GET", "/api/tasks/1/diff?since=round").status == 409
