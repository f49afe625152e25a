"""An export that the first release made opens whole, and its tasks go on.

`formats/1.jsonl` is that export, and `formats/1.shown.json` holds what the release printed for
`show --json` of each task. `formats/1.repository.txt` is the board's repository, from
`git fast-export --all`. Never make them again with a later Tasuki. In these files, `/example`
stands for the folder that held the home and the repository.
"""

import json
from collections import defaultdict

import pytest
from support.files import python_importing_from, write
from support.paths import ROOT

from tasuki import Board

FORMATS = ROOT / "tests/formats"

GRANTS = [
    "run: make deploy",
    "read: /srv/data/in.txt",
    "change: /srv/data/out.txt",
    "use the web: docs.example.invalid",
    "use: calendar",
]

# This runner asks for everything in GRANTS, and reports the answers. It does none of it.
ASKING_RUNNER = """
    from tasuki.domain.runs import Ending
    from tasuki.domain.states import Outcome
    from tasuki.runners.rights import Wish

    PROGRAM, INSTALL, VARIABLES, LOADS = "true", "Install coreutils.", (), ()


    def login(env):
        return "none"


    def run(turn, observer):
        tools = {tool.value: tool for tool in turn.rights.tools}
        wishes = [
            Wish(tools["shell"], "make deploy"),
            Wish(tools["read"], "/srv/data/in.txt"),
            Wish(tools["edit"], "/srv/data/out.txt"),
            Wish(tools["web"], "https://docs.example.invalid/page"),
            Wish(None, "calendar"),
        ]
        return Ending(Outcome.COMPLETED, "Asked.", {"allowed": [turn.permit(one) for one in wishes]})
"""


def read_released(name, machine):
    """Return the text of a released file, with its paths moved to the test's machine."""
    return (FORMATS / name).read_text("utf-8").replace("/example/", f"{machine.folder}/")


@pytest.fixture
def released(tasuki):
    """Import the export, and return the tasks as the release showed them."""
    write(tasuki.folder, {"export.jsonl": read_released("1.jsonl", tasuki)})
    tasuki("import", tasuki.folder / "export.jsonl")
    return json.loads(read_released("1.shown.json", tasuki))


@pytest.fixture
def ids(released):
    """Return the id of each task by its title."""
    return {task["title"]: task["id"] for task in released}


@pytest.fixture
def shown(tasuki, released, monkeypatch):
    """Return the tasks as they are shown today. One process is much faster than one for each."""
    monkeypatch.setattr("os.environ", tasuki.env)
    with Board() as board:
        return json.loads(json.dumps([board.show(task["id"]) for task in released]))


def differences(old, new, path):
    """Yield a sentence for each key or value of `old` that `new` lacks. New keys are allowed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing."
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            yield from differences(value, new[index], f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}."


def comparable(task):
    """Return a task without the wording of `waiting` and the place of its workspace.

    On PostgreSQL, a workspace belongs to the host that imported it.
    """
    place = {"path": bool(task["workspace"]["path"]), "host": "host" in task["workspace"]}
    workspace = task["workspace"] | place
    return task | {"waiting": bool(task["waiting"]), "workspace": workspace}


def grouped_by_waiting(tasks):
    """Return the ids of the tasks, in one group for each text of `waiting`."""
    groups = defaultdict(list)
    for task in tasks:
        groups[task["waiting"]].append(task["id"])
    return sorted(groups.values())


def test_every_key_and_value_is_still_shown(released, shown):
    found = []
    for old, new in zip(released, shown, strict=True):
        found += differences(comparable(old), comparable(new), f"#{old['id']}")

    assert not found, "\n".join(found)


def test_the_command_shows_what_python_shows(tasuki, shown):
    assert tasuki.show(1) == shown[0]


def test_tasks_wait_for_the_same_reason_only_if_they_did_before(released, shown):
    assert grouped_by_waiting(shown) == grouped_by_waiting(released)


def test_an_attachment_keeps_its_content(tasuki, ids):
    assert tasuki("show", ids["調査する"], "--attachment", "data.txt").stdout == "attached\n"


@pytest.mark.smoke
def test_notes_are_still_listed(tasuki, released):
    tasuki.role("doer", "true")
    tasuki.role("learner", "true")

    [by_a_person] = tasuki.json("memory", "doer")
    [by_an_agent] = tasuki.json("memory", "learner", "--tenant", "acme")

    assert by_a_person["text"] == "Keep answers short."
    assert by_an_agent["text"] == "The north pays late."


def test_a_schedule_keeps_its_occurrence_and_makes_another(tasuki, released):
    tasuki.role("doer", "echo Briefed.")
    [occurrence] = [task for task in released if task["title"].startswith("Brief for")]

    [schedule] = tasuki.json("schedule", "list")
    [added] = tasuki.json("schedule", "run", "brief")

    assert (schedule["cron"], schedule["tz"]) == ("0 7 1 1 *", "Asia/Tokyo")
    assert schedule["latest"] == occurrence["id"]
    assert tasuki.json("wait", added["id"])["runs"][0]["summary"] == "Briefed."


def test_grants_are_still_listed(tasuki, released):
    tasuki.role("asker", "true")

    grants = tasuki.json("profiles", "show", "asker")["grants"]

    assert [grant["wish"] for grant in grants] == GRANTS


def test_grants_still_allow_an_agent_without_a_question(tasuki, released):
    plugin = tasuki.folder / "plugin"
    files = {
        "asking.py": ASKING_RUNNER,
        "asking-1.dist-info/METADATA": "Name: asking\nVersion: 1\n",
        "asking-1.dist-info/entry_points.txt": "[tasuki.runners]\nasking = asking\n",
    }
    write(plugin, files)
    python = python_importing_from(f"{plugin}\n{ROOT / 'src'}", tasuki.folder / "venv")
    tasuki.program = [python, "-m", "tasuki"]
    tasuki.profile("asker", runner="asking")

    task = tasuki.json("wait", tasuki.add("Ask again", "--to", "asker"))

    assert task["runs"][0]["metadata"]["allowed"] == [True] * len(GRANTS)


def test_an_open_request_for_a_permission_becomes_a_grant(tasuki, ids):
    tasuki.role("asker", "true")

    tasuki("answer", ids["Ask for permissions"], "always")

    grants = tasuki.json("profiles", "show", "asker")["grants"]
    assert [grant["wish"] for grant in grants] == [*GRANTS, "run: make release"]
    assert tasuki.json("wait", ids["Ask for permissions"])["status"] == "done"


@pytest.mark.parametrize(
    ("title", "choice"),
    [("Go in two steps", "second"), ("Publish the post", "approve"), ("Review by hand", "approve")],
)
def test_a_paused_workflow_goes_on_when_it_is_answered(tasuki, ids, title, choice):
    tasuki("answer", ids[title], choice)

    workflow = tasuki.json("wait", ids[title])

    assert workflow["status"] == "done"
    assert {step["status"] for step in workflow["steps"]} == {"done"}


def test_a_red_check_is_fixed_when_it_is_answered(tasuki, ids):
    tasuki.git("init", "-q", "repo")
    tasuki.shell(
        f"cd repo; git fast-import --quiet < '{FORMATS}/1.repository.txt'; git reset --hard"
    )
    root = ids["Break the app"]

    tasuki("answer", root, "fix")
    workflow = tasuki.json("wait", root, status=None)

    assert workflow["question"]["kind"] == "paused", workflow["question"]["text"]
    assert tasuki.outcomes(ids["test: Break the app"]) == ["check_failed", "completed"]


def test_proposed_subtasks_start_only_when_they_are_approved(tasuki, ids):
    idea = tasuki.show(ids["Work offline"])
    tasuki.dispatch_until_idle()
    assert [tasuki.outcomes(part) for part in idea["subtasks"]] == [[], []]

    tasuki("answer", idea["id"], "approve")

    assert tasuki.json("wait", idea["id"])["status"] == "done"
    assert [tasuki.outcomes(part) for part in idea["subtasks"]] == [["completed"], ["completed"]]


def test_a_parked_task_starts_only_when_it_is_retried(tasuki, ids):
    task = ids["Carry on from the sheet"]
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(task) == []

    tasuki("retry", task)

    assert tasuki.json("wait", task)["status"] == "done"


def test_an_answer_to_an_agent_releases_the_next_task(tasuki, ids):
    tasuki("answer", ids["Choose later"], "right")

    assert tasuki.json("wait", ids["Follow the choice"])["status"] == "done"
