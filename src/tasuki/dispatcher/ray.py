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

_NODE = "ray.io/node-id"


class Ray:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._local = Local(board, Service.DRIVER)
        self._asked: dict[str, Any] = {}  # each node, for its host
        self._nodes: dict[str, Host] = {}
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(
                os.environ.get("RAY_ADDRESS", "auto"),
                namespace="tasuki",
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        except ConnectionError:
            raise ProgramFailed(
                "No Ray cluster was found. Start one with `ray start --head`, or set RAY_ADDRESS."
            ) from None

    def hosts(self) -> list[Host]:
        known = ray.nodes()  # type: ignore[no-untyped-call]
        nodes = {
            node["NodeID"]: node["Resources"]
            for node in known
            if node["Alive"] and "CPU" in node["Resources"]
        }
        for node in nodes.keys() - self._asked.keys():
            question = ray.remote(_introduce).options(
                num_cpus=0, max_retries=0, label_selector={_NODE: node}
            )
            self._asked[node] = question.remote(self._board.folder)
        if waiting := {self._asked[node]: node for node in nodes.keys() - self._nodes.keys()}:
            for answer in ray.wait(
                list(waiting), num_returns=len(waiting), timeout=1 if self._nodes else 20
            )[0]:
                self._meet(waiting[answer], answer, nodes[waiting[answer]])
        self._nodes = {node: host for node, host in self._nodes.items() if node in nodes}
        found = [host for host in self._nodes.values() if host.name]
        return found + [
            host for host in self._local.hosts() if all(host.name != node.name for node in found)
        ]

    def launch(self, run: Run) -> None:
        """The actor is detached, so it outlives this dispatcher, and named, so there is only one."""
        place = place_run(self._board, run.id, [host for host in self._nodes.values() if host.name])
        nodes = [node for node, host in self._nodes.items() if host in place.hosts]
        if not nodes:
            if any(host.name == self._board.host for host in place.hosts):
                self._local.launch(run)
            return
        needs = set(map(folded, place.needs))
        resources = {name: 1 for name in self._nodes[nodes[0]].has if folded(name) in needs}
        ray.remote(_Berth).options(
            name=f"{self._board.uid}-{run.id}-{','.join(sorted(nodes))}",
            get_if_exists=True,
            lifetime="detached",
            max_restarts=0,
            num_cpus=0.01,  # an agent mostly waits for its model
            num_gpus=resources.pop("GPU", 0),
            resources=resources,
            label_selector={_NODE: f"in({','.join(nodes)})"},
            scheduling_strategy="SPREAD",
        ).remote(self._board.folder, run.id, run.token, self._board.limits)

    def _meet(self, node: str, answer: Any, resources: dict[str, float]) -> None:
        has = tuple(
            sorted(
                name
                for name in resources
                if ":" not in name and name not in ("CPU", "memory", "object_store_memory")
            )
        )
        try:
            name, folder = ray.get(answer)
        except ray.exceptions.RayError as error:
            name = folder = ""
            with self._board.folder.log.open("a") as log:
                log.write(
                    f"Ray's node {node} gets no runs: {one_line(str(error).strip().splitlines()[-1], 300)}\n"
                )
        self._nodes[node] = Host(name, Service.RAY, has, folder)


def _on_node(folder: BoardFolder) -> BoardFolder:
    """With the node's own home, and its own way to the database if it has one."""
    own = replace(folder, home=folders.home(), url=os.environ.get(folders.DATABASE) or folder.url)
    own.make()
    return own


def _introduce(folder: BoardFolder) -> tuple[str, str]:
    with Board(_on_node(folder), create=False) as board:
        if board.uid != folder.uid:
            raise ProgramFailed("Its TASUKI_DATABASE_URL leads to another database.")
        return board.host, str(board.folder.path)


class _Berth:
    """Holds a node's resources for as long as the run has a worker there."""

    def __init__(self, folder: BoardFolder, run: int, token: str, limits: Limits) -> None:
        own, actor = _on_node(folder), ray.get_runtime_context().current_actor

        def see_to_it() -> None:
            try:
                for _ in range(MOST_LAUNCHES):  # a later worker only finishes the run
                    lock = locks.take(own.lock(token))
                    wait = start_worker(own, run, token, limits, lock)
                    os.close(lock)
                    if wait() == 0:
                        break
            finally:
                ray.kill(actor)

        threading.Thread(target=see_to_it).start()
