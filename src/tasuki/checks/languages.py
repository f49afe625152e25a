"""Knows the test, lint and set-up commands of each language's packages.

To support another language, add a function to `LANGUAGES`, and its files to `manifests.py`.
"""

from collections.abc import Callable
from pathlib import Path

from tasuki.checks.manifests import (
    CARGO_TOML,
    GO_MOD,
    NODE_LOCKS,
    PACKAGE_JSON,
    PNPM_WORKSPACE,
    PYPROJECT,
    PYTHON_LOCKS,
    PYTHON_MANIFESTS,
    Manifests,
)
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.project import Command

# Python projects keep their test runners and linters in extras or groups with these names.
_DEPENDENCIES_FOR_CHECKS = ("dev", "test", "tests", "testing", "lint")
_NPM_INIT_PLACEHOLDER = "no test specified"


@immutable
class Project:
    """The commands of one package."""

    test: Command
    lint: Command
    setup: Command | None = None

    @property
    def has_own_python(self) -> bool:
        return self.test.shell.startswith(("uv ", "poetry "))


def _python(manifests: Manifests, folder: Path) -> Project:
    root = _python_root(manifests, folder)
    prefix = ""
    setup = None
    if _uses_uv(manifests, root):
        prefix = "uv run --frozen "
        setup = Command(_uv_sync(manifests, root), str(root), probe="uv --version")
    elif manifests.has(root, "poetry.lock"):
        prefix = "poetry run "
        setup = Command("poetry install --no-interaction", str(root), probe="poetry --version")

    test = Command(f"{prefix}pytest", str(folder), probe=f"{prefix}pytest --version")
    lint = Command(
        f"{prefix}ruff check . --no-fix --no-fix-only",
        str(folder),
        stem=f"{prefix}ruff check",
        probe=f"{prefix}ruff --version",
    )
    return Project(test, lint, setup)


def _python_root(manifests: Manifests, folder: Path) -> Path:
    """Find the folder with the lock file. A member of a uv workspace uses the workspace's."""
    if manifests.has_any(folder, PYTHON_LOCKS):
        return folder
    for parent in folder.parents:
        if not _uses_uv(manifests, parent):
            continue
        if "workspace" in manifests.table(parent, PYPROJECT, "tool", "uv"):
            return parent
    return folder


def _uses_uv(manifests: Manifests, folder: Path) -> bool:
    return manifests.has(folder, "uv.lock") and manifests.has(folder, PYPROJECT)


def _uv_sync(manifests: Manifests, root: Path) -> str:
    extras = manifests.table(root, PYPROJECT, "project", "optional-dependencies")
    groups = manifests.table(root, PYPROJECT, "dependency-groups")
    words = ["uv sync --frozen"]
    words += [f"--extra {name}" for name in _DEPENDENCIES_FOR_CHECKS if name in extras]
    words += [f"--group {name}" for name in _DEPENDENCIES_FOR_CHECKS if name in groups]
    return " ".join(words)


def _node(manifests: Manifests, folder: Path) -> Project:
    """A package of a workspace has its own scripts, but is installed with the whole workspace."""
    root = _node_root(manifests, folder)
    tool, install = _package_manager(manifests, root)
    setup = None
    if install:
        setup = Command(install, str(root), probe=f"{tool} --version")

    test = _node_script(manifests, folder, tool, "test")
    lint = _node_script(manifests, folder, tool, "lint")
    return Project(test, lint, setup)


def _node_root(manifests: Manifests, folder: Path) -> Path:
    if manifests.has_any(folder, NODE_LOCKS):
        return folder
    for parent in folder.parents:
        if not manifests.has(parent, PACKAGE_JSON):
            continue
        if manifests.has(parent, PNPM_WORKSPACE):
            return parent
        if "workspaces" in manifests.load(parent, PACKAGE_JSON):
            return parent
    return folder


def _package_manager(manifests: Manifests, root: Path) -> tuple[str, str | None]:
    """Return the package manager, and its command that installs, if anything is to be installed."""
    package = manifests.load(root, PACKAGE_JSON)
    for lock_file, tool in NODE_LOCKS.items():
        if not manifests.has(root, lock_file):
            continue
        if tool == "npm":
            return tool, "npm ci"
        return tool, f"{tool} install --frozen-lockfile"

    if any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces")):
        return "npm", "npm install --no-package-lock"
    return "npm", None


def _node_script(manifests: Manifests, folder: Path, tool: str, name: str) -> Command:
    shell = f"{tool} run {name}"
    if name == "test" and tool != "bun":  # `bun test` would start bun's own test runner.
        shell = f"{tool} test"

    script = str(manifests.table(folder, PACKAGE_JSON, "scripts").get(name) or "")
    missing = None
    if not script or _NPM_INIT_PLACEHOLDER in script:
        missing = str(Message("detection.no_script", name=name))
    return Command(shell, str(folder), probe=f"{tool} --version", missing=missing)


def _rust(manifests: Manifests, folder: Path) -> Project:
    """A member of a workspace is checked together with all the others."""
    workspace = _cargo_workspace(manifests, folder)
    root = str(workspace or folder)
    options = ""
    if workspace:
        options = " --workspace"

    return Project(
        Command(f"cargo test{options}", root, stem="cargo test", probe="cargo --version"),
        Command(
            f"cargo clippy{options}", root, stem="cargo clippy", probe="cargo clippy --version"
        ),
    )


def _cargo_workspace(manifests: Manifests, folder: Path) -> Path | None:
    """Find the nearest workspace around a package, unless that excludes the package."""
    for candidate in (folder, *folder.parents):
        if not manifests.has(candidate, CARGO_TOML):
            continue
        if "workspace" not in manifests.load(candidate, CARGO_TOML):
            continue

        excluded = manifests.table(candidate, CARGO_TOML, "workspace").get("exclude")
        if not isinstance(excluded, list):
            return candidate
        if any(folder.is_relative_to(candidate / str(name)) for name in excluded):
            return None
        return candidate
    return None


def _go(_manifests: Manifests, folder: Path) -> Project:
    lint = "golangci-lint run --fix=false --allow-parallel-runners"
    return Project(
        Command("go test ./...", str(folder), stem="go test", probe="go version"),
        Command(lint, str(folder), stem="golangci-lint run", probe="golangci-lint --version"),
    )


# A folder with one of these manifests is a package, whose commands the function returns.
LANGUAGES: dict[tuple[str, ...], Callable[[Manifests, Path], Project]] = {
    (PACKAGE_JSON,): _node,
    (CARGO_TOML,): _rust,
    PYTHON_MANIFESTS: _python,
    (GO_MOD,): _go,
}
