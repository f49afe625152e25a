"""A small MCP server on stdio. It imports no SDK, so that it starts at once."""

import json
import os
import sys

TOOLS = ["get_note", "get_place", "get_roots", "delete_note", "wait", "crash", "grow"]
RESOURCE = {"uri": "note://1", "name": "first"}
cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, params):
    """Return a tool's text, or None if it never answers."""
    if name == "crash":
        sys.exit(f"crashed with {os.environ.get('TOKEN')}")
    if name == "wait":
        token = params["_meta"]["progressToken"]
        send(method="notifications/progress", params={"progressToken": token, "progress": 1})
        return None
    if name == "grow":
        TOOLS.append("get_more")
        send(method="notifications/tools/list_changed")
    if name == "get_roots":
        send(id="roots", method="roots/list")
        return sys.stdin.readline()
    if name == "get_place":
        token = os.environ.get("TOKEN", "")
        place = {"file": __file__, "cwd": os.path.realpath("."), "path": os.environ["PATH"]}
        is_inside = os.environ.get("TMPDIR") == "/tmp"
        return json.dumps(place | {"token": token, "length": len(token), "inside": is_inside})
    return json.dumps({"tool": name, "arguments": params.get("arguments"), "cancelled": cancelled})


def result_of(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2025-06-18",
            "serverInfo": {"name": "notes", "version": "1"},
            "capabilities": {"tools": {}, "resources": {}},
            "instructions": "Notes are short.",
        }
    if method == "tools/list":  # It has two pages.
        names, more = TOOLS[:2], {"nextCursor": "2"}
        if params.get("cursor"):
            names, more = TOOLS[2:], {}
        return more | {"tools": [describe(name) for name in names]}
    if method == "resources/list":
        return {"resources": [RESOURCE]}
    if method == "resources/templates/list":
        return {"resourceTemplates": []}
    text = call(params["name"], params)
    return text and {"content": [{"type": "text", "text": text}]}


def describe(name):
    annotations = {"readOnlyHint": name.startswith("get_")}
    return {"name": name, "inputSchema": {"type": "object"}, "annotations": annotations}


def main():
    print(f"Starting with {os.environ.get('TOKEN')}", flush=True)  # Many servers print such lines.
    if "--broken" in sys.argv:
        sys.exit(f"The token {os.environ.get('TOKEN')} was refused.")
    for line in sys.stdin:
        message = json.loads(line)
        if message["method"] == "notifications/cancelled":
            cancelled.append(message["params"]["requestId"])
        if "id" in message and "--silent" not in sys.argv:
            result = result_of(message["method"], message.get("params") or {})
            if result:
                send(id=message["id"], result=result)


main()
