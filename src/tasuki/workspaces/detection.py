"""Finds a project's test, lint and set-up commands from its manifests and lock files."""

import json
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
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
_FOR_CHECKS = ("dev", "test", "tests", "testing", "lint")
PYTHON_LOCKS = ("uv.lock", "poetry.lock")
PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


@immutable
class Project:
    test: Command
    lint: Command
    setup: Command | None = None

    @property
    def has_own_python(self) -> bool:
        return self.test.shell.startswith(("uv ", "poetry "))


def detect(top: Path, *, committed: bool) -> list[Project]:
    """One for each kind at the top. A kind that is not there is looked for one folder down.

    With `committed`, only files that a new worktree would have are gone by.
    """
    git = Git(top)
    folders = git.paths("ls-tree", "-z", "-d", "--name-only", "HEAD")
    below = [name for name in folders if name.lower() not in _ASIDE and not name.startswith(".")]
    telling = [*(name for names in _KINDS for name in names), *_NODE_LOCKS, *PYTHON_LOCKS]
    there = [path for name in [".", *below] for file in telling if (top / (path := Path(name, file))).is_file()]
    if committed and there:
        there = list(
            map(Path, git.paths("--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", *map(str, there)))
        )
    projects = []
    for manifests, read in _KINDS.items():
        found = list(dict.fromkeys(str(path.parent) for path in there if path.name in manifests))
        for name in ["."] if "." in found else found:
            parts = vars(read(top / name, {path.name for path in there if path.parent == Path(name)})).items()
            projects.append(Project(**{key: command and replace(command, folder=name) for key, command in parts}))
    return projects


def submodules(top: Path) -> list[Command]:
    return [Command("git submodule update --init --recursive")] if (top / ".gitmodules").is_file() else []


def digest(top: Path, setup: Sequence[Command]) -> str:
    """Changes when a set-up has to run again."""
    import hashlib  # it brings OpenSSL, a seventh of a worker's memory

    names = ["package.json", "pyproject.toml", *_NODE_LOCKS, *PYTHON_LOCKS]
    paths = [top / command.folder / name for command in setup for name in names]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()


def _python(folder: Path, files: set[str]) -> Project:
    prefix, setup = "", None
    if {"uv.lock", "pyproject.toml"} <= files:
        manifest = _load(folder / "pyproject.toml", tomllib.loads)
        sets = {
            "extra": manifest.get("project", {}).get("optional-dependencies", {}),
            "group": manifest.get("dependency-groups", {}),
        }
        wanted = "".join(f" --{kind} {name}" for kind, known in sets.items() for name in _FOR_CHECKS if name in known)
        prefix, setup = "uv run --frozen ", Command(f"uv sync --frozen{wanted}", probe="uv --version")
    elif "poetry.lock" in files:
        prefix, setup = "poetry run ", Command("poetry install --no-interaction", probe="poetry --version")
    return Project(
        Command(f"{prefix}pytest", probe=f"{prefix}pytest --version"),
        Command(
            f"{prefix}ruff check . --no-fix --no-fix-only", stem=f"{prefix}ruff check", probe=f"{prefix}ruff --version"
        ),
        setup,
    )


def _node(folder: Path, files: set[str]) -> Project:
    manifest = _load(folder / "package.json", json.loads)
    needs = any(manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    unlocked = ("npm", "npm install --no-package-lock" if needs else None)
    tool, install = next((found for name, found in _NODE_LOCKS.items() if name in files), unlocked)
    probe = f"{tool} --version"

    def script(name: str) -> Command:
        body = (manifest.get("scripts") or {}).get(name)
        absent = not body or "no test specified" in body  # what `npm init` writes
        shell = f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"  # `bun test` is bun's own
        return Command(shell, probe=probe, missing=f"package.json has no {name} script" if absent else None)

    return Project(script("test"), script("lint"), Command(install, probe=probe) if install else None)


def _rust(folder: Path, _files: set[str]) -> Project:
    members = " --workspace" if "workspace" in _load(folder / "Cargo.toml", tomllib.loads) else ""
    return Project(
        Command(f"cargo test{members}", stem="cargo test", probe="cargo --version"),
        Command(f"cargo clippy{members}", stem="cargo clippy", probe="cargo clippy --version"),
    )


def _go(_folder: Path, _files: set[str]) -> Project:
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


_KINDS: dict[tuple[str, ...], Callable[[Path, set[str]], Project]] = {
    ("package.json",): _node,
    ("Cargo.toml",): _rust,
    PYTHON_MANIFESTS: _python,
    ("go.mod",): _go,
}
