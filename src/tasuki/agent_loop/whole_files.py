"""Lets a weak model change a file in the way that it does best: whole, in a code block.

Inside a call's JSON, such a model gets quotes and line ends wrong. So its `write` names only the
path, and a second request asks for the content. That request has no tools and no earlier calls,
because the model would imitate them.
"""

import re

from tasuki.agent_loop.messages import Call, Message, Prompt, Reply, Result, Setup, prompt

LATER = "(in the next reply)"  # The schema allows only this as the content.
GOAL_HEADING = "Your task"
FILES_HEADING = "Files in the workspace"

USE_EDIT = "Nothing has changed, because this file cannot be written whole. Use `edit`."
_NO_BLOCK = "Nothing has changed, because your reply had no complete code block."
# `read` has these in a text that is not exactly the file's.
_MARKS_OF_LOSS = ("[There is more. Read on", "[… the rest of this line is cut]", "\ufffd")
_EMPTY = "The file is empty."
_MISSING = "does not exist."
_MARKDOWN = (".md", ".mdx", ".markdown")
_FENCE = re.compile(r"^```+(\w*)", re.MULTILINE)
_FILE_LIST = re.compile(rf"## {FILES_HEADING}\n\n.*\n\n.*")
_FIRST_BLOCK = re.compile(r"^(```+)[^\n]*\n(.*?)^\1\s*$", re.DOTALL | re.MULTILINE)
_OUTER_BLOCK = re.compile(r"^(```+)[^\n]*\n(.*)^\1\s*$", re.DOTALL | re.MULTILINE)


class NotWritten(Exception):
    """Its text tells the model why."""


def path_to_write(call: Call) -> str | None:
    """Return the path if the call is a `write` whose content is still to come."""
    match call:
        case {"name": "write", "arguments": {"path": str(path), "content": content}}:
            if content == LATER:
                return path
    return None


def needs_edit(messages: list[Message]) -> bool:
    """Say whether the model has met a file that it cannot write whole."""
    results = [message for message in messages if message["role"] == "tool"]
    failed_writes = [one for one in results if one["name"] == "write" and one["is_error"]]
    if len(failed_writes) > 1:
        return True
    return any(USE_EDIT in one["text"] or _is_partial(one["text"]) for one in results)


def request(setup: Setup, messages: list[Message], path: str, current: Result) -> Prompt:
    """Give all that the model has been told, and end with the file as it is now and the goal.

    Even the system prompt is a part of this text. A server that saw the conversation's own
    beginning would put this request in the place of the cached conversation.
    """
    if current["is_error"] and _MISSING not in current["text"]:
        raise NotWritten(f"Nothing has changed. {current['text']}")
    if current["images"] or _is_partial(current["text"]) or _FENCE.search(current["text"]):
        raise NotWritten(USE_EDIT)

    parts = [setup["system"]]
    for message in messages:
        text = _without_file_list(message["text"])
        if message["role"] != "assistant" and text not in (*parts, current["text"].strip()):
            parts.append(text)
    if not current["is_error"] and current["text"] != _EMPTY:
        parts.append(f"This is {path} now:\n\n```\n{current['text']}\n```")
    parts.append(_without_file_list(setup["briefing"].partition(f"## {GOAL_HEADING}")[2]))
    parts.append(
        f"Reply with the complete new content of {path}, in one code block. Make the change that "
        "the task needs there. Copy all other lines of the file too, from the first to the last. "
        "Write nothing else."
    )
    return prompt("\n\n".join(part for part in parts if part))


def content_in(reply: Reply, path: str) -> str:
    """Take the first code block, or the outermost one if the file may have blocks of its own."""
    block = _FIRST_BLOCK.search(reply["text"])
    if block and _has_inner_blocks(block, path):
        block = _OUTER_BLOCK.search(reply["text"])
    if not block or reply["is_cut_off"]:
        raise NotWritten(_NO_BLOCK)
    return block[2]


def _has_inner_blocks(first: re.Match[str], path: str) -> bool:
    """A fence with a language always opens a block, so the first one has really ended before it."""
    if _FENCE.search(first[2]):
        return True
    next_fence = _FENCE.search(first.string, first.end())
    return path.lower().endswith(_MARKDOWN) and next_fence is not None and not next_fence[1]


def _is_partial(text: str) -> bool:
    return any(mark in text for mark in _MARKS_OF_LOSS)


def _without_file_list(text: str) -> str:
    """The list is followed by advice on tools, which does not hold for this request."""
    return _FILE_LIST.sub("", text).strip()
