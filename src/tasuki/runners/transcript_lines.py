"""Turns an agent's tool calls and their results into text for the transcript."""

from typing import Any

# The first of these that a call has says most about it.
_MAIN_ARGUMENTS = (
    *("command", "file_path", "filePath", "pattern", "path", "url", "query"),
    *("summary", "question", "text", "reason", "title", "skill", "subject", "description"),
    "name",
)


def describe_call(tool: str, arguments: Any) -> str:
    """Return the name of a tool with its main argument."""
    if isinstance(arguments, dict):
        for key in _MAIN_ARGUMENTS:
            if key in arguments:
                return f"{tool} {arguments[key]}".strip()
    return tool.strip()


def text_in(content: Any) -> str:
    """Return the text of content blocks, however they are nested."""
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case {"content": inner}:
            return text_in(inner)
        case list():
            texts = [text_in(block) for block in content]
            return "\n".join(text for text in texts if text)
    return ""
