"""Runs in Hermes's own Python, on the board in HERMES_HOME: `hermes_side.py WHAT [NUMBER...]` prints one JSON value."""

import json
import os
import sys
import time

from hermes_cli import kanban_db


def fill(done, ready, waiting):
    """As its own verbs leave them, but in one transaction: through them, 100,000 would take hours."""
    now = int(time.time())
    states = ["done"] * done + ["ready"] * ready + ["todo"] * waiting
    with kanban_db.write_txn(db):
        for number, status in enumerate(states):
            task, ended = f"t_{number:08x}", now if status == "done" else None
            db.execute(
                "INSERT INTO tasks (id, title, body, assignee, status, created_at, completed_at) "
                "VALUES (?,?,?,?,?,?,?)",
                (task, f"Task {number}", "x" * 200, "default", status, now, ended),
            )
            for kind in ["created", "claimed", "completed"] if ended else ["created"]:
                db.execute(
                    "INSERT INTO task_events (task_id, kind, created_at) VALUES (?,?,?)",
                    (task, kind, now),
                )
            if ended:
                db.execute(
                    "INSERT INTO task_runs (task_id, profile, status, started_at, ended_at, outcome, summary) "
                    "VALUES (?, 'default', 'done', ?, ?, 'completed', 'Done.')",
                    (task, now, now),
                )
            elif status == "todo":
                db.execute(
                    "INSERT INTO task_links VALUES (?,?)", (f"t_{done + number % ready:08x}", task)
                )


def cycles(rounds):
    times = []
    for _ in range(rounds):
        task = kanban_db.create_task(db, title="t", assignee="default")
        began = time.perf_counter()
        run = kanban_db.claim_task(db, task).current_run_id
        assert kanban_db.complete_task(db, task, summary="Done.", expected_run_id=run)
        times.append(time.perf_counter() - began)
    return times


def chain(steps):
    parents, began = [], time.perf_counter()
    for _ in range(steps):
        parents = [kanban_db.create_task(db, title="t", assignee="default", parents=parents)]
    while kanban_db.get_task(db, parents[0]).status != "done":
        time.sleep(0.01)
    return time.perf_counter() - began


def kill():
    task = kanban_db.create_task(db, title="t", assignee="default", max_retries=1)
    while not (running := kanban_db.get_task(db, task)).worker_pid:
        time.sleep(0.01)
    time.sleep(1.3)
    os.kill(running.worker_pid, 9)
    began = time.perf_counter()
    while kanban_db.get_task(db, task).current_run_id == running.current_run_id:
        time.sleep(0.01)
    return time.perf_counter() - began


def work():
    """The stand-in for its agent: it does nothing, and completes."""
    run = int(os.environ["HERMES_KANBAN_RUN_ID"])
    return kanban_db.complete_task(
        db, os.environ["HERMES_KANBAN_TASK"], summary="Done.", expected_run_id=run
    )


def page():
    """Its dashboard's GET /board, without the HTTP around it."""
    from fastapi import FastAPI
    from fastapi.testclient import TestClient
    from plugins.kanban.dashboard.plugin_api import router

    (app := FastAPI()).include_router(router)
    began = time.perf_counter()
    reply = TestClient(app).get("/board").raise_for_status()
    return time.perf_counter() - began, len(reply.content)


kanban_db._check_file_length_invariant = lambda *_, **__: (
    None
)  # it makes this release lose concurrent writes
db = kanban_db.connect()
print(json.dumps(globals()[sys.argv[1]](*map(int, sys.argv[2:]))))
