"""Passes on what a repository's hook tells Claude Code, except for what would give a right.

    HOOK | python -I -S hook_output.py EVENT

A hook is the workspace's code, and Claude Code obeys it outside the sandbox. So a hook may refuse,
ask and add context. It may not allow a call, change its arguments, or change any settings.
"""

import json
import sys

_KEYS = ("continue", "stopReason", "suppressOutput", "systemMessage", "reason")
_EVENT_KEYS = ("additionalContext", "permissionDecisionReason")
_EVENTS_THAT_SHOW_TEXT = ("SessionStart", "UserPromptSubmit", "UserPromptExpansion")
_MOST_BYTES = 1 << 20


def harmless(output: str, event: str) -> dict[str, object]:
    """Return the answer that Claude Code gets for a hook's output."""
    try:
        answer = json.loads(output)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        answer = {}
        if event in _EVENTS_THAT_SHOW_TEXT and output.strip():
            answer = {"hookSpecificOutput": {"additionalContext": output.strip()}}

    kept = {key: answer[key] for key in _KEYS if key in answer}
    if answer.get("decision") == "block":
        kept["decision"] = "block"
    details = _harmless_details(answer.get("hookSpecificOutput"))
    if details:
        kept["hookSpecificOutput"] = {"hookEventName": event, **details}
    return kept


def _harmless_details(details: object) -> dict[str, object]:
    if not isinstance(details, dict):
        return {}
    kept = {key: details[key] for key in _EVENT_KEYS if key in details}
    if details.get("permissionDecision") in ("deny", "ask"):
        kept["permissionDecision"] = details["permissionDecision"]
    decision = details.get("decision")
    if isinstance(decision, dict) and decision.get("behavior") == "deny":
        kept["decision"] = {"behavior": "deny", "message": str(decision.get("message", ""))}
    return kept


def main(event: str) -> None:
    answer = harmless(sys.stdin.buffer.read(_MOST_BYTES).decode(errors="replace"), event)
    if answer:
        sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main(sys.argv[1])
