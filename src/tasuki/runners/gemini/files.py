"""Lists the files that Gemini CLI's own program gets in the sandbox, beside those of its commands.

The user's own Gemini CLI runs code from its folder. So a run can change only the records of its
workspace there, and whatever else the program writes is discarded.
"""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from tasuki.host.environment import names
from tasuki.runners import clouds, own_scripts
from tasuki.runners.gemini import context, hooks
from tasuki.runners.gemini import settings as gemini_settings
from tasuki.runners.gemini.settings import Settings
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings, texts
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount, View

# These hold the records of other projects, and the logins of other programs and servers.
_LEFT_OUT = names("""
    tmp history projects.json* settings.json.* *-oauth-tokens.json *browser-profile antigravity*
""")
# Gemini CLI writes to these. Google does not replace a login when it renews its token.
_NOTES = names("policy_integrity.json trusted_hooks.json state.json")
_LOGINS = names("oauth_creds.json google_accounts.json gemini-credentials.json")
_KEYRING = "$XDG_RUNTIME_DIR/bus"
_SETTINGS_ELSEWHERE = names("""
    $GEMINI_CLI_SYSTEM_SETTINGS_PATH $GEMINI_CLI_SYSTEM_DEFAULTS_PATH $GEMINI_SYSTEM_MD
""")
_FOLDERS_WITH_LINKS = names("agents commands extensions hooks policies")


def own_mounts(turn: Turn, settings: Settings, view: View, copies: Path) -> list[Mount]:
    """Return the mounts for the user's settings and login. `copies` is an empty private folder."""
    user_folder = settings.user_folder.resolve()
    mounts = places.mount_at(settings.user_folder, Mode.EMPTY)
    shown = list(_named_by_the_user(settings))

    for entry in user_folder.glob("*"):
        is_unused_login = entry.name in _LOGINS and settings.has_key
        if is_unused_login or any(map(entry.match, _LEFT_OUT)):
            continue
        copy = copies / entry.name
        if entry.name == "settings.json":  # The entries of its servers often hold secrets.
            copy.write_text(json.dumps(settings.user | {"mcpServers": {}}), "utf-8")
            mounts.append(Mount(entry, Mode.READ, copy))
        elif entry.name in (*_NOTES, *_LOGINS) and entry.is_file():
            shutil.copyfile(entry, copy)
            mounts.append(Mount(entry, Mode.WRITE, copy))
        else:
            shown.append(entry)

    if not settings.has_key:
        shown += clouds.google_logins(settings.variables)
        shown += places.existing((_KEYRING,), turn.env)

    open_to_runs = [turn.workspace.resolve(), (turn.checkout or turn.workspace).resolve()]
    open_to_runs += [mount.path for mount in view.mounts if _is_open_to_runs(mount, view)]
    too_wide = places.too_wide(turn.env) | {user_folder}
    for path in shown:
        real_path, links = places.follow(path)
        if places.is_redirected(path, open_to_runs) or real_path in too_wide:
            continue
        mounts += links
        if not view.can_read(real_path) or real_path.is_relative_to(user_folder):
            mounts.append(Mount(real_path, Mode.READ))
    return [*mounts, *_instructions_above(turn, settings, view)]


def _is_open_to_runs(mount: Mount, view: View) -> bool:
    return mount.mode is Mode.WRITE and view.can_write(mount.path)


def _instructions_above(turn: Turn, settings: Settings, view: View) -> Iterator[Mount]:
    """Show the repository's Markdown instructions, if the workspace is a folder further down."""
    top = settings.instruction_folders[-1]
    if top == turn.workspace:
        return
    yield Mount(top / ".git", Mode.HIDDEN)  # Gemini CLI looks no further up than this.
    for path in context.with_imports(settings.instruction_files):
        real_path, links = places.follow(path)
        is_own_file = real_path.is_relative_to(top) and real_path.suffix == ".md"
        if is_own_file and not view.can_read(real_path):
            yield Mount(real_path, Mode.READ)
            yield from (link for link in links if link.path.is_relative_to(top))


def _named_by_the_user(settings: Settings) -> Iterator[Path]:
    """Yield what the user's settings lead to, which may lie outside Gemini CLI's folder."""
    env, user_folder = settings.variables, settings.user_folder
    yield from places.existing(_SETTINGS_ELSEWHERE, env)
    yield from places.existing(tuple(texts(settings.user.get("policyPaths"))), env)
    if settings.env_file:
        yield settings.env_file

    for path in context.with_imports(settings.context_files(user_folder)):
        if Path(os.path.normpath(path)).is_relative_to(user_folder):
            yield path
    for name in _FOLDERS_WITH_LINKS:  # A dotfile manager leaves links there.
        yield from filter(Path.is_symlink, user_folder.glob(f"{name}/*"))

    extensions = gemini_settings.extensions(env)
    yield from extensions
    hook_files = [folder / "hooks/hooks.json" for folder in extensions]
    for layer in (settings.user, *map(read_settings, hook_files)):
        for hook in hooks.listed_in(layer):
            yield from own_scripts.started_by(hook.command)
