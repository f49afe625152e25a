"""Every page can be rendered. This needs no browser, so it runs in every `make test`."""

TABS = ("overview", "runs", "transcript", "graph", "edit")
PAGES = ("/", "/?lanes=profile", "/new", "/new?kind=task", "/inbox", "/profiles", "/schedules", "/stats", "/hosts")


def test_every_page_and_every_tab_is_rendered(tasuki, project, gateway):
    workflow = tasuki.json("orchestrate", "Change the app")["id"]
    task = tasuki.add("Not run yet", "--max-runtime=5m")
    tasuki("schedule", "add", "yearly", "@yearly", "--run=true")
    paths = [*PAGES, "/profiles/planner", f"/tasks/{workflow}/review"]
    paths += [f"/tasks/{task_id}?tab={tab}" for task_id in (workflow, task) for tab in TABS]

    assert [path for path in paths if gateway("GET", path).status != 200] == []
    assert b'value="5m"' in gateway("GET", f"/tasks/{task}?tab=edit").data
