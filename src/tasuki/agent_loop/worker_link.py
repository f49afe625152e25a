"""Calls the worker that has started this agent, by JSON-RPC on the standard streams."""

import json
import sys
from typing import Any

from tasuki.agent_loop.messages import Method


class WorkerLink:
    def call(self, method: Method, **params: Any) -> Any:
        """Return the worker's answer. If the worker has gone, this process ends too."""
        print(json.dumps({"id": 1, "method": method, "params": params}), flush=True)
        line = sys.stdin.readline()
        if not line:
            sys.exit()
        return json.loads(line)["result"]
