"""The real Claude Code meets its provider's errors, and settings that take the board tools away."""

import json
import time

import pytest
from support.files import write
from support.scripted_model import Move, board
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

DONE = board("complete", summary="Done.")
THREE_DAYS = 3 * 86400


def error(status, kind, text):
    """The statuses and kinds follow the page "Errors" of Anthropic's API reference.

    The sentences are those for which Claude Code's program searches a reply.
    """
    return Move(status=status, error={"type": kind}, text=text)


def bad_request(text):
    return error(400, "invalid_request_error", text)


def plan_limit(claim):
    """Claude Code's program reads these headers when a subscription's limit is reached."""
    reset = str(int(time.time()) + THREE_DAYS)
    limit = {"status": "rejected", "reset": reset, "representative-claim": claim}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    return Move(status=429, headers=headers)


REFUSALS = {
    "too long": bad_request("prompt is too long: 1200000 tokens > 1000000 maximum"),
    "too large": error(413, "request_too_large", "Request exceeds the maximum size"),
    "lost result": bad_request(
        "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: a."
    ),
    "signature": bad_request("messages.1.content.0: Invalid `signature` in `thinking` block"),
    "refusal": Move(stop_reason="refusal"),  # See "Handling stop reasons" in the same reference.
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refused_conversation_gives_way_to_a_new_one(tasuki, model, name):
    def refuse_the_first_run(_asked):
        if len(tasuki.outcomes(1)) == 1:
            model.script("explorer", refuse_the_first_run)
            return REFUSALS[name]
        return DONE

    model.script("explorer", refuse_the_first_run)

    refused, new = tasuki.json("wait", tasuki.add("Look", "--to", "explorer"))["runs"]

    assert "cannot go on with its conversation" in refused["error"]
    assert new["conversation"] != refused["conversation"]


QUESTIONS = {
    "no credit": (bad_request("Your credit balance is too low to access the API."), "Add credit"),
    "billing": (error(402, "billing_error", "There is a problem with billing."), "Add credit"),
    "spending cap": (
        bad_request("You have reached your specified API usage limits."),
        "Add credit",
    ),
    "disabled": (bad_request("This organization has been disabled."), "to log in"),
    "bad setting": (bad_request("temperature: range: 0..1"), "works in a terminal"),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_an_error_that_waiting_cannot_fix_asks_at_once(tasuki, model, name):
    move, advice = QUESTIONS[name]
    model.script("explorer", *[move] * 30)
    task = tasuki.json("wait", tasuki.add("Look", "--to", "explorer"), status=1)
    assert tasuki.outcomes(1) == ["failed"]
    assert advice in task["question"]["text"]


def test_an_overloaded_provider_is_tried_again(tasuki, model):
    model.script("explorer", error(529, "overloaded_error", "Overloaded"), DONE)
    tasuki("wait", tasuki.add("Look", "--to", "explorer"))
    assert tasuki.outcomes(1) == ["transient", "completed"]


@pytest.mark.parametrize(("claim", "others_run"), [("seven_day_opus", True), ("seven_day", False)])
def test_a_weekly_limit_pauses_what_it_covers_for_days(tasuki, model, claim, others_run):
    tasuki.env["CLAUDE_CODE_OAUTH_TOKEN"] = tasuki.env.pop("ANTHROPIC_API_KEY")
    model.script("explorer", plan_limit(claim), DONE)
    limited = tasuki.add("Look", "--to", "explorer", "--model", "opus")
    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(limited) == ["rate_limited"])

    other = tasuki.add("Look", "--to", "explorer", "--model", "sonnet")
    tasuki("dispatch", "--once")

    assert bool(tasuki.outcomes(other)) == others_run
    day = time.strftime("%m-%d", time.gmtime(time.time() + THREE_DAYS))
    assert day in tasuki.json("show", limited, env={"TZ": "UTC"})["waiting"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"allowedMcpServers": [{"serverName": "other"}]}, "leaves out the MCP server tasuki"),
        ({"permissions": {"deny": ["mcp__*"]}}, "takes away the board tools"),
        ({}, "could not start the MCP server tasuki"),
    ],
    ids=["not allowed", "denied", "failed"],
)
def test_missing_board_tools_are_noticed_before_a_model_is_paid(tasuki, model, settings, words):
    write(tasuki.folder, {"home/.claude/settings.json": json.dumps(settings)})
    if not settings:
        real = (tasuki.bin / "claude").resolve()
        (tasuki.bin / "claude").unlink()
        script = f"""
            #!/bin/bash
            exec {real} "${{@/'"command": "'/'"command": "/missing'}}"
        """
        write(tasuki.bin, {"claude": script})
        (tasuki.bin / "claude").chmod(0o755)

    task = tasuki.json("wait", tasuki.add("Look", "--to", "explorer"), status=1)

    assert words in task["question"]["text"]
    assert not model.asked
