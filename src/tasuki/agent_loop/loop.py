"""Asks the model, has its calls carried out, and does so again until it hands off or stops."""

import json
from pathlib import Path
from typing import Any

from tasuki.agent_loop import whole_files
from tasuki.agent_loop.context_window import ContextWindow, estimate_tokens
from tasuki.agent_loop.conversation import Conversation
from tasuki.agent_loop.messages import (
    Call,
    End,
    Fault,
    Message,
    Method,
    Reply,
    Request,
    Setup,
    prompt,
    result,
)
from tasuki.agent_loop.model_link import ModelFailed, ModelLink
from tasuki.agent_loop.repeats import Repeats
from tasuki.agent_loop.worker_link import WorkerLink

_WARN_AT_REPEAT = 2
_STOP_AT_REPEAT = 4
_MOST_CUT_OFF_REPLIES = 2

_INTERRUPTED = "This call was interrupted. Check whether it took effect before you repeat it."
_NOT_RUN = "This call was not run, because your turn had ended."
_REPEATING = (
    "\n\nYou keep making this same call, and will be stopped if you go on. Take the next step "
    "of your task, or call `complete` if it is done."
)
_CUT_OFF = "Your reply was too long, and was cut off. Go on in smaller steps."
_NO_IMAGES = "[An image is left out here, because this model cannot see images.]"


class Loop:
    def __init__(self, worker: WorkerLink, setup: Setup) -> None:
        self._worker = worker
        self._setup = setup
        self._model = ModelLink(
            lambda: worker.call(Method.START_SERVICE)["path"],
            on_progress=lambda usage: worker.call(Method.PROGRESS, usage=usage),
        )
        self._conversation = Conversation(Path(setup["conversation"]))
        self._window = ContextWindow(setup["context"])
        self._repeats = Repeats()
        self._must_call = setup["must_call"]
        self._writes_whole_files = self._window.is_small
        self._has_failed_change = False

    def run(self) -> End:
        for call in self._conversation.unanswered_calls():
            self._conversation.add(result(call, _INTERRUPTED, is_error=True))
        try:
            return self._work()
        except ModelFailed as error:
            return End(failure=error.failure)

    def _work(self) -> End:
        cut_off_replies = 0
        self._take_prompt()
        while True:
            reply = self._next_reply()
            for call in reply["calls"]:
                end = self._carry_out(call)
                if end is not None:
                    self._decline_remaining_calls()
                    return end

            has_news = self._take_prompt()
            if reply["calls"] or has_news:
                cut_off_replies = 0
            elif reply["is_cut_off"] and cut_off_replies < _MOST_CUT_OFF_REPLIES:
                cut_off_replies += 1
                self._conversation.add(prompt(_CUT_OFF))
            else:
                return End()

    def _take_prompt(self) -> bool:
        """Add the turn's prompt, or later the comments that have come. Say if there were any."""
        message = self._worker.call(Method.TAKE_PROMPT).get("message")
        if message:
            self._conversation.add(self._conversation.without_repetition(message))
            self._worker.call(Method.PROMPT_STORED)
            self._repeats = Repeats()
            self._has_failed_change = False
        return bool(message)

    def _carry_out(self, call: Call) -> End | None:
        """Have the worker run a tool. Return how the turn ends, if that has ended it."""
        try:
            whole_call = self._with_content(call)
            answer = self._run_tool(whole_call)
        except whole_files.NotWritten as error:
            answer = {"result": result(call, str(error), is_error=True), "has_verdict": False}
        if not answer["result"]["is_error"]:  # Failed writes are alike, whatever their content.
            call = whole_call
        repeats = self._repeats.count(call, answer["result"]["text"])
        if repeats >= _WARN_AT_REPEAT:
            answer["result"]["text"] += _REPEATING
        self._conversation.add(answer["result"])
        self._has_failed_change = call["name"] in ("edit", "write") and answer["result"]["is_error"]

        if answer["has_verdict"]:
            return End()
        if repeats >= _STOP_AT_REPEAT:
            return End(repeated_call=call)
        return None

    def _with_content(self, call: Call) -> Call:
        """Ask a weak model for the content of the file that it wants to write."""
        path = whole_files.path_to_write(call)
        if not path:
            return call
        current = self._run_tool(Call(id=call["id"], name="read", arguments={"path": path}))
        question = whole_files.request(
            self._setup, self._conversation.messages, path, current["result"]
        )
        request = self._request([question], [])
        request["system"], request["tools"] = "", []
        try:
            content = whole_files.content_in(self._ask(request), path)
        except ModelFailed as error:
            if error.failure["fault"] != Fault.TOO_LONG:
                raise
            raise whole_files.NotWritten(whole_files.USE_EDIT) from None
        return Call(id=call["id"], name="write", arguments={"path": path, "content": content})

    def _run_tool(self, call: Call) -> Any:
        return self._worker.call(Method.RUN_TOOL, call=call, room=self._window.result_bytes)

    def _decline_remaining_calls(self) -> None:
        for call in self._conversation.unanswered_calls():
            self._conversation.add(result(call, _NOT_RUN, is_error=True))

    def _next_reply(self) -> Reply:
        if self._window.is_nearly_full(self._used_tokens()):
            self._compact(with_summary=True)

        while True:
            try:
                reply = self._ask(self._request(self._conversation.messages, self._forced_tools()))
                break
            except ModelFailed as error:
                if not self._recover_from(error.failure["fault"]):
                    raise
        if reply["text"] or reply["calls"]:  # Providers refuse a history with an empty reply.
            self._conversation.add(reply)
        if reply["text"]:
            self._worker.call(Method.SAID, text=reply["text"])
        return reply

    def _forced_tools(self) -> list[str]:
        """Name the tools of which a weak model must call one. It is led out of a circle."""
        if not self._must_call:
            return []
        left_out = set()
        if self._repeats.tools:
            left_out = {*self._repeats.tools, "block", "other_tool"} - {"complete", "delegate"}
        elif self._has_failed_change:  # It would report the change as made.
            left_out = {"complete", "other_tool"}
        if self._writes_whole_files and not whole_files.needs_edit(self._conversation.messages):
            left_out.add("edit")
        return [tool["name"] for tool in self._setup["tools"] if tool["name"] not in left_out]

    def _used_tokens(self) -> int:
        fixed_part = self._setup["system"] + json.dumps(self._setup["tools"])
        return estimate_tokens(fixed_part, self._conversation.messages)

    def _recover_from(self, fault: str) -> bool:
        """Leave out of the next request what the provider has refused, if that is possible."""
        if fault == Fault.TOO_LONG:
            self._window.shrink_to(self._used_tokens())
            return self._compact(with_summary=False)
        if fault == Fault.NO_IMAGES:  # Only a request with images gets this fault.
            self._conversation.remove_images(_NO_IMAGES)
            self._worker.call(Method.NOTE, code="api.images_left_out")
            return True
        if fault in (Fault.REFUSED, Fault.NO_SUCH_MODEL) and self._must_call:
            self._must_call = False  # Not every server can force a call.
            return True
        return False

    def _compact(self, *, with_summary: bool) -> bool:
        """Shorten the conversation, unless it has no steps to remove. Say whether it had."""
        from tasuki.agent_loop import compaction

        messages = self._conversation.messages
        if all(message["role"] == "user" for message in messages):
            return False

        summary = ""
        if with_summary:
            try:
                question = prompt(compaction.summary_request(self._window))
                summary = self._ask(self._request([*messages, question], []))["text"]
            except ModelFailed as error:
                if error.failure["fault"] not in (Fault.TOO_LONG, Fault.NO_IMAGES):
                    raise
        briefing = self._setup["briefing"]
        self._conversation.replace(
            [compaction.compacted(messages, briefing, summary, self._window)]
        )
        self._worker.call(Method.NOTE, code="api.compacted")
        return True

    def _request(self, messages: list[Message], forced_tools: list[str]) -> Request:
        return Request(
            model=self._setup["model"],
            system=self._setup["system"],
            tools=self._setup["tools"],
            messages=messages,
            longest_reply=self._window.longest_reply,
            forced_tools=forced_tools,
            writes_whole_files=self._writes_whole_files,
        )

    def _ask(self, request: Request) -> Reply:
        """Make one request. The worker ends this process first if the budget is used up."""
        self._worker.call(Method.CHECK_BUDGET)
        reply = self._model.ask(request)
        self._window.learn(reply["window"])
        return reply
