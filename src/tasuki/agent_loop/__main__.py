"""Runs one turn: `python -m tasuki.agent_loop`, with the worker on its standard streams."""

from tasuki.agent_loop.loop import Loop
from tasuki.agent_loop.messages import Method
from tasuki.agent_loop.worker_link import WorkerLink

worker = WorkerLink()
setup = worker.call(Method.BEGIN)
worker.call(Method.END, **Loop(worker, setup).run())
