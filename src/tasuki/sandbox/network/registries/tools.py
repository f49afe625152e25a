"""Asks the user's package managers for the registries that no settings file names.

They are asked outside the sandbox. So they run in the root folder, where no project can make them
load its code, and without variables such as PYTHONPATH, which may lead into a workspace.
"""

import mmap
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.host import environment
from tasuki.host.environment import Env, names
from tasuki.sandbox import places
from tasuki.sandbox.network.registries import ecosystems, user
from tasuki.sandbox.network.registries.searches import Remembered, Search, run_program
from tasuki.sandbox.network.registries.settings import Ecosystem, Registry

# These say where the user's tools and their settings are.
_PASSED_ON = names("""
    HOME USER LOGNAME LANG XDG_* ASDF_* MISE_* CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOENV GOROOT
    NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME NPM_CONFIG_USERCONFIG npm_config_userconfig
    PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION GRADLE_USER_HOME COMPOSER_HOME CONDARC
""")

# A question must not make a tool download anything.
_OFFLINE = {
    "COMPOSER_DISABLE_NETWORK": "1",
    "COREPACK_ENABLE_NETWORK": "0",
    "GOTOOLCHAIN": "local",
    "MISE_OFFLINE": "1",
    "NO_COLOR": "1",
    "RUSTUP_AUTO_INSTALL": "0",
    "YARN_ENABLE_TELEMETRY": "0",
    "npm_config_update_notifier": "false",
}


@immutable
class Tool:
    """Asks one of the user's programs, outside the sandbox."""

    path: Path
    env: Env

    def other(self, name: str) -> "Tool | None":
        """Return another program, by its name on PATH or by its path."""
        found = shutil.which(name, path=self.env["PATH"])
        if not found:
            return None
        return Tool(Path(found), self.env)

    def output(self, *arguments: str) -> str:
        """Run it, and return what it prints. That is nothing if it fails."""
        argv = [str(self.path), *arguments]
        completed = run_program(argv, Path("/"), self.env)
        if completed.returncode:
            return ""
        return completed.stdout.decode(errors="replace").strip()

    def first_match(self, pattern: bytes) -> str:
        """Search the program's own file, for a default that no command prints."""
        with (
            self.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            match = re.search(pattern, content)
            if not match:
                return ""
            return match[0].decode()


def searches(env: Env, configured: Sequence[Registry], cache_folder: Path) -> dict[str, Search]:
    """Return a search for each program whose default registry the settings leave in place."""
    replaced = {program for registry in configured for program in registry.replaces}
    return {
        program: partial(_ask, program, ecosystem, env, cache_folder)
        for ecosystem in ecosystems.ALL
        for program in ecosystem.tools
        if program not in replaced
    }


def _ask(program: str, ecosystem: Ecosystem, env: Env, cache_folder: Path) -> list[Registry]:
    search_path = places.path_variable(env)
    path = shutil.which(program, path=search_path)
    if not path:
        return []
    variables = environment.only(env, _PASSED_ON) | user.variables_of(ecosystem, env) | _OFFLINE
    tool = Tool(Path(path), variables | {"PATH": search_path})

    def search() -> list[Registry]:
        found = ecosystem.tools[program](tool)
        return [replace(registry, ecosystem=ecosystem.name) for registry in found]

    files = [tool.path.resolve(), *user.files_of(ecosystem, env)]
    versions = [(str(file), file.stat().st_mtime_ns) for file in files]
    remembered = Remembered(cache_folder, [program, versions, sorted(variables.items())])
    return remembered.read_or_search(search)
