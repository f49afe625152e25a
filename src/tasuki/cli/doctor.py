"""The doctor command."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from tasuki import runners
from tasuki.board.budgets import caps_in_force
from tasuki.board.hosts import list_hosts
from tasuki.board.read.records import list_live_runs
from tasuki.board.read.serializers import get_outlines, list_inbox, list_tasks
from tasuki.board.read.waiting import needs_dispatcher
from tasuki.board.runs.outlook import tasks_without_host
from tasuki.cli.app import App, command
from tasuki.config import settings
from tasuki.dispatcher import background
from tasuki.domain.errors import Invalid, ProgramFailed, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.states import Status
from tasuki.domain.text import count, one_line, some
from tasuki.host import environment, locks, processes
from tasuki.notifications.subscriptions import list_subscriptions
from tasuki.runners.protocol import Runner
from tasuki.store.listings import Filter

_MARKS = {"ok": "✓", "absent": "–", "warning": "!", "error": "✗"}


@immutable
class Finding:
    name: str
    status: str
    detail: str
    remedy: str | None = None


@command("doctor")
def doctor(app: App) -> None:
    """Check the agents, the dispatcher, the database and what is stuck.

    Exits 1 if the board cannot work until something is mended.
    """
    app.require_person()
    findings = list(_programs())
    name = "settings"
    try:
        settings.of_user(app.folder.home)
        name = "database"
        app.board.verify()
        findings.append(Finding(name, "ok", app.board.place))
        findings += [*_disk(app), *_files(app), *_hosts(app), *_work(app)]
    except TasukiError as error:
        remedy = (
            "Correct the file."
            if name == "settings"
            else "To restore a backup, see `tasuki backup --help`."
        )
        findings.append(Finding(name, "error", str(error), remedy))
    lines = [
        f"{_MARKS[item.status]} {item.name:<11} {item.detail}"
        + (f"\n  {'':<11} → {item.remedy}" if item.remedy else "")
        for item in findings
    ]
    app.reply([asdict(item) for item in findings], "\n".join(lines))
    sys.exit(any(item.status == "error" for item in findings))


def _programs() -> Iterator[Finding]:
    missing = []
    for name in runners.agents():
        try:
            runner = runners.load(name)
        except ProgramFailed as error:
            yield Finding(name, "warning", str(error))
            continue
        if path := runners.locate(name):
            yield _agent(name, runner, path)
        else:
            missing.append((name, runner.INSTALL))
    for name, advice in missing:  # one agent is enough
        needed = len(missing) == len(runners.agents())
        yield Finding(
            name, "warning" if needed else "absent", "not found on PATH", advice if needed else None
        )
    for name, purpose in (("git", "worktrees and commits"), ("gh", "pull requests")):
        if path := shutil.which(name):
            yield Finding(name, "ok", _version(path))
        else:
            yield Finding(name, "warning", "not found on PATH", f"Install it for {purpose}.")


def _agent(name: str, runner: Runner, path: str) -> Finding:
    """Describe an installed agent, with the login that it finds among the variables that a run gets."""
    try:
        env = environment.only(os.environ, environment.BASICS) | runners.variables(
            runner, os.environ, None, None
        )
        return Finding(name, "ok", f"{path}, {_version(path)}; login: {runner.login(env)}")
    except Invalid as error:
        return Finding(name, "warning", str(error))


def _version(program: str) -> str:
    said = processes.capture(
        [program, "--version"], Path("/"), environment.only(os.environ, environment.BASICS)
    )
    return one_line((said.stdout or said.stderr).decode(errors="replace"))


def _disk(app: App) -> Iterator[Finding]:
    folder = app.board.folder
    if app.board.exists and (free := shutil.disk_usage(folder.path).free) < 200 * MIB:
        yield Finding(
            "disk",
            "warning",
            f"{free // MIB} MiB free",
            f"Free some space; `{app.hint('gc')}` may help.",
        )
    if folder.log.exists() and folder.log.stat().st_size:
        last = folder.log.read_text(errors="replace").strip().rpartition("\n")[2]
        yield Finding("faults", "warning", one_line(last), f"Read {folder.log}, then delete it.")


def _hosts(app: App) -> Iterator[Finding]:
    for name, value in vars(caps_in_force(app.board)).items():
        if value != (own := getattr(app.board.limits, name)):
            yield Finding(
                "caps",
                "absent",
                f"limits.{name} is {value:g} on this board, set by another host; here {own:g}",
            )
    for host in list_hosts(app.board):
        name = host["name"] + " (this one)" * host["here"]
        if host["present"]:
            load = f"{host['running']} of {host['jobs']} runs, by {host['service']}"
            yield Finding(
                "host", "ok", f"{name}: {load}; has {', '.join(host['has']) or 'no agent'}"
            )
        else:
            yield Finding("host", "absent", f"{name}: gone, with {count(host['running'], 'run')}")


def _files(app: App) -> Iterator[Finding]:
    catalog = app.builder.catalog()
    items: list[object] = [entry.item for entry in catalog.profiles.values() if not entry.vendor]
    items += [entry.item for entry in catalog.workflows.values()]
    problems = [item for item in items if isinstance(item, Invalid)]
    try:
        if catalog.repo:
            settings.of_repo(catalog.repo)
    except Invalid as error:
        problems.append(error)
    for problem in problems:
        yield Finding("settings", "warning", str(problem), "Correct the file.")


def _work(app: App) -> Iterator[Finding]:
    board = app.board
    start = f"Start one: `{app.hint('dispatch')}`."
    if background.is_running(board) or any(host["present"] for host in list_hosts(board)):
        yield Finding("dispatcher", "ok", "running")
    elif needs_dispatcher(board):
        yield Finding("dispatcher", "warning", "none is running, and tasks wait for one", start)
    else:
        yield Finding("dispatcher", "ok", "none is running, and none is needed")
    for cursor in list_subscriptions(board):
        if cursor.error:
            yield Finding(
                "notify",
                "warning",
                f"Notifications are held back: {cursor.error}",
                app.hint("notify"),
            )
    for run in list_live_runs(board):
        if run.lease and run.lease_until < board.now():
            yield Finding(
                "stuck", "warning", f"#{run.task}: the claim of {run.profile} has lapsed", start
            )
        elif (
            not run.lease
            and board.is_here(run.host)
            and not locks.is_held(board.folder.lock(run.token))
        ):
            yield Finding("stuck", "warning", f"#{run.task}: run {run.id} has no worker", start)
    asking = list_inbox(board)
    for task in asking[:10]:
        remedy = app.hint(f"answer {task['id']} {'|'.join(task['question']['choices']) or 'TEXT'}")
        yield Finding(
            "waiting",
            "warning",
            f"#{task['id']} {one_line(task['title'], 40)}: waits {task['waiting']}",
            remedy,
        )
    if asking[10:]:
        yield Finding(
            "waiting", "warning", f"{count(len(asking) - 10, 'more question')}", app.hint("inbox")
        )
    ready = list_tasks(board, Filter((Status.READY,)), 200)[0]
    for task in get_outlines(board, tasks_without_host(board)[:10]):
        yield Finding(
            "stuck",
            "warning",
            f"#{task['id']} waits {task['waiting']}",
            "Start a dispatcher on such a host.",
        )
    if unowned := [
        f"#{task['id']}"
        for task in ready
        if not board.task(task["id"]).runner and not board.task(task["id"]).workflow
    ]:
        yield Finding(
            "waiting",
            "warning",
            f"nobody is assigned to {some(unowned)}",
            app.hint("assign ID PROFILE"),
        )
