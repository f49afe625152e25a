"""Serves the built-in agent for one turn: its prompts, its tools, and the record of its work."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tasuki.agent_loop import messages
from tasuki.agent_loop.context_window import ContextWindow
from tasuki.agent_loop.messages import Call, End, Prompt, Setup
from tasuki.domain.messages import Message
from tasuki.domain.providers import Api
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.host import environment, process_tree, processes
from tasuki.runners import steering
from tasuki.runners.api import errors, prompts, service, skills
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
        self._briefing = prompts.with_files(turn, briefing, is_weak=self._window.is_small)
        self._toolbox: Toolbox  # It is made while the agent starts.
        self._last_prompt: steering.UserMessage | None = None
        self._last_text = ""
        self._spent = Usage()
        self._end: End | None = None

    def run(self) -> Ending:
        """The sandbox is left alone here, so a task that uses no file never starts it."""
        turn = self._turn
        vendor = errors.vendor_of(self._model.provider, str(self._model))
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
            return errors.ending_for(self._end["failure"], provider, str(self._model), home)
        if "repeated_call" in self._end:
            call = one_line(_describe(self._end["repeated_call"]), 200)
            return vendor.conversation_refused(Message("api.repeats_itself", call=call))
        return Ending(Outcome.UNREPORTED, self._last_text)

    def _handle(self, method: str, params: JsonObject) -> JsonObject:
        answer: Any = {}
        match method:
            case "begin":
                answer = self._setup()
            case "service":
                answer = {"path": service.start(self._built_in.home, self._model.provider)}
            case "prompt":
                answer = {"message": self._next_prompt()}
            case "stored" if self._last_prompt:
                self._turn.steering.confirm(self._last_prompt.id)
            case "may_ask" if (self._spent.cost_usd or 0) >= self._turn.budget:
                raise _OverBudget
            case "spent":
                cost = params["cost_usd"]
                self._spent += Usage(params["tokens"], cost, estimated=cost > 0)
                self._observer.usage(self._spent)
            case "said" if params["text"]:
                self._last_text = self._observer.entry(Speaker.AGENT, params["text"])
            case "tool":
                answer = self._carry_out(params["call"], params["room"])
            case "note":
                self._observer.entry(Speaker.TASUKI, str(Message(params["code"])))
            case "end":
                self._end = cast(End, params)
        return dict(answer)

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
        own_texts = []
        if not self._last_prompt:
            own_texts.append(self._briefing)
            if turn.prompt != self._built_in.briefing:
                own_texts = [turn.prompt.read_text("utf-8")]
            self._last_prompt = turn.steering.prompt(own_texts, turn.images)
        elif turn.steering.has_news():
            self._last_prompt = turn.steering.prompt([])
        else:
            return None

        sent = self._last_prompt
        news = list(sent.texts[len(own_texts) : -1])
        return Prompt(role="user", text=sent.text, images=as_json(sent.images), news=news)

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


def _describe(call: Call) -> str:
    return describe_call(call["name"], call["arguments"])
