"""Lists the files that OpenCode's own program gets in the sandbox, beside those of its commands."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.host.environment import Env, names
from tasuki.runners import clouds
from tasuki.runners.opencode import agent_files, skills
from tasuki.runners.opencode import providers as opencode_providers
from tasuki.runners.opencode import settings as opencode_settings
from tasuki.runners.opencode.settings import FILE_REFERENCE, xdg_folder
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, read_settings, table, texts
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount, View

_SETTINGS_ELSEWHERE = names("~/.claude/CLAUDE.md $OPENCODE_CONFIG $OPENCODE_MODELS_PATH")
_FOLDERS_ELSEWHERE = names("~/.opencode $OPENCODE_CONFIG_DIR")
# A run has a cloud's login only if its provider is that cloud, which the key's pattern shows.
_CLOUD_LOGINS = {
    "AWS_*": names("""
        ~/.aws $AWS_CONFIG_FILE $AWS_SHARED_CREDENTIALS_FILE $AWS_WEB_IDENTITY_TOKEN_FILE
        $AWS_CA_BUNDLE $AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
    """),
    "AZURE_CLIENT_*": names("$AZURE_FEDERATED_TOKEN_FILE"),
}
# OpenCode adds to these folders as it starts, and dotfile managers put links into them.
_OPEN_SUBFOLDERS = re.compile(r"bin|packages|@.*|plugins?|tools?")


def data_folder(env: Env) -> Path:
    return xdg_folder(env, "XDG_DATA_HOME")


def own_mounts(turn: Turn, view: View, folder: Path) -> list[Mount]:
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
    for path in places.existing(_FOLDERS_ELSEWHERE, env):
        mounts += _lent(path)
    elsewhere = [*places.existing(_SETTINGS_ELSEWHERE, env), *_linked_markdown(env)]
    for path in [*elsewhere, *_named_in_settings(turn, view)]:
        mounts += places.mount_at(path, Mode.READ)

    variables = opencode_providers.used_variables(env, turn.model, turn.checkout)
    for pattern, logins in _CLOUD_LOGINS.items():
        if pattern in variables:
            for path in places.existing(logins, env):
                mounts += places.mount_at(path, Mode.READ)
    if "GOOGLE_CLOUD_*" in variables:
        for path in clouds.google_logins(env):
            mounts += places.mount_at(path, Mode.READ)
    if "AZURE_CLIENT_*" in variables:
        mounts += _azure_login(env, folder / "azure")
    return mounts


def protect(mounts: list[Mount], turn: Turn, view: View) -> list[Mount]:
    """Return mounts that keep commands from changing what OpenCode reads by itself.

    That matters if the workspace holds the user's dotfiles. No mount can protect a link.
    """
    checkout = (turn.checkout or turn.workspace).resolve()
    protecting = []
    for mount in mounts:
        if mount.mode is Mode.LINK:
            target = Path(os.path.realpath(mount.path))
            stays_in_checkout = target.is_relative_to(checkout) and ".git" not in target.parts
            may_be_planted = mount.path.is_relative_to(checkout) and not stays_in_checkout
            if may_be_planted or view.can_write(mount.path.parent):
                raise Refused("opencode.changeable_file", path=mount.path)
        elif mount.mode in (Mode.READ, Mode.EMPTY) and view.can_write(mount.path):
            if mount.path == turn.workspace.resolve():
                raise Refused("opencode.changeable_file", path=mount.path)
            if mount.mode is Mode.EMPTY:  # The next start would load what a command adds to it.
                mount.path.mkdir(parents=True, exist_ok=True)
            protecting.append(Mount(mount.path, Mode.READ))
    return protecting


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


def _azure_login(env: Env, copy: Path) -> list[Mount]:
    """Give `az` a copy of its files. OpenCode asks it for tokens, and it must be able to write."""
    original = Path(env.get("AZURE_CONFIG_DIR") or home_folder(env) / ".azure")
    if not original.is_dir():
        return []
    copy.mkdir(mode=0o700)
    for path in original.iterdir():
        if path.is_file():
            shutil.copy(path, copy)
    return places.mount_at(original, Mode.WRITE, copy)


def _linked_markdown(env: Env) -> Iterator[Path]:
    """Yield the user's agents and skills that lie elsewhere, as a dotfile manager leaves them."""
    for settings_folder in opencode_settings.user_folders(env):
        for name in (*agent_files.FOLDERS, *skills.FOLDERS):
            for path in agent_files.files_in(settings_folder / name):
                if path.suffix == ".md" and places.follow(path)[1]:
                    yield path
                    if path.name == skills.MAIN_FILE:
                        yield path.parent


def _named_in_settings(turn: Turn, view: View) -> Iterator[Path]:
    """Yield the keys, prompts, instructions and plug-ins that the settings name by a path."""
    env = turn.env
    names_of_files = []
    for settings in opencode_settings.read_layers(env, turn.checkout):
        used = {key: value for key, value in settings.items() if key not in ("command", "mcp")}
        names_of_files += FILE_REFERENCE.findall(json.dumps(used, ensure_ascii=False))
        names_of_files += texts(settings.get("instructions"))
    paths = [opencode_settings.absolute_path(name, env) for name in names_of_files]

    config = xdg_folder(env, "XDG_CONFIG_HOME")
    for settings in opencode_settings.read_layers(env):
        # OpenCode reads the user's own files whole, also the parts that a run does not use.
        named = FILE_REFERENCE.findall(json.dumps(settings, ensure_ascii=False))
        for name in named + texts(settings.get("plugin")):
            name = name.removeprefix("file://")
            paths.append(opencode_settings.absolute_path(name, env) or config / name)

    too_wide = places.too_wide(env)
    for path in filter(None, paths):
        if not os.path.lexists(path) and view.can_write(path.parent):  # It may be a pattern.
            raise Refused("opencode.changeable_file", path=path)
        for match in path.parent.glob(path.name):
            if match.resolve() not in too_wide:
                yield match
