"""Finds the user's toolchains, wherever they are installed, so that a sandbox can show them.

A run in the user's own folder can change a folder that is on PATH, such as `.venv/bin`. So a link
or a `#!` line only ever leads to programs and their installations, never to other files.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.host.environment import Env, names
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount

# These hold nothing but tools. A version manager chooses among them only when a command starts.
_TOOL_PLACES = names("""
    $PYENV_ROOT $UV_PYTHON_INSTALL_DIR $RUSTUP_HOME $NVM_DIR $VOLTA_HOME $FNM_DIR ~/.fnm
    $RBENV_ROOT ~/.rvm ~/.nodenv ~/.goenv ~/.jenv $SDKMAN_DIR ~/.jdks $GRADLE_USER_HOME/jdks
    $ASDF_DIR $ASDF_DATA_DIR $MISE_DATA_DIR ~/.ghcup ~/.opam $GOROOT $JAVA_HOME $MAVEN_HOME
    $PNPM_HOME/global $PNPM_HOME/nodejs $DOTNET_ROOT $ANDROID_HOME $CUDA_HOME $GEM_HOME
    ~/.tool-versions ~/.asdfrc ~/.python-version ~/.nvmrc ~/.node-version ~/.ruby-version
    $XDG_CONFIG_HOME/uv/.python-version
    $SSL_CERT_FILE $SSL_CERT_DIR $NIX_SSL_CERT_FILE $REQUESTS_CA_BUNDLE $CURL_CA_BUNDLE
    $NODE_EXTRA_CA_CERTS $GIT_SSL_CAINFO $PIP_CERT $CARGO_HTTP_CAINFO
""")

# Programs in these are used even if they are not on PATH.
_PROGRAM_PLACES = names("$VIRTUAL_ENV/bin $CONDA_PREFIX/bin $JAVA_HOME/bin $GOROOT/bin")

# Each of these variables lists folders that compilers and programs read.
_LIBRARY_VARIABLES = names("LD_LIBRARY_PATH PKG_CONFIG_PATH")

# A folder that has one of these is an installation and nothing else: a virtual environment,
# conda, Go, a JDK, Maven, or Homebrew.
_SIGNS_OF_AN_INSTALLATION = names("pyvenv.cfg conda-meta pkg/tool lib/modules bin/m2.conf Cellar")

# Any other folder above a `bin` may hold anything, so only these parts of it are shown.
_LIBRARY_PARTS = names("lib lib64 libexec include")

_LONGEST_FIRST_LINE = 512


def mounts(env: Env, open_to_runs: Sequence[Path] = ()) -> list[Mount]:
    """Return read-only mounts for the programs on PATH and in the toolchains' variables."""
    search = _Search(env)
    libraries = [entry for name in _LIBRARY_VARIABLES for entry in env.get(name, "").split(":")]
    for path in places.existing((*_TOOL_PLACES, *libraries), env):
        if not places.is_redirected(path, open_to_runs):
            search.show(search.follow(path))
    for folder in [*places.existing(_PROGRAM_PLACES, env), *places.search_path(env)]:
        search.add_program_folder(folder)
    for program in places.existing(("$UV_PYTHON", "$CC", "$CXX", "$SHELL"), env):
        search.add_program(program)
    return search.mounts()


class _Search:
    """Collects what must be shown. Its paths are real ones, unless a method says otherwise."""

    def __init__(self, env: Env) -> None:
        self._too_wide = places.too_wide(env)
        self._pnpm_home = [places.follow(path)[0] for path in places.existing(("$PNPM_HOME",), env)]
        self._shown: set[str] = set()
        self._links: set[Mount] = set()
        self._visited: set[Path] = set()

    def mounts(self) -> list[Mount]:
        """Return the mounts, without those that lie in another."""
        found = [*self._links, *(Mount(Path(path), Mode.READ) for path in self._shown)]
        needed = [mount for mount in found if not self._is_shown(mount.path.parent)]
        return sorted(needed, key=lambda mount: mount.path)

    def follow(self, path: Path) -> Path:
        """Return the real path of any path, and remember the links on the way."""
        real, links = places.follow(path)
        self._links.update(links)
        return real

    def show(self, path: Path) -> None:
        if path not in self._too_wide and not self._is_shown(path) and os.access(path, os.R_OK):
            self._shown.add(str(path))

    def add_program_folder(self, path: Path) -> None:
        """Add any path of a folder in which programs are looked up."""
        folder = self.follow(path)
        if folder in self._visited or not os.access(folder, os.R_OK | os.X_OK):
            return
        self._visited.add(folder)

        is_installation = False
        if folder.name in ("bin", "sbin"):
            is_installation = self._add_installation(folder)
        elif folder in self._pnpm_home:
            # Its store is left out, so that Tasuki's own can be mounted there.
            for entry in _entries(folder):
                if entry.name != "store" and not entry.is_symlink():
                    self.show(Path(entry.path))
        elif "node_modules" in folder.parts:
            self.show(_outermost_node_modules(folder))
        elif folder == path and not _is_checkout(folder):
            self.show(folder)

        # The scripts of these name their own interpreter or the system's, and there are many.
        has_known_scripts = is_installation or folder.name == "shims" or _is_distribution(folder)
        self._add_programs_in(folder, has_known_scripts)

    def add_program(self, path: Path) -> None:
        """Add any path of a program, with what it needs to run."""
        program, links = places.follow(path)
        if not (os.access(program, os.X_OK) and program.is_file()):
            return
        self._links.update(links)
        # A virtual environment is known only by the path of its link to Python.
        for step in [*(link.path for link in links), program]:
            if step.parent.name == "bin" and os.access(step.parent.parent / "pyvenv.cfg", os.F_OK):
                self.add_program_folder(step.parent)
        if program in self._visited or _is_distribution(program):
            return
        self._visited.add(program)

        if "node_modules" in program.parts:
            self.show(_outermost_node_modules(program))
        elif program.parent.name in ("bin", "sbin"):
            self.add_program_folder(program.parent)
        self.show(program)
        for interpreter in _interpreters(str(program)):
            self.add_program(Path(interpreter))

    def _add_installation(self, bin_folder: Path) -> bool:
        """Show a `bin` folder with what belongs to it. Say whether that is all of its parent."""
        prefix = bin_folder.parent
        if places.is_system(prefix) or prefix == prefix.parent:
            return False
        is_known = any(os.access(prefix / sign, os.F_OK) for sign in _SIGNS_OF_AN_INSTALLATION)
        for interpreter in _base_interpreters(prefix):
            self.add_program(interpreter)
        # Homebrew is a checkout too, but not of the user's own work.
        is_project = _is_checkout(prefix) and not os.access(prefix / "Cellar", os.F_OK)
        if is_known and not is_project and prefix not in self._too_wide:
            self.show(prefix)
            return True

        self.show(bin_folder)
        if is_project and not is_known:
            return False
        parts = [part for part in _LIBRARY_PARTS if os.access(prefix / part, os.F_OK)]
        if parts and prefix not in self._too_wide:
            parts.append("share")
        for part in [*parts, "pyvenv.cfg"]:
            real, links = places.follow(prefix / part)
            if real.parent == prefix and real.name in (*parts, "pyvenv.cfg"):
                self._links.update(links)
                self.show(real)
        return False

    def _add_programs_in(self, folder: Path, has_known_scripts: bool) -> None:
        """Add what the links and the scripts in a folder lead to."""
        is_shown = self._is_shown(folder)
        is_distribution = _is_distribution(folder)
        leads = set()
        for entry in _entries(folder):
            if not is_shown:
                leads.add(entry.path)
            elif entry.is_symlink():
                if _may_lead_elsewhere(entry.path, is_distribution):
                    leads.add(entry.path)
            elif not has_known_scripts and entry.is_file():
                leads.update(_interpreters(entry.path))
        for path in sorted(leads):
            self.add_program(Path(path))

    def _is_shown(self, path: Path) -> bool:
        text = str(path)
        if places.is_system(text):
            return True
        while text and text not in self._shown:
            text = text.rpartition("/")[0]
        return bool(text)


def _may_lead_elsewhere(link: str, is_distribution: bool) -> bool:
    """Rule out most of the hundreds of links in a folder such as /usr/bin, at little cost."""
    try:
        target = os.readlink(link)  # noqa: PTH115
    except OSError:
        return False
    if is_distribution:
        return target.startswith("/") and not places.is_system(target)
    return "/" in target and not target.startswith("../Cellar/")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _is_checkout(folder: Path) -> bool:
    return os.access(folder / ".git", os.F_OK)


def _is_distribution(path: Path) -> bool:
    """Say whether a path belongs to the system's own packages, which need nothing in a home."""
    return places.is_system(path) and not str(path).startswith(("/usr/local/", "/opt/"))


def _outermost_node_modules(path: Path) -> Path:
    return Path(*path.parts[: path.parts.index("node_modules") + 1])


def _interpreters(script: str) -> list[str]:
    """Return the program that a script's `#!` line names by its path."""
    try:
        with open(script, "rb", buffering=0) as file:  # noqa: PTH123
            start = file.read(_LONGEST_FIRST_LINE)
    except OSError:
        return []
    if not start.startswith(b"#!"):
        return []
    lines = os.fsdecode(start[2:].partition(b"\0")[0]).split("\n")
    words = lines[0].split()[:1]
    if lines[1:] and lines[1].startswith("'''exec' "):  # pip and uv write this for a long path.
        words = [lines[1].removeprefix("'''exec' ").partition(' "$0"')[0].strip("'\"")]
    return [word for word in words if word.startswith("/")]


def _base_interpreters(prefix: Path) -> list[Path]:
    """Return the Python that a virtual environment was made from. It may hold only a copy."""
    settings = prefix / "pyvenv.cfg"
    with suppress(OSError, ValueError):
        if settings.is_file():
            for line in settings.read_text("utf-8").splitlines():
                key, _, value = line.partition("=")
                if key.strip() == "home" and value.strip().startswith("/") and "\0" not in value:
                    return [Path(value.strip(), name) for name in ("python3", "python")]
    return []
