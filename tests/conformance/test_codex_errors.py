"""Codex's errors are sorted as its own source sorts them, and its providers need no settings."""

import subprocess
import time
from datetime import UTC, datetime

import pytest
from support.files import write
from support.scripted_model import Move, board
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite
DONE = board("complete", summary="Done.")
REFUSED = "cannot go on with its conversation"


@pytest.fixture(autouse=True)
def codex(tasuki, model):
    model.serve("codex")
    tasuki.profile("coder", runner="codex")


def failed(code, message="It failed."):
    """The event and its codes follow `codex-api/src/sse/responses.rs` in Codex's source."""
    error = {"code": code, "message": message}
    return Move(stream=[{"type": "response.failed", "response": {"id": "r", "error": error}}])


def rejected(status, headers=None, **error):
    """The bodies and headers follow `api_bridge.rs` and `rate_limits.rs` in `codex-api/src`."""
    return Move(status=status, headers=headers or {}, error=error)


def first_run(tasuki, *options):
    task = tasuki.add("t", "--to", "coder", *options)
    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task) not in ([], [None]))
    return tasuki.show(task)["runs"][0]


# tests/unit/test_codex_errors.py has the other texts and codes of each kind.
ERRORS = {
    "cut stream": (Move(stream=[{"type": "response.created", "response": {}}]), "transient", ""),
    "server error in the stream": (failed("server_error"), "transient", ""),
    "no credit": (rejected(429, type="insufficient_quota"), "failed", "Add credit"),
    "too long": (failed("context_length_exceeded"), "failed", REFUSED),
    "refusal": (failed("invalid_prompt", "Invalid prompt: it was flagged."), "failed", REFUSED),
}


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_sorted(tasuki, model, name):
    move, outcome, advice = ERRORS[name]
    model.script("coder", move)

    run = first_run(tasuki)

    assert run["outcome"] == outcome
    assert advice in run["error"]
    if advice == "Add credit":
        assert advice in tasuki.show(1)["question"]["text"]


def test_a_history_that_is_rejected_is_dropped(tasuki, model):
    rejection = rejected(400, type="invalid_request_error", param="input[3].call_id")
    model.script("coder", Move(text="A word only I said."), rejection, DONE)

    tasuki("wait", tasuki.add("t", "--to", "coder", "--attempts", 1))

    first, second = tasuki.show(1)["runs"]
    assert REFUSED in first["error"]
    assert first["conversation"] != second["conversation"]


def test_a_limit_on_one_model_pauses_only_that_model_for_three_days(tasuki, model):
    reset = int(time.time()) + 3 * 86400
    headers = {"x-codex-active-limit": "codex_other", "x-codex-other-limit-name": "GPT-6-Sol"}
    model.script("coder", rejected(429, headers, type="usage_limit_reached", resets_at=reset), DONE)

    assert first_run(tasuki, "--model", "gpt-6-sol")["outcome"] == "rate_limited"

    assert first_run(tasuki, "--model", "gpt-6-astra")["outcome"] == "completed"
    days = [datetime.fromtimestamp(reset + late, UTC).date().isoformat() for late in (0, 120)]
    waiting = tasuki.json("show", 1, env={"TZ": "UTC"})["waiting"]
    assert any(day in waiting for day in days)


def test_the_key_of_a_provider_is_asked_for_by_name_and_passes_through_install(tasuki, model):
    settings = tasuki.folder / "home/.codex/config.toml"
    settings.write_text(settings.read_text().replace("OPENAI_API_KEY", "GATEWAY_KEY"))
    del tasuki.env["OPENAI_API_KEY"]
    assert "takes its key from GATEWAY_KEY" in first_run(tasuki)["error"]
    assert "login: GATEWAY_KEY" in tasuki("doctor", status=None).stdout
    wait_until(lambda: not tasuki.processes())

    tasuki("install", "codex")
    model.script("chat", board("add", title="t", to="coder"))
    model.script("coder", DONE)
    server = (
        'mcp_servers.tasuki.required=true mcp_servers.tasuki.default_tools_approval_mode="approve"'
    )
    argv = [
        "codex",
        "exec",
        "--skip-git-repo-check",
        *(f"-c{item}" for item in server.split()),
        "x",
    ]
    env = tasuki.env | {"GATEWAY_KEY": "made-up-gateway-key"}
    subprocess.run(argv, cwd=tasuki.cwd, env=env, stdin=subprocess.DEVNULL, check=True, timeout=200)

    wait_until(lambda: tasuki.outcomes(2) == ["completed"])


def test_bedrock_gets_the_variables_of_aws(tasuki, model):
    settings = f"""
        model_provider = "amazon-bedrock"
        analytics.enabled = false
        model_providers.amazon-bedrock.base_url = "{model.url}/v1"
    """
    write(tasuki.folder / "home", {".codex/config.toml": settings})
    del tasuki.env["OPENAI_API_KEY"]
    tasuki.env |= {"AWS_BEARER_TOKEN_BEDROCK": "made-up-token", "AWS_REGION": "us-east-1"}
    tasuki.env["AWS_EC2_METADATA_DISABLED"] = "true"
    model.script("coder", DONE)

    assert first_run(tasuki)["outcome"] == "completed"


def test_a_local_model_costs_nothing(tasuki, model):
    write(tasuki.folder / "home", {".codex/config.toml": 'model_provider = "ollama"\n'})
    tasuki.env["CODEX_OSS_BASE_URL"] = f"{model.url}/v1"
    model.script("coder", DONE)

    run = first_run(tasuki)

    assert (run["outcome"], run["tokens"], run["cost_usd"]) == ("completed", 2100, 0)
