"""Starts workers on a Ray cluster. Ray only chooses the node: the board owns leases and retries."""

import logging
import os
import threading
from dataclasses import replace
from typing import Any

import ray

from tasuki.board import Board
from tasuki.board.hosts import place_run
from tasuki.dispatcher.launchers import MOST_LAUNCHES, Local, start_worker
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.hosts import Host, Service
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Run
from tasuki.domain.text import folded, one_line
from tasuki.host import folders, locks
from tasuki.host.folders import BoardFolder

log = logging.getLogger(__name__)

_NODE_LABEL = "ray.io/node-id"
_RAYS_OWN_RESOURCES = ("CPU", "memory", "object_store_memory")
_FIRST_WAIT = 20  # Seconds to wait for answers while no node is known.
_LATER_WAIT = 1

Resources = dict[str, float]


class Ray:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._local = Local(board, Service.DRIVER)
        # Both have Ray's ids of nodes as keys. A node that gets no runs has a host without a name.
        self._introductions: dict[str, Any] = {}
        self._nodes: dict[str, Host] = {}

        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        address = os.environ.get("RAY_ADDRESS", "auto")
        try:
            ray.init(address, namespace="tasuki", log_to_driver=False, logging_level=logging.ERROR)
        except ConnectionError:
            raise ProgramFailed("dispatcher.no_ray_cluster") from None

    def hosts(self) -> list[Host]:
        """Return the hosts of the live nodes, and the dispatcher's own if it is no node."""
        alive: dict[str, Resources] = {}
        for node in ray.nodes():  # type: ignore[no-untyped-call]
            if node["Alive"] and "CPU" in node["Resources"]:
                alive[node["NodeID"]] = node["Resources"]
        self._meet_new_nodes(alive)
        self._nodes = {node: host for node, host in self._nodes.items() if node in alive}

        hosts = self._usable_hosts()
        names = {host.name for host in hosts}
        return hosts + [host for host in self._local.hosts() if host.name not in names]

    def launch(self, run: Run) -> None:
        """Start an actor. It is detached to outlive us, and named so that there is only one."""
        placement = place_run(self._board, run.id, self._usable_hosts())
        nodes = [node for node, host in self._nodes.items() if host in placement.hosts]
        if not nodes:
            if any(host.name == self._board.host for host in placement.hosts):
                self._local.launch(run)
            return

        needs = set(map(folded, placement.needs))
        resources = {name: 1 for name in self._nodes[nodes[0]].has if folded(name) in needs}
        gpus = resources.pop("GPU", 0)
        actor = ray.remote(_WorkerActor).options(
            name=f"{self._board.uid}-{run.id}-{','.join(sorted(nodes))}",
            get_if_exists=True,
            lifetime="detached",
            max_restarts=0,
            num_cpus=0.01,  # An agent mostly waits for its model.
            num_gpus=gpus,
            resources=resources,
            label_selector={_NODE_LABEL: f"in({','.join(nodes)})"},
            scheduling_strategy="SPREAD",
        )
        actor.remote(self._board.folder, run.id, run.token, self._board.limits)

    def expect_runs(self, expected: bool) -> None:
        """Keep nothing ready, because it is not known which node gets the next run."""
        if not expected:
            self._local.expect_runs(False)

    def _usable_hosts(self) -> list[Host]:
        return [host for host in self._nodes.values() if host.name]

    def _meet_new_nodes(self, alive: dict[str, Resources]) -> None:
        """Ask each new node which host it is, and take the answers that have come."""
        for node in alive.keys() - self._introductions.keys():
            task = ray.remote(_introduce).options(
                num_cpus=0, max_retries=0, label_selector={_NODE_LABEL: node}
            )
            self._introductions[node] = task.remote(self._board.folder)

        pending = {self._introductions[node]: node for node in alive.keys() - self._nodes.keys()}
        if not pending:
            return
        timeout = _LATER_WAIT if self._nodes else _FIRST_WAIT
        answers, _ = ray.wait(list(pending), num_returns=len(pending), timeout=timeout)
        for answer in answers:
            node = pending[answer]
            self._nodes[node] = _host_of(node, answer, alive[node])


def _host_of(node: str, answer: Any, resources: Resources) -> Host:
    has = [name for name in resources if ":" not in name and name not in _RAYS_OWN_RESOURCES]
    try:
        name, folder = ray.get(answer)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        log.warning("Ray's node %s gets no runs: %s", node, one_line(cause, 300))
        name = folder = ""
    return Host(name, Service.RAY, tuple(sorted(has)), folder)


# The rest of this file runs on the nodes.


def _on_this_node(folder: BoardFolder) -> BoardFolder:
    """Use the node's own home, and its own address of the database if it has one."""
    url = os.environ.get(folders.DATABASE) or folder.url
    local = replace(folder, home=folders.home(), url=url)
    local.make()
    return local


def _introduce(folder: BoardFolder) -> tuple[str, str]:
    """Return the node's host name and its folder for the board."""
    with Board(_on_this_node(folder), create=False) as board:
        if board.uid != folder.uid:
            raise ProgramFailed("dispatcher.other_database")
        return board.host, str(board.folder.path)


class _WorkerActor:
    """Holds a node's resources for as long as the run has a worker there."""

    def __init__(self, folder: BoardFolder, run_id: int, token: str, limits: Limits) -> None:
        local = _on_this_node(folder)
        actor = ray.get_runtime_context().current_actor

        def run_workers() -> None:
            try:
                for _ in range(MOST_LAUNCHES):  # A later worker only finishes the run.
                    lock = locks.take(local.lock(token))
                    wait = start_worker(local, run_id, token, limits, lock)
                    os.close(lock)
                    if wait() == 0:
                        break
            finally:
                ray.kill(actor)

        threading.Thread(target=run_workers).start()
