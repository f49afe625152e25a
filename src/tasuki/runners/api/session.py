"""Serves the built-in agent for one turn: its prompts, its tools, and the record of its work."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tasuki.agent_loop import messages
from tasuki.agent_loop.context_window import ContextWindow
from tasuki.agent_loop.messages import Call, End, Method, Prompt, Setup
from tasuki.domain.messages import Message
from tasuki.domain.providers import Api
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.host import environment, process_tree, processes
from tasuki.runners import steering
from tasuki.runners.api import endings, prompts, service_start, skills
from tasuki.runners.api.toolbox import Toolbox
from tasuki.runners.api.tools.output import as_json
from tasuki.runners.jsonrpc import Disconnected, JsonObject, Peer
from tasuki.runners.protocol import BuiltIn, Observer, Turn
from tasuki.runners.transcript_lines import describe_call
from tasuki.sandbox.commands import UNCONFINED

_AGENT = (*processes.PYTHON, "-m", "tasuki.agent_loop")


class _OverBudget(Exception):
    pass


class Session:
    def __init__(self, turn: Turn, built_in: BuiltIn, observer: Observer, path: Path) -> None:
        self._turn = turn
        self._built_in = built_in
        self._model = built_in.model
        self._observer = observer
        self._path = path
        self._window = ContextWindow(self._model.provider.settings.context)
        self._servers = ExitStack()
        briefing = built_in.briefing.read_text("utf-8")
        self._briefing = prompts.with_files(turn, briefing, is_small=self._window.is_small)
        self._toolbox: Toolbox  # It is made while the agent starts.
        self._last_prompt: steering.UserMessage | None = None
        self._last_text = ""
        self._spent = Usage()
        self._end: End | None = None

    def run(self) -> Ending:
        """The sandbox is left alone here, so a task that uses no file never starts it."""
        turn = self._turn
        vendor = endings.vendor_of(self._model.provider, str(self._model))
        env = environment.only(turn.env, ["TASUKI_HOME", process_tree.VARIABLE])
        with self._servers, UNCONFINED.converse(_AGENT, Path("/"), env, turn.stderr) as agent:
            self._toolbox = Toolbox(
                turn, self._observer, self._servers, self._briefing, self._window
            )
            try:
                Peer(agent, self._observer, self._handle).wait_until(lambda: self._end is not None)
            except _OverBudget:
                agent.kill()
                return Ending(Outcome.CAPPED, self._last_text)
            except Disconnected:
                agents = replace(vendor, name=Message("api.agent"))
                return agents.vanished(agent.wait(), turn.complaint(), self._last_text)

        assert self._end is not None
        if "failure" in self._end:
            provider, home = self._model.provider, self._built_in.home
            return endings.ending_for(self._end["failure"], provider, str(self._model), home)
        if "repeated_call" in self._end:
            call = one_line(_describe(self._end["repeated_call"]), 200)
            return vendor.conversation_refused(Message("api.repeats_itself", call=call))
        return Ending(Outcome.UNREPORTED, self._last_text)

    def _handle(self, method: str, params: JsonObject) -> JsonObject:
        answer: Any = {}
        match Method(method):
            case Method.BEGIN:
                answer = self._setup()
            case Method.START_SERVICE:
                answer = {"path": service_start.start(self._built_in.home, self._model.provider)}
            case Method.TAKE_PROMPT:
                answer = {"message": self._next_prompt()}
            case Method.PROMPT_STORED:
                assert self._last_prompt
                self._turn.steering.confirm(self._last_prompt.id)
            case Method.CHECK_BUDGET:
                if (self._spent.cost_usd or 0) >= self._turn.budget:
                    raise _OverBudget
            case Method.PROGRESS:
                self._count(params["usage"])
            case Method.SAID:
                self._last_text = self._observer.entry(Speaker.AGENT, params["text"])
            case Method.RUN_TOOL:
                answer = self._carry_out(params["call"], params["room"])
            case Method.NOTE:
                self._observer.entry(Speaker.TASUKI, str(Message(params["code"])))
            case Method.END:
                self._end = cast(End, params)
        return dict(answer)

    def _count(self, usage: messages.Usage | None) -> None:
        if usage:
            cost = usage["cost_usd"]
            self._spent += Usage(usage["tokens"], cost, estimated=cost > 0)
            self._observer.usage(self._spent)

    def _setup(self) -> Setup:
        room = self._window.result_bytes
        parts = [prompts.HOW_TO_WORK, self._turn.instructions, skills.section(self._turn, room)]
        parts.append(self._toolbox.instructions(room))
        return Setup(
            conversation=str(self._path),
            model=self._model.name,
            context=self._model.provider.settings.context,
            must_call=self._must_call(),
            system="\n\n".join(part for part in parts if part),
            briefing=self._briefing,
            tools=self._toolbox.listed,
        )

    def _must_call(self) -> bool:
        """A model counts as weak if it has a small context, or needs a reminder."""
        is_weak = self._window.is_small or self._turn.is_reminder
        return is_weak and self._model.provider.api is Api.COMPATIBLE

    def _next_prompt(self) -> Prompt | None:
        """Return the turn's own prompt first, and after that whatever news there is."""
        turn = self._turn
        if self._last_prompt:
            if not turn.steering.has_news():
                return None
            self._last_prompt = turn.steering.prompt([])
            return _as_prompt(self._last_prompt)

        written = self._built_in.briefing.read_text("utf-8")
        text = turn.prompt.read_text("utf-8").replace(written, self._briefing, 1)
        self._last_prompt = turn.steering.prompt([text], turn.images)
        first = _as_prompt(self._last_prompt)
        if not turn.is_reminder:
            first["briefing"] = self._briefing
        return first

    def _carry_out(self, call: Call, room: int) -> JsonObject:
        self._observer.entry(Speaker.TOOL, _describe(call))
        if self._turn.steering.holds_calls():
            result = messages.result(call, steering.HELD, is_error=True)
        else:
            self._observer.busy(True)
            result = self._toolbox.carry_out(call, room)
            self._observer.busy(False)
        self._observer.entry(Speaker.RESULT, result["text"])
        return {"result": result, "has_verdict": self._turn.has_verdict()}


def _as_prompt(sent: steering.UserMessage) -> Prompt:
    return Prompt(role="user", text=sent.text, images=as_json(sent.images), news=list(sent.news))


def _describe(call: Call) -> str:
    return describe_call(call["name"], call["arguments"])
