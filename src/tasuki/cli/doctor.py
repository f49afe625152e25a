"""The `doctor` command, which looks for whatever keeps the board from working."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from tasuki import runners
from tasuki.board.budgets import caps_in_force
from tasuki.board.hosts import list_hosts
from tasuki.board.read.records import list_live_runs
from tasuki.board.read.serializers import get_outlines, list_inbox, list_tasks
from tasuki.board.read.waiting import needs_dispatcher
from tasuki.board.runs.outlook import tasks_without_host
from tasuki.board.runs.pausing import list_pauses
from tasuki.checks.manifests import UnreadableManifest
from tasuki.cli.app import App, command
from tasuki.config import settings
from tasuki.config.check_notices import describe_checks
from tasuki.dispatcher import background
from tasuki.domain.errors import Invalid, ProgramFailed, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.messages import Message, Text, some_of
from tasuki.domain.profiles import API
from tasuki.domain.project import Suite
from tasuki.domain.sandbox import SandboxMode
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.text import one_line
from tasuki.host import environment, locks, processes
from tasuki.notifications.subscriptions import list_subscriptions
from tasuki.runners.protocol import Runner
from tasuki.services import mcp_status, provider_status, sandbox_status
from tasuki.store.listings import Filter

_MARKS = {"ok": "✓", "absent": "–", "warning": "!", "error": "✗"}
_LOW_DISK = 200 * MIB
_MOST_LISTED = 10


@immutable
class Finding:
    name: str
    status: str  # One of the keys of `_MARKS`.
    detail: Text
    remedy: Text = ""


@command("doctor")
def doctor(app: App) -> None:
    """Check the agents, the sandbox, the dispatcher, the database and what is stuck.

    Exits 1 if the board cannot work until something is fixed.
    """
    app.require_person()
    findings = [*_agents(app), *_programs(), *_board(app)]

    documents = []
    lines = []
    for finding in findings:
        texts = {"detail": str(finding.detail), "remedy": str(finding.remedy) or None}
        documents.append(vars(finding) | texts)
        lines.append(f"{_MARKS[finding.status]} {finding.name:<11} {finding.detail}")
        if finding.remedy:
            lines.append(f"  {'':<11} → {finding.remedy}")
    app.reply(documents, "\n".join(lines))
    sys.exit(any(finding.status == "error" for finding in findings))


def _agents(app: App) -> Iterator[Finding]:
    missing = []
    programs = [name for name in runners.agents() if name != API]
    for name in programs:
        try:
            runner = runners.load(name)
        except ProgramFailed as error:
            yield Finding(name, "warning", error.message)
            continue
        path = runners.locate(name)
        if path:
            yield _installed_agent(name, runner, path)
        else:
            missing.append((name, runner))

    providers = _providers(app)
    has_no_agent = len(missing) == len(programs) and not providers
    for name, runner in missing:
        if has_no_agent:
            yield Finding(name, "warning", Message("doctor.not_on_path"), runner.INSTALL)
        else:  # One agent is enough.
            yield Finding(name, "absent", Message("doctor.not_on_path"))

    yield from providers
    if has_no_agent:
        yield Finding(API, "warning", Message("api.not_set_up"), runners.load(API).INSTALL)


def _providers(app: App) -> list[Finding]:
    try:
        return [Finding(API, *status) for status in provider_status.findings(app.builder.catalog())]
    except TasukiError:
        return []  # `_board` reports settings or a database that cannot be read.


def _installed_agent(name: str, runner: Runner, path: str) -> Finding:
    """Describe an agent, with the login that it finds among the variables that a run gets."""
    try:
        env = environment.only(os.environ, environment.BASICS)
        env |= runners.variables(runner, os.environ, None, None)
        detail = Message("doctor.agent", path=path, version=_version(path), login=runner.login(env))
    except (Invalid, ProgramFailed) as error:
        return Finding(name, "warning", error.message)
    return Finding(name, "ok", detail)


def _programs() -> Iterator[Finding]:
    remedies = {"git": Message("doctor.install_git"), "gh": Message("doctor.install_gh")}
    for name, remedy in remedies.items():
        path = shutil.which(name)
        if not path:
            yield Finding(name, "warning", Message("doctor.not_on_path"), remedy)
            continue
        try:
            yield Finding(name, "ok", _version(path))
        except ProgramFailed as error:
            yield Finding(name, "warning", error.message, remedy)


def _version(program: str) -> str:
    env = environment.only(os.environ, environment.BASICS)
    done = processes.capture([program, "--version"], Path("/"), env)
    output = one_line((done.stdout or done.stderr).decode(errors="replace"))
    if done.returncode != 0:
        raise ProgramFailed("doctor.does_not_start", path=program, output=output)
    return output


def _board(app: App) -> Iterator[Finding]:
    try:
        mode = settings.of_user(app.folder.home).sandbox.mode
    except TasukiError as error:
        yield Finding("settings", "error", error.message, Message("doctor.correct_file"))
        return
    yield _sandbox(mode, app.folder.home)
    if " " in str(app.folder.home):
        detail = Message("doctor.space_in_home", home=app.folder.home)
        yield Finding("home", "warning", detail, Message("doctor.move_home"))
    try:
        app.board.verify()
        yield Finding("database", "ok", app.board.place)
        checks = (_disk, _files, _project_checks, _servers, _hosts, _dispatcher, _pauses)
        for check in (*checks, _stuck_runs, _questions, _ready_tasks):
            yield from check(app)
    except TasukiError as error:
        yield Finding("database", "error", error.message, Message("doctor.restore"))


def _sandbox(mode: SandboxMode, home: Path) -> Finding:
    if mode is SandboxMode.OFF:
        advice = Message("sandbox_fixes.off_advice")
        return Finding("sandbox", "absent", Message("sandbox_fixes.off"), advice)
    problem = sandbox_status.find_problem(home)
    if not problem:
        return Finding("sandbox", "ok", Message("sandbox_fixes.in_force"))
    detail = Message("sandbox_fixes.unavailable", cause=problem.cause)
    return Finding("sandbox", "warning", detail, problem.fix)


def _disk(app: App) -> Iterator[Finding]:
    folder = app.board.folder
    if app.board.exists:
        free = shutil.disk_usage(folder.path).free
        if free < _LOW_DISK:
            remedy = Message("doctor.free_space", command=app.hint("gc"))
            yield Finding("disk", "warning", Message("doctor.low_disk", mib=free // MIB), remedy)

    log = folder.error_log
    if log.exists() and log.stat().st_size:
        last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
        yield Finding(
            "faults", "warning", one_line(last_line, 200), Message("doctor.read_log", log=log)
        )


def _files(app: App) -> Iterator[Finding]:
    """Find mistakes in profiles, workflows and the repository's settings."""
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
        yield Finding("settings", "warning", problem.message, Message("doctor.correct_file"))


def _project_checks(app: App) -> Iterator[Finding]:
    """List the checks that a goal would get in the repository that the person is in."""
    try:
        notices = describe_checks(app.builder.project(None, worktree=True), tuple(Suite))
    except UnreadableManifest as error:
        yield Finding("checks", "warning", error.message)
    except TasukiError:
        return  # There is no repository with a commit here, or `_files` has reported its settings.
    else:
        yield from (Finding("checks", "ok", fact) for fact in notices.facts)
        yield from (Finding("checks", "absent", warning) for warning in notices.warnings)


def _servers(app: App) -> Iterator[Finding]:
    for status, detail in mcp_status.findings(app.builder.catalog()):
        yield Finding("mcp", status, detail)


def _hosts(app: App) -> Iterator[Finding]:
    for limit, shared in vars(caps_in_force(app.board)).items():
        local = getattr(app.board.limits, limit)
        if shared != local:
            detail = Message("doctor.shared_cap", limit=limit, shared=shared, local=local)
            yield Finding("caps", "absent", detail)

    for host in list_hosts(app.board):
        name: Text = host["name"]
        if host["here"]:
            name = Message("doctor.this_host", name=name)
        if not host["present"]:
            detail = Message("doctor.host_gone", name=name, count=host["running"])
            yield Finding("host", "absent", detail)
            continue
        detail = Message(
            "doctor.host",
            name=name,
            running=host["running"],
            jobs=host["jobs"],
            service=host["service"],
            resources=host["has"] or [Message("doctor.no_agent")],
        )
        yield Finding("host", "ok", detail)


def _dispatcher(app: App) -> Iterator[Finding]:
    board = app.board
    if background.is_running(board) or any(host["present"] for host in list_hosts(board)):
        yield Finding("dispatcher", "ok", Message("doctor.dispatcher_runs"))
    elif needs_dispatcher(board):
        yield Finding("dispatcher", "warning", Message("doctor.dispatcher_needed"), _start_one(app))
    else:
        yield Finding("dispatcher", "ok", Message("doctor.dispatcher_not_needed"))

    for cursor in list_subscriptions(board):
        if cursor.error:
            detail = Message("doctor.notifications_fail", cause=cursor.error)
            yield Finding("notify", "warning", detail, app.hint("notify"))


def _start_one(app: App) -> Message:
    return Message("doctor.start_dispatcher", command=app.hint("dispatch"))


def _pauses(app: App) -> Iterator[Finding]:
    for pause in list_pauses(app.board):
        if not pause.question:  # Questions are listed separately.
            detail = Message("pauses.until", problem=pause.problem, time=pause.resume_at)
            remedy = Message("pauses.how_to_end", command=app.hint("retry ID"))
            yield Finding("paused", "warning", detail, remedy)


def _stuck_runs(app: App) -> Iterator[Finding]:
    board = app.board
    for run in list_live_runs(board):
        if run.lease:
            if run.lease_until < board.now():
                detail = Message("doctor.claim_expired", id=run.task, profile=run.profile)
                yield Finding("stuck", "warning", detail, _start_one(app))
        elif board.is_here(run.host) and not locks.is_held(board.folder.lock(run.token)):
            detail = Message("doctor.no_worker", id=run.task, run=run.id)
            yield Finding("stuck", "warning", detail, _start_one(app))


def _questions(app: App) -> Iterator[Finding]:
    asking = list_inbox(app.board)
    for task in asking[:_MOST_LISTED]:
        reason = Message.from_json(task["waiting_reason"])
        title = one_line(task["title"], 40)
        detail = Message("doctor.question", id=task["id"], title=title, reason=reason)
        choices = "|".join(task["question"]["choices"]) or "TEXT"
        yield Finding("waiting", "warning", detail, app.hint(f"answer {task['id']} {choices}"))
    if len(asking) > _MOST_LISTED:
        detail = Message("doctor.more_questions", count=len(asking) - _MOST_LISTED)
        yield Finding("waiting", "warning", detail, app.hint("inbox"))


def _ready_tasks(app: App) -> Iterator[Finding]:
    """Find the tasks that are ready, but that no host or no profile will take."""
    board = app.board
    for outline in get_outlines(board, tasks_without_host(board)[:_MOST_LISTED]):
        reason = Message.from_json(outline["waiting_reason"])
        detail = Message("doctor.no_host", id=outline["id"], reason=reason)
        yield Finding("stuck", "warning", detail, Message("doctor.start_on_host"))

    unassigned = []
    for outline in list_tasks(board, Filter((Status.READY,)), 200)[0]:
        task = board.task(outline["id"])
        if not task.runner and task.kind is not TaskKind.WORKFLOW:
            unassigned.append(f"#{task.id}")
    if unassigned:
        detail = Message("doctor.unassigned", tasks=some_of(unassigned))
        yield Finding("waiting", "warning", detail, app.hint("assign ID PROFILE"))
