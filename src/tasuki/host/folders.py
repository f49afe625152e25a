"""Says where Tasuki keeps its files."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable

DEFAULT_BOARD = "default"
DATABASE = "TASUKI_DATABASE_URL"

_OWN_ENTRIES = {
    "agents",
    "boards",
    "caches",
    "config.toml",
    "demo",
    "host",
    "models",
    "sandbox-tried",
    "skills",
    "tokens",
    "trust",
    "workflows",
}


def home() -> Path:
    """Return the folder that holds the user's settings and boards.

    The usual place on macOS has a space in its path, which breaks many builds in a worktree. So a
    new home is where Linux has it, and the usual place is only used if a home is already there.
    """
    named = os.environ.get("TASUKI_HOME")
    if named:
        return expanded(named).resolve()

    from platformdirs import unix, user_data_path

    usual = user_data_path("tasuki")
    if os.path.isdir(usual):  # noqa: PTH112  # Unlike `is_dir`, this raises no error.
        return usual.resolve()
    return unix.Unix("tasuki").user_data_path.resolve()


def host_name(home: Path) -> str:
    """Return this home's name on a shared board, and choose one if it has none.

    The machine's own name is not enough: machines often share one, and containers change theirs.
    """
    path = home / "host"
    if not path.exists():
        machine = os.uname().nodename.partition(".")[0]
        temporary = home / "boards" / f".{os.urandom(6).hex()}"
        temporary.write_text(f"{machine}-{os.urandom(2).hex()}\n")
        with suppress(FileExistsError):  # Another process was first.
            os.link(temporary, path)
        temporary.unlink()
    return re.sub(r"[^\w-]+", "-", path.read_text("utf-8").strip()) or "unnamed"


def make_private(home: Path) -> None:
    """Create the home so that only its owner can read it.

    A folder that also holds other things keeps its mode. The boards inside are private anyway.
    """
    boards = home / "boards"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    boards.mkdir(mode=0o700, exist_ok=True)

    private = [boards]
    if all(path.name in _OWN_ENTRIES for path in home.iterdir()):
        private.append(home)
    for folder in private:
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)


@immutable
class BoardFolder:
    """The folder of one board on this host."""

    home: Path
    name: str
    # The address of the PostgreSQL server, if that holds the board.
    url: str | None = field(default=None, repr=False)
    # A shared board's uid, once it is open. Another of the same name must not get its workspaces.
    uid: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", self.name):
            raise Invalid("processes.bad_board_name", name=self.name)

    @property
    def path(self) -> Path:
        if self.url:
            return self.home / "boards" / f"{self.name}@{self.uid}"
        return self.home / "boards" / self.name

    @property
    def variables(self) -> dict[str, str]:
        """Return the variables that lead another of Tasuki's own processes to this board."""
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
        """Return the folder of named pipes. Workers of every version must find the same one."""
        return self.path / "bells"

    @property
    def activity_log(self) -> Path:
        """Return the file in which dispatchers and workers log what they do."""
        return self.path / "tasuki.log"

    @property
    def error_log(self) -> Path:
        """Return the file that gets the warnings and the crashes of background processes."""
        return self.path / "errors.log"

    def lock(self, name: str) -> Path:
        return self.path / "locks" / name

    def run(self, run_id: int) -> Path:
        return self.path / "runs" / str(run_id)

    def conversations(self, task_id: int) -> Path:
        """Return the folder in which the built-in agent keeps a task's conversations."""
        return self.path / "conversations" / str(task_id)

    def test_reports(self, run_id: int) -> Path:
        return self.run(run_id) / "reports"

    def workspace(self, task_id: int) -> Path:
        return self.path / "work" / str(task_id)

    def proof_worktree(self, run_id: int) -> Path:
        """Return where a run tries checks on other files. It lies beside the tasks' worktrees."""
        return self.path / "work" / f"proof-{run_id}"

    def notes_on(self, workspace_id: int) -> Path:
        """Return the folder for what this host knows about a workspace's files."""
        return self.path / "workspaces" / str(workspace_id)

    @property
    def checkpoints(self) -> Path:
        """Return the folder for the copies of the user's own files, which a run may remove."""
        return self.path / "checkpoints"

    @property
    def guard_notes(self) -> Path:
        """Return the folder that notes which guarded files each live run has found."""
        return self.path / "guarded"

    @property
    def trash(self) -> Path:
        """Return where a workspace is moved in one step, before it is deleted file by file."""
        return self.path / "trash"


def chosen(name: str | None = None) -> BoardFolder:
    """Return the named board, or else the one that the environment chooses."""
    name = name or os.environ.get("TASUKI_BOARD") or DEFAULT_BOARD
    return BoardFolder(home(), name, os.environ.get(DATABASE) or None)


def expanded(path: str | Path) -> Path:
    """Expand `~`. Unlike with `Path.expanduser`, `~name` stays if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real(path: Path) -> Path:
    """Follow all links, and spell each name as the disk does.

    macOS finds `~/code` for `~/Code`, but programs report the stored spelling as their folder. One
    folder with two spellings would be two for trust and for an agent's rights.
    """
    path = path.resolve()
    if sys.platform == "linux":
        return path

    stored = Path(path.anchor)
    for name in path.parts[1:]:
        stored /= _stored_name(stored, name)
    return stored


def _stored_name(folder: Path, name: str) -> str:
    import unicodedata

    def folded(text: str) -> str:
        return unicodedata.normalize("NFD", text).casefold()

    with suppress(OSError):
        entries = [entry.name for entry in folder.iterdir()]
        if name not in entries and (folder / name).exists():
            return next((entry for entry in entries if folded(entry) == folded(name)), name)
    return name
