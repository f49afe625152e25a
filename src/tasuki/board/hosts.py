"""Keeps track of a shared board's hosts, and finds those that can take a task.

A host can take a task if it has the resources that the task needs, and can get its files.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board.read.workspaces import code_sources, live_runs_in
from tasuki.board.transaction import Transaction, reads, writes_own_rows
from tasuki.domain.hosts import UNPLACED, Host, Service
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, some_of
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store import hosts, runs, workspaces

_ABSENT_HOST_LISTED_FOR_MS = 7 * 24 * 3600 * 1000


@immutable
class Placement:
    """Where a task can run."""

    needs: tuple[str, ...]  # Its host must have these resources.
    hosts: list[Host]  # These can take it at the moment.
    reason: Message  # It waits for this if there is no such host.
    whole_lane: bool  # The same holds for the rest of its lane.


def place_task(
    tx: Transaction, task: Task, runner: str | None, present: Sequence[Host], live: Sequence[Run]
) -> Placement:
    """Choose the hosts for a task from those that are `present`."""
    workspace = tx.workspace(task.workspace)
    profile = tx.profile(task)
    needs = needs_of(task, profile, runner)
    required = required_hosts(tx, task, workspace, profile, live)

    capable = [host for host in present if _can_take(host, needs, required)]
    if workspace.host:
        capable = _avoid_host_that_failed_to_start(tx, task, capable)

    whole_lane = not workspace.host and required <= {workspace.fixed_host}
    reason = _reason_without_host(tx, needs, required, present)
    return Placement(needs, _preferred_hosts(capable, workspace), reason, whole_lane)


@reads
def place_run(tx: Transaction, run_id: int, own_hosts: Sequence[Host] = ()) -> Placement:
    """Choose the hosts for a run that has none yet."""
    run = tx.run(run_id)
    others = [other for other in runs.live(tx.db) if other.id != run.id]
    return place_task(tx, tx.task(run.task), run.runner, available_hosts(tx, own_hosts), others)


def available_hosts(tx: Transaction, own_hosts: Sequence[Host]) -> list[Host]:
    """Return a dispatcher's own hosts, and then the others that are present."""
    own_names = {host.name for host in own_hosts}
    return [*own_hosts, *(host for host in tx.present_hosts if host.name not in own_names)]


def needs_of(task: Task, profile: Profile | None, runner: str | None) -> tuple[str, ...]:
    """Return the resources that a task's host must have.

    The runner's agent is one of them, unless the profile starts its agent by a command of its own.
    """
    needs = []
    has_own_command = profile and profile.command and runner == profile.runner
    if runner and task.by_agent and not has_own_command:
        needs.append(runner)
    needs += task.config.needs
    if profile:
        needs += profile.needs
    return tuple(dict.fromkeys(needs))


def required_hosts(
    tx: Transaction,
    task: Task,
    workspace: WorkspaceRecord,
    profile: Profile | None,
    live: Sequence[Run],
) -> set[str]:
    """Return the names of the hosts that alone have something that the task works on."""
    required = set()
    if _needs_home_host(tx, task, workspace, profile):
        required.add(workspace.home)

    sources = [workspace]
    if workspace.repo:
        sources += code_sources(tx, task.id)
    if workspace.source and not workspace.host:
        sources.append(tx.workspace(workspace.source))
    required.update(source.host for source in sources if source.host and source.has_unpushed_files)

    # Runs that share a workspace have to share its folder too.
    if task.part_of:
        required.update(run.host for run in live if tx.task(run.task).workspace == task.workspace)
    return required


def _needs_home_host(
    tx: Transaction, task: Task, workspace: WorkspaceRecord, profile: Profile | None
) -> bool:
    """Tell whether a task uses paths of the host on which it was added."""
    if task.rules.needs_home_host or workspace.fixed_host:
        return True
    if task.config.skills or (profile and profile.skills):
        return True
    return bool(workspace.repo and tx.project(task).copy)


def _can_take(host: Host, needs: tuple[str, ...], required: set[str]) -> bool:
    if host.lacks(needs):
        return False
    if required:
        return required == {host.name}
    return host.service is not Service.DRIVER


def _avoid_host_that_failed_to_start(
    tx: Transaction, task: Task, capable: list[Host]
) -> list[Host]:
    """Leave out the host on which the last run could not begin: it may fail to fetch the files."""
    last_run = runs.latest(tx.db, task.id)
    if not last_run or last_run.facts.started is not False:
        return capable
    others = [host for host in capable if host.name != last_run.host]
    return others or capable


def _preferred_hosts(capable: list[Host], workspace: WorkspaceRecord) -> list[Host]:
    """Keep a task with its folder while that host is there: a person may have changed a file."""
    with_folder = [host for host in capable if host.name == workspace.host]
    in_foreground = [host for host in capable if host.service is not Service.BACKGROUND]
    return with_folder or in_foreground or capable


def _reason_without_host(
    tx: Transaction, needs: tuple[str, ...], required: set[str], present: Sequence[Host]
) -> Message:
    if UNPLACED in required:
        return Message("waiting.node")
    if len(required) > 1:
        return Message("waiting.files_on_several_hosts", hosts=some_of(sorted(required)))

    if required:
        [name] = required
        for host in present:
            if host.name == name:
                missing = some_of(host.lacks(needs))
                return Message("waiting.resources_on_host", host=name, needs=missing)
        if name == tx.host:
            return Message("waiting.dispatcher_here")
        return Message("waiting.absent_host", host=name)

    if not needs:
        return Message("waiting.dispatcher")
    if not present:
        return Message("waiting.dispatcher_with_resources", needs=some_of(needs))
    return Message("waiting.host_with_resources", needs=some_of(needs))


def move_run_here(tx: Transaction, run: Run) -> None:
    """Record that a run and its workspace are on this host."""
    runs.update(tx.db, run.id, host=tx.host or run.host)
    workspace = tx.workspace(tx.task(run.task).workspace)
    if workspace.host == tx.host:
        return

    made = workspace.made
    if tx.db.shared and workspace.host and workspace.kind is not WorkspaceKind.DIR:
        # A folder that this host has from an earlier run is out of date.
        made = False
    workspaces.update(tx.db, workspace.id, host=tx.host, made=made)


@writes_own_rows
def report_hosts(tx: Transaction, own_hosts: Sequence[Host], *, leaving: bool = False) -> None:
    """Record that a dispatcher's hosts are present for one more lease, or that they are gone."""
    until = tx.now
    if not leaving:
        until += int(tx.limits.lease * 1000)
    for host in sorted(own_hosts, key=lambda host: host.name):
        hosts.put(tx.db, replace(host, until=until))


@writes_own_rows
def expect_host(tx: Transaction, host: Host) -> None:
    """Count a host as present, because a dispatcher is about to start there."""
    if not tx.is_present(host.name):
        report_hosts(tx, [host])


@reads
def list_hosts(tx: Transaction) -> list[dict[str, Any]]:
    """Describe the hosts that are present, and those that left in the last week."""
    live = runs.live(tx.db)
    return [
        {
            "name": host.name,
            "service": host.service,
            "jobs": host.jobs,
            "has": list(host.has),
            "present": host.until > tx.now,
            "here": host.name == tx.host,
            "running": sum(run.host == host.name for run in live),
        }
        for host in hosts.present_after(tx.db, tx.now - _ABSENT_HOST_LISTED_FOR_MS)
    ]


@reads
def unpushed_workspaces(tx: Transaction) -> list[int]:
    """Find this host's workspaces whose last push failed, and in which nothing is running."""
    unpushed = workspaces.unpushed(tx.db, tx.host)
    return [workspace_id for workspace_id in unpushed if not live_runs_in(tx, workspace_id)]
