"""Puts files from a checkpoint back into the user's folder, and destroys nothing that is there.

Whatever is in the way gets a new name. So does a link where a folder belongs, which is therefore
never written through.
"""

import os
import shutil
import stat
from dataclasses import dataclass, field
from pathlib import Path

from tasuki.host import disk
from tasuki.workspaces.own_folder import checkpoint_store, folder_listing, folder_walk
from tasuki.workspaces.own_folder.checkpoint_store import CheckpointStore, Entry, Listing

_KEPT_SUFFIX = ".before-restore"


@dataclass
class Restoration:
    """What a restore has done. All paths are relative to the folder."""

    restored: Listing = field(default_factory=dict)
    kept: dict[str, str] = field(default_factory=dict)  # Each newer file now has this other path.
    unavailable: list[str] = field(default_factory=list)  # There is no content for these.


def present_entries(folder: Path, listing: Listing) -> Listing:
    """Describe what is at these paths now. Nothing is at a path that leads through a link."""
    present = {}
    for name in listing:
        path = folder / name
        if Path(os.path.realpath(path.parent)) != path.parent:
            continue
        entry = folder_listing.look_at(path)
        if entry:
            present[name] = entry
    return present


def restore(store: CheckpointStore, listing: Listing) -> Restoration:
    """Make these paths as the listing has them. This is safe to repeat after a crash."""
    restorer = _Restorer(store)
    for name, entry in sorted(listing.items()):
        restorer.put_back(name, entry)

    # A folder gets its mode last, because that may forbid writing in it.
    done = restorer.result
    for name, entry in sorted(done.restored.items(), reverse=True):
        if stat.S_ISDIR(entry.mode):
            (store.folder / name).chmod(stat.S_IMODE(entry.mode))
    disk.sync([store.folder / name for name in done.restored if _can_open(store.folder / name)])
    return done


class _Restorer:
    def __init__(self, store: CheckpointStore) -> None:
        self._store = store
        self._folder = store.folder
        self.result = Restoration()

    def put_back(self, name: str, entry: Entry) -> None:
        path = self._folder / name
        if name == ".git" and stat.S_ISDIR(entry.mode):  # A checkpoint has only its name.
            self.result.unavailable.append(name)
            return

        for parent in reversed(Path(name).parents[:-1]):
            self._make_folder(self._folder / parent, mode=0o777)
        if stat.S_ISDIR(entry.mode):
            self._make_folder(path, mode=0o700)
            self.result.restored[name] = entry
            return

        # The file is complete before it gets its name.
        temporary = path.with_name(".tasuki-restoring")
        with disk.made_writable(path.parent):
            temporary.unlink(missing_ok=True)
            try:
                if self._write(temporary, entry):
                    self._keep_newer(path)
                    temporary.rename(path)
                    self.result.restored[name] = entry
                else:
                    self.result.unavailable.append(name)
            finally:
                temporary.unlink(missing_ok=True)

    def _make_folder(self, path: Path, mode: int) -> None:
        if path.is_dir() and not path.is_symlink():
            return
        with disk.made_writable(path.parent):
            self._keep_newer(path)
            path.mkdir(mode)

    def _keep_newer(self, path: Path) -> None:
        if os.path.lexists(path):
            new_path = disk.rename_to_unused(path, path.name + _KEPT_SUFFIX)
            name = str(path.relative_to(self._folder))
            self.result.kept[name] = str(new_path.relative_to(self._folder))

    def _write(self, path: Path, entry: Entry) -> bool:
        """Create a file or a link. Return False if its content is lost or damaged."""
        if stat.S_ISLNK(entry.mode):
            path.symlink_to(entry.content)
            return True
        if not entry.content:
            return False

        with open(path, "x+b", opener=checkpoint_store.open_private) as file:
            copy = self._store.copy_of(entry.content)
            if copy.is_file():
                with copy.open("rb") as source:
                    shutil.copyfileobj(source, file)
            elif entry.in_git:
                git = folder_walk.git_in(self._folder)
                _, content, _ = git.run_unchecked("cat-file", "blob", entry.content)
                file.write(content)
            file.seek(0)
            if checkpoint_store.content_id(file, like=entry.content) != entry.content:
                return False
            os.fchmod(file.fileno(), stat.S_IMODE(entry.mode))
            os.utime(file.fileno(), ns=(entry.modified, entry.modified))
        return True


def _can_open(path: Path) -> bool:
    return os.access(path, os.R_OK, follow_symlinks=False)
