"""Finds a project's test, lint and set-up commands from its manifests and lock files."""

import hashlib
import json
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.tasks import Command
from tasuki.host.git import Git

# Their manifests belong to material beside the product.
_ASIDE = {"doc", "docs", "example", "examples", "fixtures", "test", "tests", "third_party", "vendor", "website"}
_NODE_LOCKS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
    "npm-shrinkwrap.json": ("npm", "npm ci"),
}
PYTHON_LOCKS = ("uv.lock", "poetry.lock")
PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(frozen=True)
class Project:
    test: Command
    lint: Command
    setup: Command | None = None


def detect(top: Path) -> list[Project]:
    """One for each kind at the top. A kind that is not there is looked for one folder down."""
    tracked = Git(top).paths("ls-tree", "-z", "-d", "--name-only", "HEAD")
    below = [name for name in tracked if name.lower() not in _ASIDE and not name.startswith(".")]
    projects = []
    for manifests, read in _KINDS.items():
        found = [name for name in [".", *below] if any((top / name / manifest).is_file() for manifest in manifests)]
        for name in ["."] if "." in found else found:
            parts = vars(read(top / name)).items()
            projects.append(Project(**{key: command and replace(command, folder=name) for key, command in parts}))
    return projects


def submodules(top: Path) -> list[Command]:
    return [Command("git submodule update --init --recursive")] if (top / ".gitmodules").is_file() else []


def digest(top: Path, setup: Sequence[Command]) -> str:
    """Changes when a set-up has to run again."""
    names = ["package.json", "pyproject.toml", *_NODE_LOCKS, *PYTHON_LOCKS]
    paths = [top / command.folder / name for command in setup for name in names]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()


def _python(folder: Path) -> Project:
    prefix, setup = "", None
    if (folder / "uv.lock").is_file():
        extras = _load(folder / "pyproject.toml", tomllib.loads).get("project", {}).get("optional-dependencies", {})
        wanted = "".join(f" --extra {name}" for name in ("dev", "test", "tests", "testing", "lint") if name in extras)
        prefix, setup = "uv run --frozen ", Command(f"uv sync --frozen{wanted}", probe="uv --version")
    elif (folder / "poetry.lock").is_file():
        prefix, setup = "poetry run ", Command("poetry install --no-interaction", probe="poetry --version")
    return Project(
        Command(f"{prefix}pytest", probe=f"{prefix}pytest --version"),
        Command(
            f"{prefix}ruff check . --no-fix --no-fix-only", stem=f"{prefix}ruff check", probe=f"{prefix}ruff --version"
        ),
        setup,
    )


def _node(folder: Path) -> Project:
    manifest = _load(folder / "package.json", json.loads)
    needs = any(manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    unlocked = ("npm", "npm install --no-package-lock" if needs else None)
    tool, install = next((found for name, found in _NODE_LOCKS.items() if (folder / name).is_file()), unlocked)
    probe = f"{tool} --version"

    def script(name: str) -> Command:
        body = (manifest.get("scripts") or {}).get(name)
        absent = not body or "no test specified" in body  # what `npm init` writes
        shell = f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"  # `bun test` is bun's own
        return Command(shell, probe=probe, missing=f"package.json has no {name} script" if absent else None)

    return Project(script("test"), script("lint"), Command(install, probe=probe) if install else None)


def _rust(folder: Path) -> Project:
    members = " --workspace" if "workspace" in _load(folder / "Cargo.toml", tomllib.loads) else ""
    return Project(
        Command(f"cargo test{members}", stem="cargo test", probe="cargo --version"),
        Command(f"cargo clippy{members}", stem="cargo clippy", probe="cargo clippy --version"),
    )


def _go(_: Path) -> Project:
    lint = "golangci-lint run --fix=false --allow-parallel-runners"
    return Project(
        Command("go test ./...", stem="go test", probe="go version"),
        Command(lint, stem="golangci-lint run", probe="golangci-lint --version"),
    )


def _load(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return dict(parse(path.read_text("utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise Invalid(f"{path} cannot be read: {error}. Fix it, then try again.") from None


_KINDS: dict[tuple[str, ...], Callable[[Path], Project]] = {
    ("package.json",): _node,
    ("Cargo.toml",): _rust,
    PYTHON_MANIFESTS: _python,
    ("go.mod",): _go,
}
