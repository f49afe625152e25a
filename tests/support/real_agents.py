"""Puts a real, pinned agent on a test's machine, with a dummy key and its model on loopback."""

import json
import os

from support.files import write
from support.opencode import installed_packages
from support.paths import TOOLS
from support.requirements import require_program

KEY = "dummy-key-for-tests"


def set_up(name, tasuki, url):
    """Install the named agent on the machine, and point it to the scripted model at `url`."""
    if name != "api":
        tasuki.add_to_path(require_program(name, TOOLS / "node_modules" / ".bin"))
    if name in ("codex", "gemini"):
        tasuki.add_to_path(require_program("node", f"{TOOLS}/node/bin:{os.environ['PATH']}"))
    variables, files = globals()[f"_{name}"](url)
    tasuki.env |= variables | {"NO_PROXY": "127.0.0.1"}
    write(tasuki.folder / "home", files)


def _api(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
    } | dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), KEY), {}


def _claude(url):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_MAX_RETRIES": "0",
    } | quiet, {}


def _codex(url):
    settings = f"""
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false

        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "OPENAI_API_KEY"
        request_max_retries = 0
        stream_max_retries = 0
    """
    return {"OPENAI_API_KEY": KEY}, {".codex/config.toml": settings}


def _gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "maxAttempts": 1},
    }
    variables = {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_MODEL": "gemini-2.5-pro",
    }
    return variables, {".gemini/settings.json": json.dumps(settings)}


def _opencode(url):
    priced = {"cost": {"input": 2, "output": 10}}
    priced["modalities"] = {"input": ["text", "image"], "output": ["text"]}
    models = {"gpt-4o": priced, "gpt-4o-mini": priced, "gpt-4o-free": {}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
    }
    settings = {"model": "scripted/gpt-4o", "provider": {"scripted": provider | {"models": models}}}
    quiet = {
        f"OPENCODE_DISABLE_{name}": "1"
        for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    }
    # With a plug-in, it would otherwise wait for minutes for a registry that is not there.
    files = installed_packages(".config/opencode")
    return quiet, files | {".config/opencode/opencode.json": json.dumps(settings)}
