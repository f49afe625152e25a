"""Replaces a long conversation with one message: the task, a summary and the latest steps.

The steps become plain text, because providers refuse reasoning whose history has changed.
"""

import json

from tasuki.agent_loop.context_window import TOKENS_PER_IMAGE, ContextWindow
from tasuki.agent_loop.messages import Message, Prompt, Reply, Result
from tasuki.domain.text import clip, size

_SUMMARY_REQUEST = (
    "Your context is nearly full, so this conversation will be replaced by your task and a "
    "summary. Write that summary now, as plain text of at most {words} words, and call no tool. "
    "Say what you have found out, what you have changed in which files, and what is left to do."
)
_SUMMARY = "## Your summary of your work so far"
_STEPS = "## Your latest steps"
_NEWS = "## Messages that came while you worked"
_CLOSING = "The earlier conversation has been removed to make room. Go on from here."
_BYTES_PER_WORD = 8
_EARLIER_STEP_BYTES = 300


def summary_request(window: ContextWindow) -> str:
    return _SUMMARY_REQUEST.format(words=window.result_bytes // 2 // _BYTES_PER_WORD)


def compacted(
    messages: list[Message], briefing: str, summary: str, window: ContextWindow
) -> Prompt:
    """Return the message that takes the place of all the others. The summary may be empty."""
    prompts = [message for message in messages if message["role"] == "user"]
    news = [text for prompt in prompts for text in prompt["news"]]
    images = [image for prompt in prompts for image in prompt["images"]]
    most_images = window.tokens // 4 // TOKENS_PER_IMAGE
    summary = clip(summary or prompts[0].get("summary", ""), window.result_bytes // 2)

    sections = {
        _SUMMARY: summary,
        _STEPS: _latest_steps(messages, window.result_bytes),
        _NEWS: clip("\n\n".join(news), window.result_bytes, log=True),
    }
    parts = [f"{heading}\n\n{text}" for heading, text in sections.items() if text]
    text = "\n\n".join([briefing.rstrip(), *parts, _CLOSING, _open_request(messages)]).rstrip()
    kept_images = images[max(len(images) - most_images, 0) :]
    return Prompt(
        role="user", text=text, images=kept_images, news=news, briefing=briefing, summary=summary
    )


def _open_request(messages: list[Message]) -> str:
    """Return a last word of Tasuki's own that the model has not answered, such as a reminder."""
    last = messages[-1]
    if last["role"] == "user" and not last["news"] and "briefing" not in last:
        return str(last["text"])
    return ""


def _latest_steps(messages: list[Message], room: int) -> str:
    """Describe as many steps as fit. The model has not seen the last result, so it gets more."""
    *earlier, last = [message for message in messages if message["role"] != "user"]
    steps = [clip(_describe(last), room * 3 // 4)]
    room -= size(steps[0])
    for message in reversed(earlier):
        step = clip(_describe(message), _EARLIER_STEP_BYTES)
        room -= size(step)
        if room < 0:
            break
        steps.append(step)
    return "\n\n".join(reversed(steps))


def _describe(message: Reply | Result) -> str:
    if message["role"] == "tool":
        return f"The result of {message['name']}:\n{message['text']}"

    lines = []
    if message["text"]:
        lines.append(f"You said: {message['text']}")
    for call in message["calls"]:
        arguments = json.dumps(call["arguments"], ensure_ascii=False)
        lines.append(f"You called {call['name']} with {arguments}")
    return "\n".join(lines)
