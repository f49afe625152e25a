"""python bench/fleet.py [AGENT...]: a fleet of one-step tasks on the scripted model, by each agent.

Memory is the peak, over the run, of the sum for all of Tasuki's processes and the agents. PSS
counts a shared page once, and RSS once for each process.
"""

import json
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import psutil
from support import real_agents
from support.machine import AGENTS, BUILT_IN, Machine, label
from support.network import loopback_only
from support.scripted_model import Model, Move, board

TASKS = 100
JOBS = (4, 16)  # The first is the default.
SECONDS_BETWEEN_SAMPLES = 0.5


def hand_off(asked):
    if "Recorded." in asked.text:  # A vendor's agent asks once more after its verdict.
        return Move()
    return board("complete", summary="Done.")


def sample_memory(tasuki, peaks, has_ended):
    while not has_ended.wait(SECONDS_BETWEEN_SAMPLES):
        pss = rss = 0
        for process in tasuki.processes():
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                pss, rss = pss + memory.pss, rss + memory.rss
        peaks["pss"], peaks["rss"] = max(peaks["pss"], pss), max(peaks["rss"], rss)


def measure(agent, jobs, folder, model):
    tasuki = Machine(folder)
    real_agents.set_up(agent, tasuki, model.url)
    tasuki.profile("worker", runner=agent)
    tasuki.limits(daily_budget=1000, jobs=jobs)
    model.script("worker", *[hand_off] * 2 * TASKS)
    rows = "".join(json.dumps({"title": f"Job {n}", "to": "worker"}) + "\n" for n in range(TASKS))
    (folder / "jobs.jsonl").write_text(rows)
    tasuki("import", "jobs.jsonl")

    peaks, has_ended = {"pss": 0, "rss": 0}, threading.Event()
    threading.Thread(target=sample_memory, args=[tasuki, peaks, has_ended]).start()
    began = time.perf_counter()
    try:
        tasuki.start("dispatch", "--until-idle").wait()
        seconds = time.perf_counter() - began
    finally:
        has_ended.set()
        tasuki.shut_down()
    assert len(tasuki.json("list", "--status", "done", "--limit", TASKS)) == TASKS
    request = json.dumps(model.asked["worker"][0].body, separators=(",", ":"))
    return seconds, peaks["pss"] / 2**20, peaks["rss"] / 2**20, len(request)


print("| Agent | At a time | Seconds | PSS, MiB | RSS, MiB | First request, bytes |")
print("|---|---|---|---|---|---|")
for jobs, agent in product(JOBS, (*BUILT_IN, *AGENTS)):
    name = label(agent)
    if name in sys.argv[1:] or not sys.argv[1:]:
        with loopback_only(), tempfile.TemporaryDirectory() as scratch, Model() as model:
            seconds, pss, rss, size = measure(agent, jobs, Path(scratch), model)
        print(f"| {name} | {jobs} | {seconds:.1f} | {pss:.0f} | {rss:.0f} | {size:,} |", flush=True)
