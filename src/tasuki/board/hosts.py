"""Which hosts of a shared board can take a task: those that have what it needs, and its files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board.read.workspaces import code_sources, live_runs_in
from tasuki.board.transaction import Transaction, reads, writes_own_rows
from tasuki.domain.hosts import UNPLACED, Host, Service
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store import hosts, runs, tasks

_HISTORY = 7 * 86_400_000  # for which a host that is gone is still listed


@immutable
class Placement:
    needs: tuple[str, ...]
    hosts: list[Host]  # that can take it now
    lack: Message  # why there is none
    whole_lane: bool  # the same holds for the rest of its lane


def place_task(
    tx: Transaction, task: Task, runner: str | None, present: Sequence[Host], live: Sequence[Run]
) -> Placement:
    workspace, profile = tx.workspace(task.workspace), tx.profile(task)
    needs = needs_of(task, profile, runner)
    bound = required_hosts(tx, task, workspace, profile, live)
    able = [host for host in present if not host.lacks(needs) and bound <= {host.name}]
    able = [host for host in able if bound or host.service is not Service.DRIVER]
    last = runs.latest(tx.db, task.id) if workspace.host else None
    if last and last.facts.started is False:  # perhaps that host cannot fetch the files
        able = [host for host in able if host.name != last.host] or able
    # It stays with its folder, where a person may have changed something, for as long as that host is there.
    chosen = [host for host in able if host.name == workspace.host]
    chosen = chosen or [host for host in able if host.service is not Service.BACKGROUND] or able
    alike = not workspace.host and bound <= {workspace.anchor}
    return Placement(needs, chosen, _lack(tx, needs, bound, present), alike)


def needs_of(task: Task, profile: Profile | None, runner: str | None) -> tuple[str, ...]:
    by_name = (
        runner and task.by_agent and not (profile and profile.command and runner == profile.runner)
    )
    return tuple(
        dict.fromkeys(
            [
                *([runner] if runner and by_name else []),
                *task.config.needs,
                *(profile.needs if profile else ()),
            ]
        )
    )


def required_hosts(
    tx: Transaction,
    task: Task,
    workspace: WorkspaceRecord,
    profile: Profile | None,
    live: Sequence[Run],
) -> set[str]:
    """The hosts that alone have something that it works on."""
    config = task.config
    uses_checkout = task.rules.needs_home_host or (workspace.repo and tx.project(task).copy)
    at_home = workspace.anchor or uses_checkout or config.skills or (profile and profile.skills)
    others = code_sources(tx, task.id) if workspace.repo else []
    others += [tx.workspace(workspace.source)] if workspace.source and not workspace.host else []
    found = {workspace.home} if at_home else set()
    found |= {other.host for other in (workspace, *others) if other.host and other.stranded}
    return found | {
        run.host for run in live if task.part_of and tx.task(run.task).workspace == task.workspace
    }


def move_run_here(tx: Transaction, run: Run) -> None:
    """The run's workspace is now this host's. A folder that it has from earlier is out of date."""
    runs.update(tx.db, run.id, host=tx.host or run.host)
    workspace = tx.workspace(tx.task(run.task).workspace)
    if workspace.host != tx.host:
        moved = tx.db.shared and workspace.host and workspace.kind is not WorkspaceKind.DIR
        tasks.update_workspace(tx.db, workspace.id, host=tx.host, made=workspace.made and not moved)


@writes_own_rows
def report_hosts(tx: Transaction, own: Sequence[Host], *, leaving: bool = False) -> None:
    for host in sorted(own, key=lambda host: host.name):
        hosts.put(tx.db, replace(host, until=tx.now + int(tx.limits.lease * 1000) * (not leaving)))


@reads
def list_hosts(tx: Transaction) -> list[dict[str, Any]]:
    live = runs.live(tx.db)
    return [
        {name: getattr(host, name) for name in ("name", "service", "jobs")}
        | {"has": list(host.has), "present": host.until > tx.now, "here": host.name == tx.host}
        | {"running": sum(run.host == host.name for run in live)}
        for host in hosts.since(tx.db, tx.now - _HISTORY)
    ]


def _lack(
    tx: Transaction, needs: tuple[str, ...], bound: set[str], present: Sequence[Host]
) -> Message:
    names = some(sorted(bound))
    if UNPLACED in bound:
        return Message("waiting.node")
    if len(bound) > 1:
        return Message("waiting.files_on_several_hosts", hosts=names)
    holder = next((host for host in present if host.name in bound), None)
    if bound == {tx.host} and not holder:
        return Message("waiting.dispatcher_here")
    if bound and not holder:
        return Message("waiting.absent_host", host=names)
    if holder:
        return Message("waiting.resources_on_host", host=names, needs=some(holder.lacks(needs)))
    if needs and not present:
        return Message("waiting.dispatcher_with_resources", needs=some(needs))
    return (
        Message("waiting.host_with_resources", needs=some(needs))
        if needs
        else Message("waiting.dispatcher")
    )


def available_hosts(tx: Transaction, own: Sequence[Host]) -> list[Host]:
    return [*own, *(host for host in tx.present if all(host.name != other.name for other in own))]


@reads
def place_run(tx: Transaction, run_id: int, own: Sequence[Host] = ()) -> Placement:
    run = tx.run(run_id)
    others = [other for other in runs.live(tx.db) if other.id != run.id]
    return place_task(tx, tx.task(run.task), run.runner, available_hosts(tx, own), others)


@writes_own_rows
def expect_host(tx: Transaction, host: Host) -> None:
    """A dispatcher is about to start there."""
    if not tx.is_present(host.name):
        report_hosts(tx, [host])


@reads
def unpushed_workspaces(tx: Transaction) -> list[int]:
    """This host's workspaces whose last push failed."""
    return [owner for owner in tasks.unsent(tx.db, tx.host) if not live_runs_in(tx, owner)]
