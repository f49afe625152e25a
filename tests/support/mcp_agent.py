"""An ACP agent that sends its MCP servers the requests in its task, and reports their answers.

The task has a line `REQUESTS [[server, method, params], ...]`. The report is in hexadecimal, so
that it shows what the agent received and not what Tasuki has masked since.
"""

import json
import os
import re
import subprocess
import sys


class Server:
    def __init__(self, settings):
        env = {variable["name"]: variable["value"] for variable in settings["env"]}
        argv = [settings["command"], *settings["args"]]
        self.process = subprocess.Popen(argv, env=env, stdin=-1, stdout=-1, text=True)
        self.introduction = self.request("initialize", {"protocolVersion": "2025-06-18"})
        self.tools = [tool["name"] for tool in self.request("tools/list", {})["tools"]]

    def request(self, method, params):
        """Return the result or the error. A request that reports progress is cancelled."""
        send(self.process.stdin, id=1, method=method, params=params)
        while True:
            message = json.loads(self.process.stdout.readline())
            if message.get("method") == "notifications/progress":
                send(self.process.stdin, method="notifications/cancelled", params={"requestId": 1})
                return message["params"]
            if "id" in message:
                return message.get("result", message.get("error"))


def send(stream, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=stream, flush=True)


def work(servers, prompt):
    board = servers.pop("tasuki")
    requests = json.loads(re.search(r"REQUESTS (.*)", prompt)[1])
    seen = {
        "tools": {name: server.tools for name, server in servers.items()},
        "introductions": {name: server.introduction for name, server in servers.items()},
        "answers": [servers[name].request(method, params) for name, method, params in requests],
        "env": dict(os.environ),
    }
    arguments = {"summary": "Asked.", "report": json.dumps(seen).encode().hex()}
    board.request("tools/call", {"name": "complete", "arguments": arguments})


def main():
    servers = {}
    for line in sys.stdin:
        message = json.loads(line)
        params, result = message["params"], {"protocolVersion": 1}
        if message["method"] == "session/new":
            servers = {settings["name"]: Server(settings) for settings in params["mcpServers"]}
            result = {"sessionId": "only"}
        if message["method"] == "session/prompt":
            work(servers, params["prompt"][0]["text"])
            result = {"stopReason": "end_turn"}
        send(sys.stdout, id=message["id"], result=result)


main()
