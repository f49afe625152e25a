"""Lists the files that OpenCode's own program gets in the sandbox, beside those of its commands."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tasuki.host.environment import Env, names
from tasuki.runners import opencode_providers, opencode_settings
from tasuki.runners.opencode_settings import xdg_folder
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, read_settings, table, texts
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount

_SETTINGS_ELSEWHERE = names("""
    ~/.opencode ~/.claude/CLAUDE.md $OPENCODE_CONFIG $OPENCODE_CONFIG_DIR $OPENCODE_MODELS_PATH
""")
# A run has a cloud's login only if its provider is that cloud, which the key's pattern shows.
_CLOUD_LOGINS = {
    "AWS_*": names("""
        ~/.aws $AWS_CONFIG_FILE $AWS_SHARED_CREDENTIALS_FILE $AWS_WEB_IDENTITY_TOKEN_FILE
        $AWS_CA_BUNDLE
    """),
    "GOOGLE_CLOUD_*": names("""
        $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS
    """),
    "AZURE_CLIENT_*": names("~/.azure $AZURE_CONFIG_DIR $AZURE_FEDERATED_TOKEN_FILE"),
}
# OpenCode adds to these folders as it starts, and dotfile managers put links into them.
_OPEN_SUBFOLDERS = re.compile(r"bin|packages|@.*|plugins?|tools?")
_FILE_REFERENCE = re.compile(r"\{file:([^}]+)\}")


def data_folder(env: Env) -> Path:
    return xdg_folder(env, "XDG_DATA_HOME")


def own_mounts(turn: Turn) -> list[Mount]:
    """Return the mounts for OpenCode's settings, caches and conversations.

    Only its conversations can be changed for good. The user's own OpenCode runs code from the rest.
    """
    env = turn.env
    data = data_folder(env)
    data.mkdir(parents=True, exist_ok=True)
    mounts = [
        *places.mount_at(data, Mode.WRITE),
        *_lent(xdg_folder(env, "XDG_CONFIG_HOME")),
        *_lent(xdg_folder(env, "XDG_CACHE_HOME")),
        *_lent(xdg_folder(env, "XDG_STATE_HOME")),
    ]
    for path in [*places.existing(_SETTINGS_ELSEWHERE, env), *_named_in_settings(env)]:
        mounts += places.mount_at(path, Mode.READ)

    variables = opencode_providers.used_variables(env, turn.model, turn.checkout)
    for pattern, logins in _CLOUD_LOGINS.items():
        if pattern in variables:
            for path in places.existing(logins, env):
                mounts += places.mount_at(path, Mode.READ)
    return mounts


def stored_logins(turn: Turn) -> tuple[list[Mount], dict[str, str]]:
    """Return the mounts and the variables that give OpenCode only its provider's stored login.

    An OAuth login must stay in the user's file, because OpenCode renews it there.
    """
    data = data_folder(turn.env)
    hidden = [data / "mcp-auth.json"]
    variables = {}

    logins = read_settings(data / "auth.json")
    providers = opencode_providers.chosen_providers(turn.env, turn.model, turn.checkout)
    needed = {
        name: login
        for name, login in logins.items()
        if not providers or name in providers or table(login).get("type") == "wellknown"
    }
    if logins and not any(table(login).get("type") == "oauth" for login in needed.values()):
        hidden.append(data / "auth.json")
        content = turn.env.get("OPENCODE_AUTH_CONTENT") or json.dumps(needed)
        variables["OPENCODE_AUTH_CONTENT"] = content
    return [Mount(path.resolve(), Mode.HIDDEN) for path in hidden if path.exists()], variables


def _lent(folder: Path) -> Iterator[Mount]:
    """Show what a folder holds as read-only, and discard whatever is added to it."""
    yield from places.mount_at(folder, Mode.EMPTY)
    for entry in folder.glob("*"):
        if entry.is_dir() and _OPEN_SUBFOLDERS.fullmatch(entry.name) and not entry.is_symlink():
            yield from _lent(entry)
        elif entry.name != "locks":
            yield from places.mount_at(entry, Mode.READ)


def _named_in_settings(env: Env) -> Iterator[Path]:
    """Yield the keys, instructions and plug-ins that the user's own settings name by a path."""
    config = xdg_folder(env, "XDG_CONFIG_HOME")
    too_wide = places.too_wide(env)
    for settings in opencode_settings.read_layers(env):
        named = _FILE_REFERENCE.findall(json.dumps(settings, ensure_ascii=False))
        named += texts(settings.get("instructions")) + texts(settings.get("plugin"))
        for name in named:
            path = config / name.removeprefix("file://")
            if name.startswith("~/"):
                path = home_folder(env) / name.removeprefix("~/")
            for match in path.parent.glob(path.name):
                if match.resolve() not in too_wide:
                    yield match
