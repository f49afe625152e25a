"""Keeps a run from leaving files in the user's own folder that make a program run outside later.

Those that exist are read-only in the sandbox. A mount cannot protect a name that is not there, or
a link, so a note records what the folder had. Whatever is new after the run gets another name.
"""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki import runners
from tasuki.board import Board
from tasuki.board.read.records import list_live_runs
from tasuki.domain.immutable import immutable
from tasuki.git import plain_repositories, settings
from tasuki.host import disk
from tasuki.host.folders import BoardFolder
from tasuki.runners import env_files
from tasuki.runners.file_access import GUARDED_NAMES
from tasuki.sandbox.mounts import Mode, Mount
from tasuki.workspaces.own_folder import folder_listing, folder_walk, hard_links
from tasuki.workspaces.own_folder.checkpoint_store import CheckpointStore
from tasuki.workspaces.own_folder.guarded_search import SET_ASIDE, Search

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


@immutable
class _Note:
    """What a folder had when a sandbox began to show it."""

    folder: str
    depth: int | None  # The folder is so large that only this many levels are guarded.
    caches: list[str]
    committed_folders: list[str]
    known: list[str]  # This has the `_identity` of everything that was guarded.
    links: dict[str, str]  # This says where each link led.
    missing_settings: list[str]  # git's settings include these files, which did not exist.


def mounts(workspace: "Workspace", run_id: int | None) -> list[Mount]:
    """Return the mounts that make the folder's guarded files read-only. A run also notes them.

    Packages that stay linked to the user's cache get a mount too, which keeps changes private.
    """
    board = workspace.board
    folder = Path(os.path.realpath(workspace.path))
    search = Search(folder, board.folder.home, folder_walk.committed_objects(folder))
    search.run(most_uncommitted=board.limits.checkpoint_files)
    links = search.links()

    if run_id and not is_watching(board.folder, run_id):
        known = [_identity(folder, name) for name in search.guarded]
        places = {name: _place(folder, target) for name, target in links.items()}
        missing = _missing_git_settings(workspace, folder)
        note = _Note(
            str(folder),
            search.depth,
            search.caches,
            search.committed_folders,
            known,
            places,
            missing,
        )
        board.folder.guard_notes.mkdir(exist_ok=True)
        disk.write_text(_note_path(board.folder, run_id), json.dumps(vars(note)))

    paths = {folder / name for name in search.guarded if not _goes_by_content(folder, name)}
    paths.update(links.values())
    paths = {path for path in paths if folder in path.parents and _can_be_mounted(path)}
    outermost = [path for path in sorted(paths) if paths.isdisjoint(path.parents)]

    store = CheckpointStore(board.folder, folder)
    linked = hard_links.replace_with_copies(store, search.caches, board.limits.checkpoint)
    private = [Mount(folder / name, Mode.OVERLAY) for name in linked]
    return [*private, *(Mount(path, Mode.READ) for path in outermost)]


def is_watching(board_folder: BoardFolder, run_id: int) -> bool:
    return _note_path(board_folder, run_id).exists()


def set_aside(board_folder: BoardFolder, run_id: int) -> list[str]:
    """Rename the guarded files that a run has created. Return the new names of all that it has.

    This is safe to repeat. Call `forget` once the person can see the result.
    """
    note = _read(_note_path(board_folder, run_id))
    folder = Path(note.folder)
    if folder.is_dir() and not os.access(folder, os.R_OK | os.X_OK):
        folder.chmod(folder.stat().st_mode | stat.S_IRUSR | stat.S_IXUSR)

    # No git runs here yet, since it would read a `.git` that the run may have made.
    search = Search(folder, board_folder.home, set(note.committed_folders))
    search.run(depth=note.depth)
    search.find_repositories_in(set(search.caches).difference(note.caches))

    planted = set()
    for name in search.guarded:
        if _identity(folder, name) in note.known:
            continue
        if not _is_harmless(note, name):
            planted.add(name)
        elif Path(name).name == ".git":
            with disk.made_writable(folder / name):
                (folder / name / plain_repositories.RUN_MARK).touch()
    for name, target in search.links().items():
        place = _place(folder, target)
        if note.links.get(name, place) != place:
            planted.add(name)
    for name in note.missing_settings:
        if os.path.lexists(folder / name):
            links = [str(part) for part in Path(name).parents if (folder / part).is_symlink()]
            planted.add(min([name, *links], key=len))

    prefix = f"{SET_ASIDE}{run_id}-"
    earlier = [name for name in search.set_aside if Path(name).name.startswith(prefix)]
    return sorted([*earlier, *_rename(folder, planted, prefix)])


def forget(board_folder: BoardFolder, run_id: int) -> None:
    _note_path(board_folder, run_id).unlink(missing_ok=True)


def set_aside_abandoned(board: Board) -> list[Path]:
    """Do for the runs that have ended without a worker what that would have done."""
    run_ids = {int(path.stem) for path in board.folder.guard_notes.glob("*.json")}
    if not run_ids:
        return []
    renamed = []
    for run_id in sorted(run_ids - {run.id for run in list_live_runs(board)}):
        with suppress(OSError):  # Another process was first, or the note stays for the next try.
            folder = Path(_read(_note_path(board.folder, run_id)).folder)
            renamed += [folder / name for name in set_aside(board.folder, run_id)]
            forget(board.folder, run_id)
    return renamed


def is_from_live_run(board_folder: BoardFolder, path: Path) -> bool:
    """Say whether a guarded file has appeared during a run, on any board, that is still going."""
    notes = board_folder.guard_notes
    for note_path in notes.parent.parent.glob(f"*/{notes.name}/*.json"):
        with suppress(FileNotFoundError):
            note = _read(note_path)
            if path.is_relative_to(note.folder) and not _was_there(note, path):
                return True
    return False


def _rename(folder: Path, names: set[str], prefix: str) -> list[str]:
    """Return the new names. An error is raised last, so that one file cannot shield the others."""
    renamed = []
    errors = []
    for name in sorted(names):
        if not names.isdisjoint(map(str, Path(name).parents)):
            continue
        path = folder / name
        try:
            with disk.made_writable(path.parent):
                new_path = disk.rename_to_unused(path, prefix + path.name)
            renamed.append(str(new_path.relative_to(folder)))
        except (FileNotFoundError, PermissionError):
            continue  # It is gone, or in another user's folder, where no run could write either.
        except OSError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return renamed


def _missing_git_settings(workspace: "Workspace", folder: Path) -> list[str]:
    guard = workspace.git.guard
    if not guard or not (folder / ".git").exists():
        return []
    missing = [path for path in settings.files(guard.settings) if not os.path.lexists(path)]
    return [str(path.relative_to(folder)) for path in missing if folder in path.parents]


def _is_harmless(note: _Note, name: str) -> bool:
    """Say whether a new guarded file can stay: a plain repository, or an ordinary .env."""
    path = Path(note.folder, name)
    if path.name == ".git":
        # In a submodule's folder, or any other of the project, it would take the files over.
        if name.rpartition("/")[0] in note.committed_folders:
            return False
        return plain_repositories.is_plain(path)
    if path.name == env_files.NAME:
        loaders = [runner for runner in runners.loaded() if env_files.NAME in runner.LOADS]
        return all(env_files.is_ordinary(path, runner) for runner in loaders)
    return False


def _was_there(note: _Note, path: Path) -> bool:
    """Say whether a file, or a guarded folder around it, is in the note and leads where it did."""
    folder = Path(note.folder)
    relative = path.relative_to(folder)
    names = [str(part) for part in (relative, *relative.parents[:-1])]
    for name in note.links.keys() & names:
        if note.links[name] != _place(folder, Path(os.path.realpath(folder / name))):
            return False
    return any(_identity(folder, name) in note.known for name in names)


def _identity(folder: Path, name: str) -> str:
    """Return a value that stays the same if the user edits a file or moves the folder around it.

    The run cannot reuse an inode of the note, because those files are mounted. A link goes by its
    name, and the note's `links` show whether it has changed.
    """
    path = folder / name
    try:
        status = path.lstat()
    except OSError:
        return ""
    if stat.S_ISLNK(status.st_mode):
        return f"link {name}"
    if _goes_by_content(folder, name):
        return f"{folder_listing.read_id(path)} {path.name}"
    return f"{status.st_ino} {path.name}"


def _goes_by_content(folder: Path, name: str) -> bool:
    """Say whether this is a file such as a package's .env, which is compared and not mounted.

    Only an agent in that subfolder loads it, and a mount would make `git mv` fail there.
    """
    path = folder / name
    if "/" not in name or path.name.lower() in GUARDED_NAMES:
        return False
    return path.is_symlink() or not path.is_dir()


def _place(folder: Path, target: Path) -> str:
    """Return a value that changes if a link's target becomes something that is not mounted."""
    if folder in target.parents:
        with suppress(OSError):
            return str(target.lstat().st_ino)
    return str(target)


def _can_be_mounted(path: Path) -> bool:
    try:
        mode = path.lstat().st_mode
    except OSError:
        return False
    return stat.S_ISREG(mode) or stat.S_ISDIR(mode)


def _note_path(board_folder: BoardFolder, run_id: int) -> Path:
    return board_folder.guard_notes / f"{run_id}.json"


def _read(path: Path) -> _Note:
    return _Note(**json.loads(path.read_text("utf-8")))
