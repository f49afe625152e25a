"""Where Tasuki keeps things."""

import os
import re
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable

DEFAULT_BOARD = "default"
DATABASE = "TASUKI_DATABASE_URL"
_OURS = {
    "agents",
    "boards",
    "config.toml",
    "demo",
    "host",
    "skills",
    "tokens",
    "trust",
    "workflows",
}


def home() -> Path:
    if named := os.environ.get("TASUKI_HOME"):
        return expanded(named).resolve()
    import platformdirs

    return platformdirs.user_data_path("tasuki").resolve()


def host_name(home: Path) -> str:
    """A home is a host: machines often share a name, and containers change theirs."""
    path = home / "host"
    if not path.exists():
        draft = home / "boards" / f".{os.urandom(6).hex()}"
        draft.write_text(f"{os.uname().nodename.partition('.')[0]}-{os.urandom(2).hex()}\n")
        with suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()
    return re.sub(r"[^\w-]+", "-", path.read_text("utf-8").strip()) or "unnamed"


def make_private(home: Path) -> None:
    """Create the home. A folder that also holds other things keeps its mode; the boards inside are private anyway."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "boards").mkdir(mode=0o700, exist_ok=True)
    shared = {path.name for path in home.iterdir()} - _OURS
    for folder in [home / "boards"] if shared else [home, home / "boards"]:
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)


@immutable
class BoardFolder:
    home: Path
    name: str
    url: str | None = field(default=None, repr=False)  # of the PostgreSQL that holds the board
    uid: str | None = (
        None  # of that board, once it is open: another of the same name must not get its workspaces
    )

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", self.name):
            raise Invalid(
                f"{self.name!r} cannot name a board. Use up to 64 letters, digits, '.', '-' and '_'."
            )

    @property
    def path(self) -> Path:
        return self.home / "boards" / (f"{self.name}@{self.uid}" if self.url else self.name)

    @property
    def variables(self) -> dict[str, str]:
        """For another of Tasuki's own processes."""
        return {"TASUKI_HOME": str(self.home), "TASUKI_BOARD": self.name, DATABASE: self.url or ""}

    def make(self) -> None:
        if not self.path.exists():
            make_private(self.home)
            self.path.mkdir(mode=0o700, exist_ok=True)

    @property
    def database(self) -> Path:
        return self.path / "board.db"

    @property
    def wakeups(self) -> Path:
        return self.path / "bells"

    @property
    def log(self) -> Path:
        """Where background dispatchers and workers report their own faults."""
        return self.path / "errors.log"

    def lock(self, name: str) -> Path:
        return self.path / "locks" / name

    def run(self, run: int) -> Path:
        return self.path / "runs" / str(run)

    def workspace(self, task: int) -> Path:
        return self.path / "work" / str(task)

    def notes_on(self, workspace: int) -> Path:
        """Return the folder for what this host knows about a workspace's files."""
        return self.path / "workspaces" / str(workspace)

    @property
    def trash(self) -> Path:
        """A workspace is moved here in one step before it is deleted file by file."""
        return self.path / "trash"


def chosen(name: str | None = None) -> BoardFolder:
    """As the environment has it."""
    return BoardFolder(
        home(),
        name or os.environ.get("TASUKI_BOARD") or DEFAULT_BOARD,
        os.environ.get(DATABASE) or None,
    )


def expanded(path: str | Path) -> Path:
    """`~name` stays as it is if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
