"""An MCP server with a made-up mailbox or calendar, for trying the examples.

python3 sample_server.py mail
python3 sample_server.py calendar
"""

import json
import sys

MESSAGES = {
    "1": ("billing@vendor.example", "請求書（1月分）", "1月分の請求書をお送りします。"),
    "2": ("news@shop.example", "Winter sale", "Everything is half price until Sunday."),
}


def list_messages():
    """List the id, sender and subject of each new message."""
    return [[number, sender, subject] for number, (sender, subject, _) in MESSAGES.items()]


def read_message(id):
    """Return a message's sender, subject and text."""
    return MESSAGES.get(id, "There is no such message.")


def send_message(to, text):
    """Send a message."""
    return f"This sample has not sent {len(text)} characters to {to}."


def list_events(date):
    """List the events of a day, which is given as YYYY-MM-DD."""
    return [f"{date} 10:00 Design review", f"{date} 15:30 歯医者"]


SERVERS = {"mail": [list_messages, read_message, send_message], "calendar": [list_events]}


def describe(tool):
    names = tool.__code__.co_varnames[: tool.__code__.co_argcount]
    properties = {name: {"type": "string"} for name in names}
    schema = {"type": "object", "properties": properties, "required": names}
    return {"name": tool.__name__, "description": tool.__doc__, "inputSchema": schema}


def reply_to(method, params, tools):
    if method == "initialize":
        about = {"serverInfo": {"name": "sample", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        return {"result": {"tools": [describe(tool) for tool in tools]}}
    for tool in tools:
        if method == "tools/call" and params["name"] == tool.__name__:
            try:
                text = json.dumps(tool(**params.get("arguments", {})), ensure_ascii=False)
            except TypeError as error:
                return {"error": {"code": -32602, "message": f"Invalid arguments: {error}"}}
            return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = reply_to(request["method"], request.get("params"), SERVERS[sys.argv[1]])
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
