"""Finds a project's test, lint and set-up commands from its manifests and lock files."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.project import Command
from tasuki.git.command import Git
from tasuki.git.tool_caches import TEST_DATA
from tasuki.host import input_files

_TOP = Path()
# The manifests in these folders belong to material beside the product. Deeper down, `docs` can be a real package.
_ASIDE = {"__tests__", "example", "examples", "template", "templates", "test", "tests", *TEST_DATA}
_ASIDE |= {"node_modules", "third_party", "vendor"}
_ASIDE_AT_TOP = {"doc", "docs", "website"}
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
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


class _Manifests:
    """The manifests and lock files of a working tree, looked up folder by folder."""

    def __init__(self, top: Path, *, committed: bool) -> None:
        """With `committed`, only the files that a new worktree would have count."""
        self.top, self._committed = top, committed
        self.names_in = cache(self._names_in)
        self.load = cache(self._load)

    def _load(self, folder: Path, name: str) -> dict[str, Any]:
        path = self.top / folder / name
        parse = formats.parse_json if name.endswith(".json") else formats.parse_toml
        try:
            return parse(input_files.read_text(path))
        except (OSError, UnicodeDecodeError, Invalid) as error:
            raise Invalid(
                f"{path} cannot be read: {str(error).rstrip('.')}. Fix it, then try again."
            ) from None

    def table(self, folder: Path, name: str, *keys: str) -> dict[str, Any]:
        """Return a table in a manifest. One that is missing, or is something else, counts as empty."""
        found: Any = self.load(folder, name)
        for key in keys:
            found = found.get(key) if isinstance(found.get(key), dict) else {}
        return dict(found)

    def nearest(self, folder: Path, manifests: tuple[str, ...]) -> Path | None:
        """Find the package of one kind that a folder belongs to."""
        places = (folder, *folder.parents)
        return next(
            (place for place in places if not self.names_in(place).isdisjoint(manifests)), None
        )

    def _names_in(self, folder: Path) -> set[str]:
        telling = [
            *(name for names in _KINDS for name in names),
            *_NODE_LOCKS,
            *PYTHON_LOCKS,
            _PNPM_WORKSPACE,
        ]
        paths = [str(folder / name) for name in telling if (self.top / folder / name).is_file()]
        if self._committed and paths:
            paths = Git(self.top).paths(
                "--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", *paths
            )
        return {Path(path).name for path in paths}


def detect(top: Path, *, committed: bool, folder: str = ".") -> list[Project]:
    """Find the projects at the top of a repository, and the package that `folder` belongs to.

    If there is no such package, a kind that is not at the top is looked for one folder down. With `committed`, only
    the files that a new worktree would have count.
    """
    files = _Manifests(top, committed=committed)
    own = {manifests: files.nearest(Path(folder), manifests) for manifests in _KINDS}
    below = []
    if set(own.values()) <= {None, _TOP}:
        names = Git(top).paths("ls-tree", "-z", "-d", "--name-only", "HEAD")
        below = [Path(name) for name in names if not _is_aside(Path(name))]
    projects = []
    for manifests, read in _KINDS.items():
        places = [_TOP]
        if files.names_in(_TOP).isdisjoint(manifests):
            places = [place for place in below if not files.names_in(place).isdisjoint(manifests)]
        projects += [read(files, place) for place in filter(None, [*places, own[manifests]])]
    return list(dict.fromkeys(projects))


def detect_touched(top: Path, changed: Collection[str]) -> list[Project]:
    """Find the packages that these files belong to, at any depth."""
    files = _Manifests(top, committed=False)
    folders = set()
    for folder in {Path(name).parent for name in changed}:
        folders.add(next(place for place in (folder, *folder.parents) if not _is_aside(place)))
    projects = []
    for manifests, read in _KINDS.items():
        packages = {files.nearest(folder, manifests) for folder in folders}
        for package in sorted(filter(None, packages)):
            try:
                projects.append(read(files, package))
            except (
                Invalid
            ) as error:  # It may be a template. That matters only if the work has changed it.
                if any(str(package / name) in changed for name in manifests):
                    unusable = Command(manifests[0], str(package), missing=str(error).rstrip("."))
                    projects.append(Project(unusable, unusable))
    return list(dict.fromkeys(projects))


def submodules(top: Path) -> list[Command]:
    return (
        [Command("git submodule update --init --recursive")]
        if (top / ".gitmodules").is_file()
        else []
    )


def digest(top: Path, setup: Sequence[Command]) -> str:
    """Changes when a set-up has to run again."""
    import hashlib  # it brings OpenSSL, a seventh of a worker's memory

    names = ["package.json", "pyproject.toml", *_NODE_LOCKS, *PYTHON_LOCKS]
    paths = [top / command.folder / name for command in setup for name in names]
    total = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: total)
    return total.hexdigest()


def _is_aside(folder: Path) -> bool:
    parts = [part.lower() for part in folder.parts]
    is_hidden = any(part.startswith(".") for part in parts)
    return is_hidden or not _ASIDE_AT_TOP.isdisjoint(parts[:1]) or not _ASIDE.isdisjoint(parts)


def _python(files: _Manifests, folder: Path) -> Project:
    """A member of a uv workspace uses the workspace's lock file."""

    def is_uv_workspace(place: Path) -> bool:
        if not {"uv.lock", "pyproject.toml"} <= files.names_in(place):
            return False
        return "workspace" in files.table(place, "pyproject.toml", "tool", "uv")

    root = folder
    if files.names_in(folder).isdisjoint(PYTHON_LOCKS):
        root = next(filter(is_uv_workspace, folder.parents), folder)
    prefix, setup = "", None
    if {"uv.lock", "pyproject.toml"} <= files.names_in(root):
        sets = {
            "extra": files.table(root, "pyproject.toml", "project", "optional-dependencies"),
            "group": files.table(root, "pyproject.toml", "dependency-groups"),
        }
        wanted = "".join(
            f" --{kind} {name}"
            for kind, known in sets.items()
            for name in _FOR_CHECKS
            if name in known
        )
        prefix, setup = (
            "uv run --frozen ",
            Command(f"uv sync --frozen{wanted}", str(root), probe="uv --version"),
        )
    elif "poetry.lock" in files.names_in(root):
        prefix, setup = (
            "poetry run ",
            Command("poetry install --no-interaction", str(root), probe="poetry --version"),
        )
    ruff = f"{prefix}ruff check"
    return Project(
        Command(f"{prefix}pytest", str(folder), probe=f"{prefix}pytest --version"),
        Command(
            f"{ruff} . --no-fix --no-fix-only",
            str(folder),
            stem=ruff,
            probe=f"{prefix}ruff --version",
        ),
        setup,
    )


def _node(files: _Manifests, folder: Path) -> Project:
    """A package of a workspace has scripts of its own, but is installed with the whole workspace."""

    def is_workspace(place: Path) -> bool:
        names = files.names_in(place)
        return "package.json" in names and (
            _PNPM_WORKSPACE in names or "workspaces" in files.load(place, "package.json")
        )

    root = folder
    if files.names_in(folder).isdisjoint(_NODE_LOCKS):
        root = next(filter(is_workspace, folder.parents), folder)
    root_manifest, scripts = (
        files.load(root, "package.json"),
        files.table(folder, "package.json", "scripts"),
    )
    needs = any(root_manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    unlocked = ("npm", "npm install --no-package-lock" if needs else None)
    tool, install = next(
        (found for name, found in _NODE_LOCKS.items() if name in files.names_in(root)), unlocked
    )
    probe = f"{tool} --version"

    def script(name: str) -> Command:
        body = str(scripts.get(name) or "")
        absent = not body or "no test specified" in body  # what `npm init` writes
        shell = (
            f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"
        )  # `bun test` is bun's own
        return Command(
            shell,
            str(folder),
            probe=probe,
            missing=f"package.json has no {name} script" if absent else None,
        )

    return Project(
        script("test"),
        script("lint"),
        Command(install, str(root), probe=probe) if install else None,
    )


def _rust(files: _Manifests, folder: Path) -> Project:
    """A member of a workspace is checked with all the others."""
    members = ""
    for place in (folder, *folder.parents):
        if "Cargo.toml" in files.names_in(place) and "workspace" in files.load(place, "Cargo.toml"):
            excluded = files.table(place, "Cargo.toml", "workspace").get("exclude")
            if not (
                isinstance(excluded, list)
                and any(folder.is_relative_to(place / str(name)) for name in excluded)
            ):
                folder, members = place, " --workspace"
            break
    return Project(
        Command(f"cargo test{members}", str(folder), stem="cargo test", probe="cargo --version"),
        Command(
            f"cargo clippy{members}",
            str(folder),
            stem="cargo clippy",
            probe="cargo clippy --version",
        ),
    )


def _go(_files: _Manifests, folder: Path) -> Project:
    lint = "golangci-lint run --fix=false --allow-parallel-runners"
    return Project(
        Command("go test ./...", str(folder), stem="go test", probe="go version"),
        Command(lint, str(folder), stem="golangci-lint run", probe="golangci-lint --version"),
    )


_KINDS: dict[tuple[str, ...], Callable[[_Manifests, Path], Project]] = {
    ("package.json",): _node,
    ("Cargo.toml",): _rust,
    PYTHON_MANIFESTS: _python,
    ("go.mod",): _go,
}
