"""An agent that Tasuki has no preset for, on the protocol's own SDK, which checks every message that it is sent."""

import asyncio
import subprocess
from pathlib import Path

import acp
from acp import schema


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, mcp_servers, **_):
        self.folder, [self.server] = Path(cwd), mcp_servers
        return acp.NewSessionResponse(session_id="only")

    async def prompt(self, session_id, **_):
        try:
            (self.folder / "kept.txt").write_text("changed without asking")
            did = "wrote"
        except OSError:
            did = "could not write"
        options = [
            schema.PermissionOption(option_id=name, name=name, kind=kind)
            for name, kind in (("yes", "allow_once"), ("no", "reject_once"))
        ]
        call = schema.ToolCallUpdate(tool_call_id="1", kind="execute", title="make deploy")
        answer = await self.client.request_permission(
            session_id=session_id, tool_call=call, options=options
        )
        cost = schema.Cost(amount=0.25, currency="USD")
        usage = schema.UsageUpdate(session_update="usage_update", used=10, size=100, cost=cost)
        await self.client.session_update(session_id=session_id, update=usage)
        subprocess.run(
            ["tasuki", "complete", "--summary", f"{did}; asked: {answer.outcome.option_id}"],
            check=True,
        )
        return acp.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Agent()))
