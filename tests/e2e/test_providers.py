"""A run goes to the provider and region of the plain program, and a credential goes only where it is used."""

import json
import tomllib

import pytest
from support.files import write

pytestmark = pytest.mark.sqlite

AWS = {"AWS_REGION": "eu-west-3", "AWS_SECRET_ACCESS_KEY": "made-up-aws-key"}
GOOGLE = {
    "GOOGLE_APPLICATION_CREDENTIALS": "/made-up.json",
    "GOOGLE_CLOUD_LOCATION": "europe-west1",
}
AZURE = {"AZURE_CLIENT_SECRET": "made-up-azure-key"}
GROQ = {"GROQ_API_KEY": "made-up-groq-key"}
GATEWAY = {"TEAM_GATEWAY_KEY": "made-up-gateway-key"}
NEVER_PASSED = dict.fromkeys(
    "CLAUDECODE CLAUDE_CODE_SSE_PORT CLAUDE_CODE_SESSION_ACCESS_TOKEN ANTHROPIC_SESSION_ID CODEX_THREAD_ID "  # noqa: SIM905
    "GEMINI_CLI_IDE_AUTH_TOKEN OPENCODE_SERVER_USERNAME AZURE_STORAGE_KEY GITHUB_TOKEN".split(),
    "made-up-session",
)
CODEX_GATEWAY = 'model_provider = "team"\nmodel_providers.team.env_key = "TEAM_GATEWAY_KEY"\n'
OPENCODE_GATEWAY = (
    '{"model": "team/m", "provider": {"team": {"options": {"apiKey": "{env:TEAM_GATEWAY_KEY}"}}}}'
)


@pytest.mark.parametrize(
    ("profile", "variables", "files", "expected"),
    [
        ({"runner": "claude"}, {"CLAUDE_CODE_USE_BEDROCK": "0"}, {}, {}),
        ({"runner": "claude"}, {"CLAUDE_CODE_USE_FOUNDRY": "1"}, {}, AZURE),
        (
            {"runner": "claude"},
            {"CLAUDE_CODE_USE_VERTEX": "1", "VERTEX_REGION_CLAUDE_5_OPUS": "eu"},
            {},
            GOOGLE,
        ),
        (
            {"runner": "claude"},
            {},
            {".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}'},
            AWS,
        ),
        ({"runner": "codex"}, {}, {".codex/config.toml": 'model_provider = "amazon-bedrock"'}, AWS),
        ({"runner": "codex"}, {}, {".codex/config.toml": CODEX_GATEWAY}, GATEWAY),
        (
            {"runner": "gemini"},
            {"GOOGLE_CLOUD_PROJECT_ID": "p", "GEMINI_CLI_CUSTOM_HEADERS": "a:b"},
            {},
            GOOGLE,
        ),
        ({"runner": "opencode", "model": "amazon-bedrock/m"}, {}, {}, AWS),
        ({"runner": "opencode", "model": "groq/m"}, {}, {}, GROQ),
        (
            {"runner": "opencode", "model": "anthropic/m"},
            {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"},
            {},
            {},
        ),
        ({"runner": "opencode"}, {}, {".config/opencode/opencode.json": OPENCODE_GATEWAY}, GATEWAY),
    ],
)
def test_through_the_background_dispatcher_an_agent_gets_its_own_providers_variables(
    tasuki, profile, variables, files, expected
):
    seen = tasuki.workspace(1) / "seen"  # OpenCode's own program cannot write anywhere else.
    write(tasuki.bin, {profile["runner"]: f"#!/bin/sh\nenv > {seen}; exit 1\n"})
    write(tasuki.folder / "home", files)
    exported = AWS | GOOGLE | AZURE | GROQ | GATEWAY | NEVER_PASSED | variables
    tasuki.profile("coder", **profile)

    tasuki("wait", tasuki.add("t", "--to", "coder", "--attempts", 1), status=1, env=exported)

    given = dict(line.partition("=")[::2] for line in seen.read_text().splitlines())
    assert {name: given[name] for name in exported if name in given} == expected | variables


def test_gemini_gets_the_region_in_a_file_that_only_the_checkout_has(tasuki):
    seen = tasuki.workspace(1) / "seen"
    write(
        tasuki.bin,
        {
            "gemini": f"#!/bin/sh\necho $GOOGLE_CLOUD_LOCATION $GEMINI_MODEL $DB_PASSWORD > {seen}; exit 1\n"
        },
    )
    repo = tasuki.repo({".gitignore": ".env\n"})
    write(
        repo,
        {".env": "GOOGLE_CLOUD_LOCATION=europe-west1\nGEMINI_MODEL=file\nDB_PASSWORD=made-up\n"},
    )
    tasuki.profile("coder", runner="gemini")
    task = tasuki.add("t", "--to", "coder", "--repo", ".", "--attempts", 1)
    tasuki("wait", task, status=1, env={"GEMINI_MODEL": "exported"})
    assert seen.read_text() == "europe-west1 exported\n"


@pytest.mark.smoke
def test_installing_again_adds_the_providers_variables_to_an_older_entry(tasuki):
    codex, gemini = (
        tasuki.folder / "home/.codex/config.toml",
        tasuki.folder / "home/.gemini/extensions/tasuki",
    )
    write(codex.parent, {codex.name: f'{CODEX_GATEWAY}[mcp_servers.tasuki]\nenv_vars = ["MINE"]\n'})
    write(gemini, {"gemini-extension.json": '{"mcpServers": {"tasuki": {"env": {"MINE": "1"}}}}'})
    for agent in ("codex", "gemini"):
        tasuki(
            "install", agent, env={"CLAUDE_CODE_SSE_PORT": "1", "VERTEX_REGION_CLAUDE_5_OPUS": "eu"}
        )

    of_codex = set(tomllib.loads(codex.read_text())["mcp_servers"]["tasuki"]["env_vars"])
    of_gemini = json.loads((gemini / "gemini-extension.json").read_text())["mcpServers"]["tasuki"][
        "env"
    ]

    assert of_codex == of_gemini.keys() - {"TASUKI_HOME"}
    assert {
        "MINE",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLOUD_ML_REGION",
        "VERTEX_REGION_CLAUDE_5_OPUS",
    } <= of_codex
    assert {*AWS, *GOOGLE, *AZURE, *GATEWAY, "https_proxy"} <= of_codex
    assert "CLAUDE_CODE_SSE_PORT" not in of_codex
