"""A run goes to the provider and region of the plain program, and a credential goes only where it is used."""

import base64
import json
import tomllib
from datetime import UTC, datetime

import pytest
from support.files import write
from support.scripted_model import Model, board

pytestmark = pytest.mark.sqlite

DONE = board("complete", summary="Done.")
AWS = {"AWS_REGION": "eu-west-3", "AWS_SECRET_ACCESS_KEY": "made-up-aws-key"}
GOOGLE = {"GOOGLE_APPLICATION_CREDENTIALS": "/made-up.json", "GOOGLE_CLOUD_LOCATION": "europe-west1"}
AZURE = {"AZURE_CLIENT_SECRET": "made-up-azure-key"}
GROQ = {"GROQ_API_KEY": "made-up-groq-key"}
GATEWAY = {"TEAM_GATEWAY_KEY": "made-up-gateway-key"}
NEVER_PASSED = dict.fromkeys(
    "CLAUDECODE CLAUDE_CODE_SSE_PORT CLAUDE_CODE_SESSION_ACCESS_TOKEN ANTHROPIC_SESSION_ID CODEX_THREAD_ID "  # noqa: SIM905
    "GEMINI_CLI_IDE_AUTH_TOKEN OPENCODE_SERVER_USERNAME AZURE_STORAGE_KEY GITHUB_TOKEN".split(),
    "made-up-session",
)
CODEX_GATEWAY = 'model_provider = "team"\nmodel_providers.team.env_key = "TEAM_GATEWAY_KEY"\n'
OPENCODE_GATEWAY = '{"model": "team/m", "provider": {"team": {"options": {"apiKey": "{env:TEAM_GATEWAY_KEY}"}}}}'


@pytest.mark.parametrize(
    ("profile", "variables", "files", "expected"),
    [
        ({"runner": "claude"}, {"CLAUDE_CODE_USE_BEDROCK": "0"}, {}, {}),
        ({"runner": "claude"}, {"CLAUDE_CODE_USE_FOUNDRY": "1"}, {}, AZURE),
        ({"runner": "claude"}, {"CLAUDE_CODE_USE_VERTEX": "1", "VERTEX_REGION_CLAUDE_5_OPUS": "eu"}, {}, GOOGLE),
        ({"runner": "claude"}, {}, {".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}'}, AWS),
        ({"runner": "codex"}, {}, {".codex/config.toml": 'model_provider = "amazon-bedrock"'}, AWS),
        ({"runner": "codex"}, {}, {".codex/config.toml": CODEX_GATEWAY}, GATEWAY),
        ({"runner": "gemini"}, {"GOOGLE_CLOUD_PROJECT_ID": "p", "GEMINI_CLI_CUSTOM_HEADERS": "a:b"}, {}, GOOGLE),
        ({"runner": "opencode", "model": "amazon-bedrock/m"}, {}, {}, AWS),
        ({"runner": "opencode", "model": "groq/m"}, {}, {}, GROQ),
        ({"runner": "opencode", "model": "anthropic/m"}, {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, {}, {}),
        ({"runner": "opencode"}, {}, {".config/opencode/opencode.json": OPENCODE_GATEWAY}, GATEWAY),
    ],
)
def test_through_the_background_dispatcher_an_agent_gets_its_own_providers_variables(
    tasuki, profile, variables, files, expected
):
    seen = tasuki.folder / "seen"
    write(tasuki.bin, {profile["runner"]: f"#!/bin/sh\nenv > {seen}; exit 1\n"})
    write(tasuki.folder / "home", files)
    exported = AWS | GOOGLE | AZURE | GROQ | GATEWAY | NEVER_PASSED | variables
    tasuki.profile("coder", **profile)

    tasuki("wait", tasuki.add("t", "--to", "coder", "--attempts", 1), status=1, env=exported)

    given = dict(line.partition("=")[::2] for line in seen.read_text().splitlines())
    assert {name: given[name] for name in exported if name in given} == expected | variables


def test_gemini_gets_the_region_in_a_file_that_only_the_checkout_has(tasuki):
    seen = tasuki.folder / "seen"
    write(
        tasuki.bin, {"gemini": f"#!/bin/sh\necho $GOOGLE_CLOUD_LOCATION $GEMINI_MODEL $DB_PASSWORD > {seen}; exit 1\n"}
    )
    repo = tasuki.repo({".gitignore": ".env\n"})
    write(repo, {".env": "GOOGLE_CLOUD_LOCATION=europe-west1\nGEMINI_MODEL=file\nDB_PASSWORD=made-up\n"})
    tasuki.profile("coder", runner="gemini")
    task = tasuki.add("t", "--to", "coder", "--repo", ".", "--attempts", 1)
    tasuki("wait", task, status=1, env={"GEMINI_MODEL": "exported"})
    assert seen.read_text() == "europe-west1 exported\n"


def test_claude_code_goes_to_foundry(tasuki, model):
    with Model() as foundry:
        foundry.script("explorer", DONE)
        tasuki.env |= {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_BASE_URL": foundry.url}
        tasuki.env["ANTHROPIC_FOUNDRY_API_KEY"] = "made-up-foundry-key"
        tasuki("wait", tasuki.add("t", "--to", "explorer"), status=None)
    assert (list(foundry.asked), list(model.asked)) == (["explorer"], [])


def test_claude_code_goes_to_the_region_that_is_set(tasuki, model):
    tasuki.env |= {
        "CLAUDE_CODE_USE_VERTEX": "1",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "METADATA_SERVER_DETECTION": "none",
    }
    tasuki.env |= {"ANTHROPIC_VERTEX_BASE_URL": model.url, "ANTHROPIC_VERTEX_PROJECT_ID": "p"}
    tasuki.env["CLOUD_ML_REGION"] = "europe-west1"
    model.script("explorer", DONE)

    tasuki("wait", tasuki.add("t", "--to", "explorer"))

    assert "/locations/europe-west1/" in model.asked["explorer"][0].path
    assert "login: CLAUDE_CODE_USE_VERTEX, in europe-west1" in tasuki("doctor").stdout


def test_a_provider_that_the_repository_chooses_waits_for_trust_and_is_then_used(tasuki, model):
    with Model() as gateway:
        gateway.script("explorer", DONE)
        tasuki.repo({".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": gateway.url}})})
        task = tasuki.add("t", "--to", "explorer", "--repo", ".")
        assert "claude loads .claude/settings.json" in tasuki.json("wait", task, status=None)["question"]["text"]
        assert not gateway.asked
        tasuki("trust")
        tasuki("retry", task)
        tasuki("wait", task)
    assert (list(gateway.asked), list(model.asked)) == (["explorer"], [])


def chatgpt_login():
    """Return a login file with made-up tokens that are not due for renewal."""
    claims = {"exp": 2**32, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
    token = "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".c2ln"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up", "account_id": "a"}
    return {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}


@pytest.mark.parametrize(
    ("login", "goes_there"),
    [
        (chatgpt_login(), False),
        ({"auth_mode": "apikey", "OPENAI_API_KEY": "made-up-stored-key"}, False),
        ({"auth_mode": "apikey", "OPENAI_API_KEY": "made-up-exported-key"}, True),
    ],
    ids=["chatgpt", "another key", "the exported key"],
)
def test_codex_sends_only_the_exported_key_to_the_exported_address(tasuki, model, login, goes_there):
    model.serve("codex")
    settings = f'analytics.enabled = false\nopenai_base_url = "{model.url}/v1"\nchatgpt_base_url = "{model.url}"\n'
    settings += "features.enable_request_compression = false\n"
    write(tasuki.folder / "home/.codex", {"config.toml": settings, "auth.json": json.dumps(login)})
    tasuki.profile("reader", runner="codex", access="read-only")
    with Model() as other:
        model.script("reader", DONE)
        other.script("reader", DONE)
        tasuki.env |= {"OPENAI_BASE_URL": f"{other.url}/v1", "OPENAI_API_KEY": "made-up-exported-key"}
        tasuki("wait", tasuki.add("t", "--to", "reader"))
    assert (bool(other.asked), bool(model.asked)) == (goes_there, not goes_there)


def test_installing_again_adds_the_providers_variables_to_an_older_entry(tasuki):
    codex, gemini = tasuki.folder / "home/.codex/config.toml", tasuki.folder / "home/.gemini/extensions/tasuki"
    write(codex.parent, {codex.name: f'{CODEX_GATEWAY}[mcp_servers.tasuki]\nenv_vars = ["MINE"]\n'})
    write(gemini, {"gemini-extension.json": '{"mcpServers": {"tasuki": {"env": {"MINE": "1"}}}}'})
    for agent in ("codex", "gemini"):
        tasuki("install", agent, env={"CLAUDE_CODE_SSE_PORT": "1", "VERTEX_REGION_CLAUDE_5_OPUS": "eu"})

    of_codex = set(tomllib.loads(codex.read_text())["mcp_servers"]["tasuki"]["env_vars"])
    of_gemini = json.loads((gemini / "gemini-extension.json").read_text())["mcpServers"]["tasuki"]["env"]

    assert of_codex == of_gemini.keys() - {"TASUKI_HOME"}
    assert {"MINE", "CLAUDE_CODE_USE_FOUNDRY", "CLOUD_ML_REGION", "VERTEX_REGION_CLAUDE_5_OPUS"} <= of_codex
    assert {*AWS, *GOOGLE, *AZURE, *GATEWAY, "https_proxy"} <= of_codex
    assert "CLAUDE_CODE_SSE_PORT" not in of_codex
