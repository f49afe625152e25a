"""The real Claude Code goes on after a refused conversation, and hands its work to other agents."""

import time

import pytest
from support.scripted_model import Move, board, reading, writing

pytestmark = pytest.mark.sqlite

# This is how Anthropic's API refuses a request that does not fit. Claude Code's source looks for
# these words.
TOO_LONG = Move(status=400, text="prompt is too long: 213462 tokens > 200000 maximum")


def refusing_while(model, poison, *moves):
    """Refuse each request whose history holds the poison, and play the moves for the others."""
    remaining = list(moves)

    def respond(asked):
        if poison in asked.text:
            return TOO_LONG
        if "a <summary> block" in asked.text:  # Claude Code tries to compact, and gets no summary.
            return reading("huge.txt")
        if remaining:
            return remaining.pop(0)
        return Move()

    model.script("coder", *[respond] * 20)
    model.script("chat", *[respond] * 20)  # A request to compact may leave out the briefing.


def test_a_refused_conversation_is_replaced_once_and_then_a_person_is_asked(tasuki, model):
    tasuki.repo({"huge.txt": "POISON\n"})
    tasuki.profile("coder", runner="claude")
    folder = tasuki.workspace(1)
    read_too_much = reading(folder / "huge.txt")
    finish = board("complete", summary="Both halves.")
    moves = [writing(folder / "half.txt", "one half\n"), read_too_much, read_too_much, finish]
    refusing_while(model, "POISON", *moves)
    task = tasuki.add("Two halves", "--to", "coder", "--repo", ".", "--attempts", 1)

    question = tasuki.json("wait", task, status=1)["question"]

    assert question["code"] == "retries.refused_again"
    new_conversation = [asked for asked in model.asked["coder"] if not asked.results][-1]
    assert "Two halves" in new_conversation.text
    assert "- tool: Write half.txt" in new_conversation.text

    tasuki("answer", task, "retry")
    runs = tasuki.json("wait", task)["runs"]

    assert [run["outcome"] for run in runs] == ["failed", "failed", "completed"]
    assert len({run["conversation"] for run in runs}) == 3
    assert (folder / "half.txt").read_text() == "one half\n"


def test_retry_resumes_the_conversation_unless_it_is_fresh_or_for_another_agent(tasuki, model):
    model.serve("codex")
    tasuki.repo({"notes.txt": "SEEN BEFORE\n"})
    tasuki.profile("coder", runner="claude", access="read-only")
    model.script("coder", reading(tasuki.workspace(1) / "notes.txt"))
    task = tasuki.add("Look", "--to", "coder", "--repo", ".", "--model", "claude-haiku-4-5")

    def first_request_after(*options):
        model.script("coder", board("complete", summary="Seen."), Move())
        earlier_requests = len(model.asked.get("coder", []))
        if earlier_requests:
            tasuki("retry", task, *options)
        tasuki("wait", task)
        model.scripts.clear()
        return model.asked["coder"][earlier_requests]

    first_request_after()
    assert "SEEN BEFORE" in first_request_after().text

    fresh = first_request_after("--fresh")
    assert "SEEN BEFORE" not in fresh.text
    assert "haiku" in fresh.model

    other = first_request_after("--agent", "codex")
    assert other.agent == "codex"
    assert "claude" not in other.model

    conversations = [run["conversation"] for run in tasuki.show(task)["runs"]]
    assert conversations[0] == conversations[1]
    assert len(set(conversations)) == 3


def test_a_fallback_with_a_bad_login_gives_way_to_the_next(tasuki, model):
    model.serve("codex")
    model.serve("gemini")
    tasuki.profile("coder", runner="codex", fallback="[claude, gemini]")
    reset = int(time.time()) + 7200
    moves = {
        # This follows `UsageLimitReached` in Codex's `api_bridge.rs`.
        "codex": Move(status=429, error={"type": "usage_limit_reached", "resets_at": reset}),
        # This follows `authentication_error` on the page about errors in Anthropic's documentation.
        "claude": Move(status=401, text="invalid x-api-key"),
        "gemini": board("complete", summary="Taken over."),
    }
    model.script("coder", *[lambda asked: moves[asked.agent]] * 3)

    runs = tasuki.json("wait", tasuki.add("Work", "--to", "coder", "--attempts", 1))["runs"]

    assert [(run["runner"], run["outcome"]) for run in runs] == [
        ("codex", "rate_limited"),
        ("claude", "failed"),
        ("gemini", "completed"),
    ]
    assert "to log in" in runs[1]["error"]
    assert "claude has no valid login" in tasuki("doctor", status=None).stdout
