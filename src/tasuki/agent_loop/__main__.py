"""Runs one turn: `python -m tasuki.agent_loop`, with the worker on its standard streams."""

from tasuki.agent_loop.loop import Loop
from tasuki.agent_loop.worker_link import WorkerLink

worker = WorkerLink()
worker.call("end", **Loop(worker, worker.call("begin")).run())
