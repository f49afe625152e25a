"""Decides where a server's program runs, so that no code of a run gets out or sees a secret.

A server belongs to the project if the repository defines it, or if its settings name the
project's files.

    any other server               outside the sandbox, in an empty folder
    the project's, with no secret  inside the sandbox, in the workspace
    the project's, with a secret   outside, in a copy of the user's last commit
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tasuki.config.mcp_sources import Definition
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.immutable import immutable
from tasuki.domain.mcp_settings import ServerSettings
from tasuki.git import committed_files
from tasuki.host.environment import Env
from tasuki.mcp_servers.values import Values
from tasuki.sandbox import outside, places
from tasuki.sandbox.box import Box
from tasuki.sandbox.commands import Sandbox
from tasuki.secrets import mcp_secrets

_BETWEEN_PATHS = r"""[\s=:,;&|<>()'"]+"""
_END_OF_NAME = r"""(?=$|[/\s:,;&|<>()'"])"""
# These programs run what they find in a cache, which the user may have opened to runs.
_CACHES = {
    "npx": "$npm_config_cache",
    "npm": "$npm_config_cache",
    "uvx": "$UV_CACHE_DIR",
    "uv": "$UV_CACHE_DIR",
}
_SCRIPT = r"[^@-].*\.([cm]?[jt]s|py|sh|rb|php|jar)"


@immutable
class Site:
    """What the servers of one run have in common."""

    workspace: Path
    project: Path | None  # The workspace is this folder of the user's, or a worktree of it.
    open_to_runs: Sequence[Path]  # This run can change these folders, or an earlier one could.
    committed: Sequence[Path]  # These have a repository whose commits no run has made.
    sandbox: Sandbox
    env_inside: Env
    env_outside: Env


@immutable
class Launch:
    """How a server's program is started."""

    argv: Sequence[str]
    cwd: Path
    env: Env
    sandbox: Sandbox | None = None  # It is set if the server works in the workspace.
    is_on_copy: bool = False

    @property
    def box(self) -> Box | None:
        """Return Tasuki's sandbox, if the server runs in it."""
        if not self.sandbox:
            return None
        return self.sandbox.box


def launch_of(definition: Definition, values: Values, site: Site, folder: Path) -> Launch:
    """Return how to start a server. `folder` is empty, and is the server's alone."""
    server = values.settings
    project = definition.repo or _named_project(server, site)
    if not project:
        return _outside(server, site, folder)

    is_workspace = project in (site.project, site.workspace)
    if is_workspace and not _has_secret(definition, values):
        server = _moved(server, project, site.workspace)
        env = {**site.env_inside, "CLAUDE_PROJECT_DIR": str(site.workspace), **server.env}
        return Launch(
            [server.command, *server.args], site.workspace / server.cwd, env, site.sandbox
        )

    files = []
    if project in site.committed:
        files = committed_files.copy(project, folder)
    for path in _paths_in(server, project):
        # Changes to a copy would be lost, so the user's own server gets one only for its code.
        is_in_copy = path in files or (bool(definition.repo and files) and path.is_dir())
        if path.is_relative_to(project) and not is_in_copy:
            raise Refused("mcp_servers.secret_and_project", path=path)
    launch = _outside(_moved(server, project, folder), site, folder)
    return replace(launch, is_on_copy=bool(files))


def _outside(server: ServerSettings, site: Site, folder: Path) -> Launch:
    env = {name: value for name, value in site.env_outside.items() if not _is_open(value, site)}
    env["PATH"] = server.env.get("PATH") or site.env_outside["PATH"]
    for open_folder in site.open_to_runs:
        env = outside.variables(open_folder, env)
    cwd = folder / server.cwd
    env = {**env, "PWD": str(cwd), **server.env, "PATH": env.get("PATH", os.defpath)}

    program = server.command
    if "/" in program:
        program = str(cwd / program)
    found = shutil.which(program, path=env["PATH"])
    if not found:
        raise ProgramFailed("mcp_servers.not_installed", program=server.command)

    # Programs such as npx also take code from the home folder, and from any folder above theirs.
    sources = [Path(found), cwd, Path.home(), *_paths_in(server, None)]
    cache = places.expand(_CACHES.get(Path(found).name, ""), env)
    if cache:
        sources.append(cache)
    for path in sources:
        require_closed(path, site)
    return Launch([found, *server.args], cwd, env)


def require_closed(path: Path, site: Site) -> None:
    """Refuse a path that a run can change, also by a link on the way."""
    if _is_open(str(path), site):
        raise Refused("mcp_servers.open_to_runs", path=path)


def _is_open(path: str, site: Site) -> bool:
    if not path.startswith("/"):
        return False
    return places.changeable_part(Path(path), site.open_to_runs) is not None


def _has_secret(definition: Definition, values: Values) -> bool:
    """In the user's own settings, a value may be secret whatever it is called."""
    if values.secrets or values.has_users_values:
        return True
    variables = values.settings.env.items()
    return not definition.repo and any(mcp_secrets.may_be_secret(*item) for item in variables)


def _named_project(server: ServerSettings, site: Site) -> Path | None:
    """Return the folder of the run whose files a server of the user's names, if it names any."""
    for folder in (site.project or site.workspace, *site.committed):
        paths = _paths_in(server, folder)
        if folder in site.open_to_runs and any(path.is_relative_to(folder) for path in paths):
            return folder
    return None


def _paths_in(server: ServerSettings, base: Path | None) -> list[Path]:
    """Return what seems to be a path in a server's settings. Relative ones begin at `base`."""
    texts = [server.command, *server.args]
    texts += [value for name, value in server.env.items() if name != "PATH"]
    words = []
    for text in texts:
        if text.startswith("/") and os.access(Path(text).parent, os.F_OK):
            words.append(text)  # It may have a space in it.
        words += re.split(_BETWEEN_PATHS, text)

    paths = [Path(word) for word in (*words, server.cwd) if word.startswith("/")]
    if base:
        base = base / server.cwd
        paths += [base / word for word in words if _is_relative_path(word, base)]
        if server.cwd:
            paths.append(base)
    return [Path(os.path.normpath(path)) for path in paths]


def _is_relative_path(word: str, base: Path) -> bool:
    if word == "." or word.startswith("./"):
        return True
    return bool(re.fullmatch(_SCRIPT, word)) and os.access(base / word, os.F_OK)


def _moved(server: ServerSettings, old: Path, new: Path) -> ServerSettings:
    """Return settings that name the files of another folder."""
    pattern = re.escape(str(old)) + _END_OF_NAME
    return server.with_texts(lambda text: re.sub(pattern, lambda _: str(new), text))
