"""Where Tasuki keeps things."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tasuki.domain.errors import Invalid

DEFAULT_BOARD = "default"
_OURS = {"agents", "boards", "config.toml", "demo", "skills", "tokens", "trust", "workflows"}


def home() -> Path:
    if named := os.environ.get("TASUKI_HOME"):
        return Path(named).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("tasuki").resolve()


def board_names(home: Path) -> list[str]:
    return sorted(path.name for path in (home / "boards").glob("[!.]*") if path.is_dir())


def make_private(home: Path) -> None:
    """Create the home. A folder that also holds other things keeps its mode; the boards inside are private anyway."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "boards").mkdir(mode=0o700, exist_ok=True)
    shared = {path.name for path in home.iterdir()} - _OURS
    for folder in [home / "boards"] if shared else [home, home / "boards"]:
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)


@dataclass(frozen=True)
class BoardFolder:
    home: Path
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", self.name):
            raise Invalid(f"{self.name!r} cannot name a board. Use up to 64 letters, digits, '.', '-' and '_'.")

    @property
    def path(self) -> Path:
        return self.home / "boards" / self.name

    @property
    def database(self) -> Path:
        return self.path / "board.db"

    @property
    def bells(self) -> Path:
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
