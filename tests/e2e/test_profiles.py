"""Agent files of other tools, `tasuki profiles`, skills, and names in titles and comments."""

import pytest
from support.files import write
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


def test_other_tools_files_work_where_they_are_and_take_no_built_in_role(tasuki):
    write(
        tasuki.folder / "home",
        {
            ".codex/agents/sec.toml": 'name = "Security Review"\ndeveloper_instructions = "Audit."\n'
            'model = "gpt-x"\nsandbox_mode = "read-only"\n',
            ".config/opencode/agent/docs.md": "Write docs.",
            ".gemini/agents/_draft.md": "---\nname: draft\n---\n",
            ".claude/agents/README.md": "# My agents",
        },
    )
    tasuki.repo(
        {
            ".claude/agents/a/planner.md": "---\nname: planner\nmodel: inherit\n---\nMy own way.",
            ".gemini/agents/docs.md": "---\nname: docs\ntools: [read_file]\nmax_turns: 3\n---\nRead.",
        }
    )
    tasuki.add("t", "--to", "Security Review")

    listed = tasuki("profiles")
    found = {profile["name"]: profile for profile in tasuki.json("profiles")}

    assert "builtin" in found["planner"]["source"]
    assert (found["claude:planner"]["runner"], found["claude:planner"]["model"]) == ("claude", None)
    assert (found["docs"]["runner"], found["opencode:docs"]["runner"]) == ("gemini", "opencode")
    assert found["docs"]["remarks"] == ["Tasuki does not apply these settings: maxturns."]
    security = found["security-review"]
    assert (security["runner"], security["model"], security["access"]) == (
        "codex",
        "gpt-x",
        "read-only",
    )
    assert security["load"]["ready"] == 1
    assert "draft" not in found
    assert "README.md: The file has no front matter" in listed.stderr
    assert [item["source"].rpartition("/")[2] for item in tasuki.json("profiles", "--skipped")] == [
        "README.md"
    ]
    assert "My own way." in tasuki("context", tasuki.add("@claude:planner Plan")).stdout

    (tasuki.bin / "codex").unlink()
    moved = tasuki.json("profiles", "show", "codex:security-review")
    assert (moved["runner"], moved["model"]) == ("claude", None)

    tasuki("profiles", "create", "planner", "--from", "claude:planner", "--access", "read-only")
    own = tasuki.json("profiles", "show", "planner")
    assert (own["instructions"], own["access"]) == ("My own way.", "read-only")
    assert "already exists" in tasuki.refused("profiles", "create", "planner")


def test_a_strangers_agent_file_gets_no_command_without_trust_and_no_file_from_outside(tasuki):
    repo = tasuki.repo({".claude/agents/a.md": "---\ntools: Read, Edit, Bash(curl *)\n---\n"})
    write(tasuki.folder, {"private.md": "---\nname: b\n---\nPrivate."})
    (repo / ".claude/agents/b.md").symlink_to(tasuki.folder / "private.md")
    assert "may run: curl" in tasuki("add", "@a go").stderr
    assert "curl" not in tasuki("context", 1).stdout
    assert "outside the repository" in tasuki.refused("add", "@b go")
    tasuki("trust")
    assert "curl" in tasuki("context", tasuki.add("@a go")).stdout


def test_a_name_that_moves_takes_no_notes_along_and_a_broken_file_keeps_its_name(tasuki):
    home = {
        ".codex/agents/a.toml": 'name = "scout"\ndeveloper_instructions = "x"\n',
        ".claude/agents/g.md": "---\nname: guard\n---",
    }
    write(tasuki.folder / "home", home)
    tasuki("memory", "scout", "--add", "Codex knows this.")
    broken = "---\nname: guard\ntools: Read\ntools: Grep\n---\n"
    tasuki.repo(
        {".claude/agents/scout.md": "---\nname: scout\n---\n", ".claude/agents/x.md": broken}
    )
    assert [len(tasuki.json("memory", name)) for name in ("scout", "codex:scout")] == [0, 1]
    assert "twice" in tasuki.refused("add", "@guard go")


@pytest.mark.smoke
def test_a_created_profile_reads_back_as_it_was_given(tasuki):
    given = [
        "--description",
        "調査: 'まず' 読む",
        "--instructions",
        "---\n読む。",
        "--runner",
        "codex",
        "--fallback",
        "claude",
    ]
    tasuki("profiles", "create", "査読者", *given)
    shown = tasuki.json("profiles", "show", "査読者")
    assert [shown[key] for key in ("description", "instructions", "runner", "fallback")] == [
        *given[1:6:2],
        ["claude"],
    ]
    assert "Unknown runner" in tasuki.refused("profiles", "create", "x", "--runner", "clod")
    assert "cannot be the name of" in tasuki.refused("profiles", "create", "../x")
    assert [path.name for path in (tasuki.home / "agents").iterdir()] == ["査読者.md"]


def test_a_task_pins_skills_by_name_or_path_and_gets_their_files(tasuki):
    tasuki.repo(
        {
            ".claude/skills/tidy/SKILL.md": "---\nname: tidy\n---\nRun fix.sh.",
            ".claude/skills/tidy/fix.sh": "ok",
        }
    )
    write(tasuki.folder, {"elsewhere/terse/SKILL.md": "Be terse."})
    script = "tee brief; cat $(sed -n 's/.*names are in \\(.*tidy.*\\)\\./\\1/p' brief)/fix.sh"
    task = tasuki.add("t", "--run", script, "--skill", "Tidy", "--skill", "../elsewhere/terse")

    report = tasuki.json("wait", task)["runs"][0]["report"]

    assert "Run fix.sh." in report
    assert "Be terse." in report
    assert report.endswith("ok")
    assert "Did you mean 'tidy'" in tasuki.refused("add", "t", "--skill", "tidi")


@pytest.mark.parametrize(
    ("typed", "assignee", "title"),
    [
        ("@planner Plan it", "planner", "Plan it"),
        ("＠Ｐｌａｎｎｅｒ　計画して", "planner", "計画して"),
        ("@planner計画して", "planner", "計画して"),
        ("@pr-creator: open it", "pr-creator", "open it"),
        ("@planner's notes", None, "@planner's notes"),
        ("Ask @planner later", None, "Ask @planner later"),
        ("@types/node is old", None, "@types/node is old"),
        ("@planner.example is down", None, "@planner.example is down"),
    ],
)
def test_a_name_at_the_start_of_a_title_assigns(tasuki, typed, assignee, title):
    task = tasuki.json("add", typed)
    assert (task["assignee"], task["title"]) == (assignee, title)


def test_a_misspelt_name_is_refused_and_editing_a_title_assigns_too(tasuki):
    assert "Did you mean @planner?" in tasuki.refused("add", "@planer Plan it")
    assert (
        tasuki.json("edit", tasuki.add("t"), "--title", "@explorer Look")["assignee"] == "explorer"
    )


@pytest.mark.smoke
def test_a_name_at_the_start_of_a_comment_gets_a_reply_in_the_thread(tasuki):
    tasuki.repo()
    tasuki.role(
        "reviewer",
        'cp $TASUKI_BRIEFING ~/told; echo "It says $(cat work.txt)."',
        access="read-only",
    )
    task = tasuki.add(
        "Write",
        "--body",
        "The goal.",
        "--run",
        "echo hello > work.txt",
        "--repo",
        ".",
        "--tenant",
        "a",
    )
    tasuki("wait", task)

    [subtask] = tasuki.json("comment", task, "@reviewer これを見て")["subtasks"]
    tasuki("wait", subtask)

    shown = tasuki.show(task)
    thread = [(comment["author"], comment["body"]) for comment in shown["comments"]]
    assert thread == [("person", "@reviewer これを見て"), ("reviewer", "It says hello.")]
    assert (shown["status"], tasuki.show(subtask)["tenant"]) == ("done", "a")
    told = (tasuki.folder / "home/told").read_text()
    assert all(part in told for part in ("これを見て", "The goal.", "+hello"))


def test_in_an_agents_text_and_in_imported_text_a_name_is_only_text(tasuki):
    tasuki("import", "-", stdin='{"title": "@planner imported"}')
    tasuki(
        "wait",
        tasuki.add("t", "--run", "tasuki comment 1 '@planner wake up'; tasuki add '@planner more'"),
    )
    tasks = sorted((task["title"], task["assignee"]) for task in tasuki.json("list"))
    assert tasks == [("@planner imported", None), ("@planner more", None), ("t", None)]


def test_a_subtask_works_in_its_callers_folder_and_the_join_outlives_every_process(tasuki):
    write(tasuki.folder, {"work/input": "data"})
    tasuki.role("helper", "cat input > output; echo copied")
    script = "cat output - || tasuki delegate --summary split --task helper copy"
    task = tasuki.add(
        "Lead", "--run", f"test -e output && cat || ({script})", "--workspace", "dir:work"
    )

    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task) == ["delegated"] and not tasuki.processes())
    tasuki.dispatch_until_idle("--jobs", 1)

    assert "copied" in tasuki.show(task)["runs"][1]["report"]
    assert (tasuki.folder / "work/output").read_text() == "data"
