"""A scripted model that speaks each vendor's API. It decides nothing: a test gives it its moves."""

import json
import os
import re
from base64 import b64decode, urlsafe_b64decode
from dataclasses import dataclass, field, replace

from support.http_server import Server

OUTPUT_TOKENS = 50


@dataclass
class Move:
    """What the model does next: calls a tool, says something, fails, or never answers."""

    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    text: str = "Done."
    status: int = 200
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    tokens: int = 1000
    hangs: bool = False
    stop_reason: str | None = None  # Only Anthropic's API has this.
    candidate: dict | None = None  # Gemini's API sends this in place of a whole reply.
    stream: list | None = None  # These events are sent in place of a whole reply.
    also: list = field(default_factory=list)  # The same reply makes these further calls.
    is_farewell: bool = False

    def calls(self, name):
        """Return each tool call of the reply, by an id that begins with `name`."""
        moves = [move for move in (self, *self.also) if move.tool]
        return {f"{name}{number or ''}": move for number, move in enumerate(moves)}


def farewell(text="Done."):
    """A vendor's agent asks its model once more after a verdict. `api` does not, and skips this."""
    return Move(text=text, is_farewell=True)


def use(tool, **arguments):
    """By the agent's own name for the tool."""
    return Move(tool, arguments)


def board(tool, **arguments):
    return lambda asked: asked.board(tool, arguments)


def shell(command):
    return lambda asked: asked.shell(command)


def writing(path, text):
    return lambda asked: asked.write(str(path), text)


def reading(path):
    return lambda asked: asked.read(str(path))


def batch(*calls):
    """Make several calls in one reply."""

    def together(asked):
        first, *others = [call(asked) for call in calls]
        return replace(first, also=others)

    return together


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)


def _image_in(block):
    match block:
        case {"type": "image", "source": {"data": data}} | {"inlineData": {"data": data}}:
            return urlsafe_b64decode(data)  # It also reads the plain form.
        case {"type": "input_image", "image_url": url} | {"image_url": {"url": url}}:
            return b64decode(url.partition(",")[2])
    return None


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@dataclass
class Asked:
    """One request. A subclass knows its API, and the tools of the agent that uses it."""

    path: str
    body: dict
    conversation = "messages"

    @property
    def text(self):
        return "\n".join(_strings(self.body[self.conversation]))

    @property
    def images(self):
        """Return the content of each image block."""
        return list(filter(None, map(_image_in, _objects(self.body[self.conversation]))))

    @property
    def model(self):
        return self.body["model"]

    @property
    def board_tools(self):
        return {found[1] for name in self.tools if (found := re.search(r"tasuki_+(\w+)", name))}

    def failure(self, move):
        return {"error": {"message": move.text} | move.error}


class Anthropic(Asked):
    agent = "claude"

    @property
    def tools(self):
        return {tool["name"] for tool in self.body.get("tools", [])} - {"DeferredToolPlaceholder"}

    @property
    def results(self):
        blocks = [block for message in self.body["messages"] for block in message["content"]]
        return [
            block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"
        ]

    def board(self, tool, arguments):
        return Move(f"mcp__tasuki__{tool}", arguments)

    def shell(self, command):
        return use("Bash", command=command)

    def write(self, path, text):
        return use("Write", file_path=path, content=text)

    def read(self, path):
        return use("Read", file_path=path)

    def failure(self, move):
        kind = {401: "authentication_error", 429: "rate_limit_error"}.get(move.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": move.text} | move.error}

    def events(self, move, name):
        usage = {"input_tokens": move.tokens, "output_tokens": 1}
        opening = {
            "id": f"msg_{name}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [],
        }
        yield {"type": "message_start", "message": opening | {"usage": usage}}
        blocks = [
            (
                {"type": "tool_use", "id": f"toolu_{call_id}", "name": call.tool, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
            )
            for call_id, call in move.calls(name).items()
        ]
        text = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}
        for index, (start, piece) in enumerate(blocks or [text]):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": piece}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if move.tool else "end_turn"
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": move.stop_reason or reason},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        }
        yield {"type": "message_stop"}


class Responses(Asked):
    """Codex's models reach every tool from a script, so its tools are found in the description of `exec`."""

    agent, conversation = "codex", "input"

    @property
    def tools(self):
        return set(re.findall(r"### `(\w+)`", json.dumps(self.body)))

    def board(self, tool, arguments):
        return Move(f"mcp__tasuki__{tool}", arguments)

    def shell(self, command):
        """As a model does once the sandbox has stopped it."""
        return use(
            "exec_command",
            cmd=command,
            sandbox_permissions="require_escalated",
            justification="It is needed.",
        )

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return Move("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def read(self, path):
        return use("exec_command", cmd=f"cat {path}")

    def events(self, move, name):
        if move.tool and "." in move.tool:  # A tool in a namespace is called directly.
            namespace, tool = move.tool.split(".")
            item = {"type": "function_call", "call_id": name, "namespace": namespace, "name": tool}
            item["arguments"] = json.dumps(move.arguments)
        elif move.tool:
            script = "\n".join(
                f"text(await tools.{call.tool}({json.dumps(call.arguments)}))"
                for call in move.calls(name).values()
            )
            item = {
                "type": "custom_tool_call",
                "call_id": name,
                "namespace": "functions",
                "name": "exec",
                "input": script,
            }
        else:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": move.text}],
            }
        usage = {
            "input_tokens": move.tokens,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": move.tokens + OUTPUT_TOKENS,
        }
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


class Gemini(Asked):
    agent, conversation = "gemini", "contents"

    @property
    def model(self):
        return re.search(r"models/([^:]+)", self.path)[1]

    @property
    def tools(self):
        return {
            tool["name"]
            for group in self.body.get("tools", [])
            for tool in group.get("functionDeclarations", [])
        }

    def board(self, tool, arguments):
        return Move(f"mcp_tasuki_{tool}", arguments)

    def shell(self, command):
        return use("run_shell_command", command=command)

    def write(self, path, text):
        return use("write_file", file_path=path, content=text)

    def read(self, path):
        return use("read_file", file_path=path)

    def failure(self, move):
        return {"error": {"code": move.status, "message": move.text} | move.error}

    def events(self, move, name):
        parts = [
            {"functionCall": {"name": call.tool, "args": call.arguments}}
            for call in move.calls(name).values()
        ]
        parts = parts or [{"text": move.text}]
        counts = {"promptTokenCount": move.tokens, "candidatesTokenCount": OUTPUT_TOKENS}
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        yield {
            "candidates": [move.candidate or candidate],
            "usageMetadata": counts | {"totalTokenCount": sum(counts.values())},
        }


class Chat(Asked):
    agent = "opencode"

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.body.get("tools", [])}

    def board(self, tool, arguments):
        return Move(f"tasuki_{tool}", arguments)

    def shell(self, command):
        return use("bash", command=command, description="A step")

    def write(self, path, text):
        return use("write", filePath=path, content=text)

    def read(self, path):
        return use("read", filePath=path)

    def events(self, move, name):
        calls = [
            {
                "index": index,
                "id": call_id,
                "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
            }
            for index, (call_id, call) in enumerate(move.calls(name).items())
        ]
        delta = {"tool_calls": calls} if move.tool else {"content": move.text}
        choice = {
            "index": 0,
            "delta": delta,
            "finish_reason": "tool_calls" if move.tool else "stop",
        }
        yield {
            "id": name,
            "model": self.model,
            "choices": [choice],
            "usage": {"prompt_tokens": move.tokens, "completion_tokens": OUTPUT_TOKENS},
        }


class Vertex(Anthropic):
    @property
    def model(self):
        return re.search(r"models/([^:]+)", self.path)[1]


class ByBuiltInAgent:
    """The runner `api` has the same tools with every provider, and its role in the system prompt."""

    agent = "api"

    @property
    def text(self):
        system = [self.body.get(key) for key in ("system", "instructions", "systemInstruction")]
        return "\n".join([*_strings(system), super().text])

    @property
    def board_tools(self):
        others = re.findall(r"\\n(\w+): ", json.dumps(self.body["tools"]))
        own = {"read", "search", "edit", "write", "shell", "fetch", "other_tool"}
        return (self.tools | set(others)) - own

    def board(self, tool, arguments):
        if tool in self.tools:
            return Move(tool, arguments)
        return use("other_tool", name=tool, arguments=arguments)

    def shell(self, command):
        return use("shell", command=command)

    def write(self, path, text):
        return use("write", path=path, content=text)

    def read(self, path):
        return use("read", path=path)


class PlainResponses(Asked):
    """The Responses API with ordinary function calls, and all the events that its SDK expects."""

    conversation = "input"

    @property
    def tools(self):
        return {tool["name"] for tool in self.body.get("tools", [])}

    def events(self, move, name):
        response = {"id": f"resp_{name}", "model": self.model, "created_at": 1, "output": []}
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}
        items = [
            {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": call.tool}
            | {"arguments": json.dumps(call.arguments)}
            for call_id, call in move.calls(name).items()
        ]
        for index, item in enumerate(items):
            yield {"type": "response.output_item.added", "output_index": index, "item": item}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        if not items:
            place = {"item_id": f"msg_{name}", "output_index": 0, "content_index": 0}
            yield {"type": "response.output_text.delta", "delta": move.text} | place
        usage = {"input_tokens": move.tokens, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = move.tokens + OUTPUT_TOKENS
        ending = {"status": "completed", "output": items, "usage": usage}
        yield {"type": "response.completed", "response": response | ending}


def _for_built_in_agent(api):
    if api is Responses:
        api = PlainResponses
    return type(api.__name__, (ByBuiltInAgent, api), {})


_APIS = {
    "/messages": Anthropic,
    "/responses": Responses,
    "streamGenerateContent": Gemini,
    "/chat/completions": Chat,
}
_APIS |= {":streamRawPredict": Vertex}


class Model(Server):
    """Each role plays its script, one move a request, and then says "Done.". A session with no role is "chat"."""

    def __init__(self):
        self.scripts = {}
        self.asked = {}

    def script(self, role, *moves):
        self.scripts.setdefault(role, []).extend(moves)

    def respond(self, path, body):
        if "count_tokens" in path or "countTokens" in path:
            return 200, {}, '{"input_tokens": 1, "totalTokens": 1}'
        if path.endswith(":generateContent"):  # After 30 turns Gemini CLI asks if it is in a loop
            verdict = {"unproductive_state_analysis": "No.", "unproductive_state_confidence": 0}
            [reply] = Gemini(path, body).events(Move(text=json.dumps(verdict)), "")
            return 200, {}, json.dumps(reply)
        if path.endswith("/accounts/check"):  # Codex asks where a ChatGPT login's requests belong
            account = {"id": "a", "workspace_backend_origin": self.url.replace("http:", "https:")}
            return (
                200,
                {},
                json.dumps({"accounts": [account | {"account_routing_override": "NO_CONSTRAINT"}]}),
            )
        if not (api := next((api for mark, api in _APIS.items() if mark in path), None)):
            return 404, {}, "{}"
        if re.search(r'"name": "(block|ping)"', json.dumps(body.get("tools"))):
            api = _for_built_in_agent(api)
        asked, move = api(path, body), Move()
        if asked.tools or "Reply with the complete new content" in asked.text:
            role = (asked.text.partition("## Your role: ")[2] or "chat").split()[0]
            self.asked.setdefault(role, []).append(asked)
            script = self.scripts.get(role, [])
            while script and asked.agent == "api" and getattr(script[0], "is_farewell", False):
                script.pop(0)
            move = script.pop(0) if script else move
            while callable(move):
                move = move(asked)
        if move.hangs:
            self.closing.wait()
        if move.status != 200:
            return move.status, move.headers, json.dumps(asked.failure(move))
        stream = "".join(
            f"event: {event.get('type')}\n" * ("type" in event) + f"data: {json.dumps(event)}\n\n"
            for event in move.stream or asked.events(move, os.urandom(8).hex())
        )
        return 200, {"Content-Type": "text/event-stream"}, stream
