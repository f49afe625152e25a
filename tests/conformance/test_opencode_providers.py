"""OpenCode reaches the clouds with their usual logins, and its providers' errors are sorted."""

import json
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from support.files import write
from support.opencode import change_settings
from support.scripted_model import Model, Move, reading
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite
THREE_DAYS = 3 * 86400
EVENTS = {"Content-Type": "text/event-stream"}
# This follows `finish_reason` in OpenAI's reference for chat completions.
FILTERED = {"choices": [{"index": 0, "delta": {}, "finish_reason": "content_filter"}]}
REFUSED = "cannot go on with its conversation"

ERRORS = {
    # OpenCode's provider/error.ts looks for this code.
    "too long": (
        Move(status=400, text="Too many.", error={"code": "context_length_exceeded"}),
        REFUSED,
    ),
    # Anthropic's documentation of tool use quotes this for a history that lacks a result.
    "bad history": (
        Move(
            status=400, text="tool_use ids were found without tool_result blocks immediately after"
        ),
        REFUSED,
    ),
    # This follows the error codes in OpenAI's documentation.
    "no credit": (
        Move(
            status=429,
            text="You exceeded your current quota, please check your plan and billing details. "
            "Read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors.",
            error={"type": "insufficient_quota", "code": "insufficient_quota"},
        ),
        "credit",
    ),
    # This follows zen/util/handler.ts in the source of OpenCode's own gateway.
    "one model": (
        Move(
            status=429,
            text="Rate limit exceeded.",
            error={"type": "FreeUsageLimitError"},
            headers={"retry-after": str(THREE_DAYS)},
        ),
        "opencode with the model scripted/gpt-4o, until",
    ),
}


@pytest.fixture(autouse=True)
def opencode(tasuki, model):
    model.serve("opencode")
    tasuki.profile("coder", runner="opencode")


def first_run(tasuki, *options):
    """Run a new task once, and return its JSON."""
    task = tasuki.add("t", "--to", "coder", *options)
    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task)[0])
    return tasuki.show(task)


@pytest.mark.parametrize("kind", ERRORS)
def test_a_providers_error_is_sorted(tasuki, model, kind):
    error, expected = ERRORS[kind]
    change_settings(tasuki, compaction={"auto": False})
    model.script("coder", reading("."), error)

    task = first_run(tasuki, "--model", "scripted/gpt-4o")

    assert expected in f"{task['runs'][0]['error']} {task['waiting']}"
    if kind == "one model":
        assert datetime.fromisoformat(task["waiting"][-19:]).timestamp() > time.time() + 2 * 86400


def test_it_goes_on_after_a_cut_stream_and_a_refusal_ends_the_conversation(tasuki, model):
    class Unwilling(Model):
        is_cut = False

        def respond(self, path, body):
            if not body.get("tools"):
                return super().respond(path, body)
            if not self.is_cut:
                self.is_cut = True
                return 200, EVENTS | {"Content-Length": "1000"}, "data: {"
            return 200, EVENTS, f"data: {json.dumps(FILTERED)}\n\n"

    with Unwilling() as other:
        options = {"baseURL": other.url, "apiKey": "made-up"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        change_settings(tasuki, model="other/m", provider={"other": provider})
        assert REFUSED in first_run(tasuki)["runs"][0]["error"]


def test_without_a_login_for_its_model_it_takes_no_other_providers(tasuki, model):
    change_settings(tasuki, model="anthropic/claude-sonnet-4-5", enabled_providers=["scripted"])
    error = first_run(tasuki)["runs"][0]["error"]
    assert "no login for the provider anthropic" in error
    assert not model.asked


@pytest.fixture
def cloud():
    """Stand in for a cloud. It issues a token for a made-up one, and refuses every other request."""
    logins = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/token" and b"made-up" in body:
                status, reply = 200, {"access_token": "from-google", "expires_in": 3600}
            else:
                status, reply = 403, {"message": "Denied.", "error": {"message": "Denied."}}
                logins.append(self.headers["Authorization"])
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", logins
        server.shutdown()


def bedrock(tasuki, _url):
    keys = "[team]\naws_access_key_id = MADEUP\naws_secret_access_key = made-up\n"
    write(tasuki.folder, {"home/.aws/credentials": keys})
    tasuki.env |= {"AWS_PROFILE": "team", "AWS_REGION": "eu-west-1"}
    return "amazon-bedrock", "@ai-sdk/amazon-bedrock", "/eu-west-1/bedrock/"


def vertex(tasuki, url):
    login = {
        "type": "external_account",
        "audience": "made-up",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{url}/token",
        "credential_source": {"file": str(tasuki.folder / "keys/token")},
    }
    write(tasuki.folder, {"keys/login.json": json.dumps(login), "keys/token": "made-up"})
    tasuki.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(tasuki.folder / "keys/login.json")
    tasuki.env["GOOGLE_CLOUD_PROJECT"] = "team"
    return "google-vertex", "@ai-sdk/google-vertex", "Bearer from-google"


def azure(tasuki, _url):
    login = {"azure": {"type": "oauth", "access": "", "refresh": "", "expires": 2**42}}
    token = {"accessToken": "from-azure", "expires_on": 2**32}
    files = {
        "home/.local/share/opencode/auth.json": json.dumps(login),
        "home/.azure/token": json.dumps(token),
        "bin/az": "#!/bin/sh\necho > ~/.azure/az.sess && cat ~/.azure/token\n",
    }
    write(tasuki.folder, files)
    (tasuki.bin / "az").chmod(0o755)
    del tasuki.env["OPENCODE_DISABLE_DEFAULT_PLUGINS"]
    return "azure", "@ai-sdk/azure", "Bearer from-azure"


@pytest.mark.parametrize("log_in", [bedrock, vertex, azure])
def test_a_clouds_usual_login_needs_no_setting_of_tasukis(tasuki, cloud, log_in):
    url, logins = cloud
    tasuki.env |= {"AWS_EC2_METADATA_DISABLED": "true", "METADATA_SERVER_DETECTION": "none"}
    name, package, expected = log_in(tasuki, url)
    provider = {"npm": package, "options": {"baseURL": url}, "models": {"m": {}}}
    change_settings(tasuki, model=f"{name}/m", small_model=f"{name}/m", provider={name: provider})

    [run] = first_run(tasuki)["runs"]

    assert expected in logins[-1]
    assert (run["sandbox"], "to log in" in run["error"]) == ("tasuki", True)
