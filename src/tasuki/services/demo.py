"""Puts the demo's workflow and its sample tasks on a board. A script plays their roles."""

import shlex
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.memory import add_note
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.config import files
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.task_input import TaskInput
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action, TaskConfig, Triage

GOAL = "Retry failed requests in the HTTP client, up to three attempts in all"
SCRIPT = files.BUILTIN / "demo.sh"


def build_goal(builder: TaskBuilder, repo: Path, agent: str | None) -> NewTask:
    """Build the demo's workflow. It opens no pull request, since the repository has no remote."""
    workflow = builder.catalog(str(repo)).workflow("orchestrate")
    steps = tuple(step for step in workflow.steps if step.action is not Action.PULL_REQUEST)
    task_input = TaskInput(GOAL, repo=str(repo))
    return builder.workflow(replace(workflow, steps=steps), task_input, agent=agent)


def start(board: Board, builder: TaskBuilder, goal: NewTask, *, scripted: bool) -> int:
    """Add the workflow, with the script or with real agents. Return its root."""
    if scripted:
        return add_task(board, _with_scripted_steps(goal))
    builder.require_agents(goal)
    return add_task(board, goal)


def add_samples(board: Board, goal: NewTask) -> None:
    """Add more scripted work, so that the page has something to show in each column."""

    def add(new: NewTask) -> int:
        # The key keeps a second demo from adding the same task again.
        return add_task(board, replace(new, project=goal.project, key=new.title))

    def add_for(role: str, title: str, *after: int) -> int:
        return add(NewTask(title, profile=_scripted(Profile(role)), after=after))

    second_goal = replace(goal, title="接続エラーのとき、リクエストを再試行する")
    add_task(board, _with_scripted_steps(second_goal))

    survey = add_for("surveyor", "Survey how other clients retry")
    load_test = add_for("load-tester", "Load-test the client on a flaky network", survey)
    release_notes = add_for("release-writer", "Write the release notes", survey)
    add(NewTask("Announce the release", after=(load_test, release_notes)))

    failing = TaskConfig(command="echo 'docs/index.md: no such file' >&2; exit 2")
    add(NewTask("Build the documentation", config=failing))
    add(NewTask("Decide how long to support version 1"))
    for_a_person = TaskConfig(triage=Triage.OFF)
    add(NewTask("Cache responses for a minute?", config=for_a_person, kind=TaskKind.TRIAGE))

    add_note(board, "implementer", None, "ATTEMPTS counts the first call too.")


def _with_scripted_steps(goal: NewTask) -> NewTask:
    profiles = {name: _scripted(profile) for name, profile in goal.step_profiles.items()}
    return replace(goal, step_profiles=profiles)


def _scripted(profile: Profile) -> Profile:
    return replace(profile, runner=COMMAND, command=shlex.join(["sh", str(SCRIPT), profile.name]))
