"""Copies the files of a checkout's last commit, which no run in the sandbox can change.

`git archive` and `git checkout-index` would run the repository's filters, and a run may have
written those.
"""

import io
import os
from pathlib import Path

from tasuki.git.command import SUBMODULE_MODE, Git

_LINK_MODE = "120000"
_FILES_AT_ONCE = 200  # Their contents are in memory together.


def copy(checkout: Path, folder: Path) -> list[Path]:
    """Write the files into an empty folder, and return their paths in the checkout."""
    git = Git(checkout)
    if not git.commit_at("HEAD"):
        return []

    entries = []
    for line in git.paths("ls-tree", "-r", "-z", "--full-tree", "HEAD"):
        details, _, name = line.partition("\t")
        mode, _, blob = details.split()
        if mode != SUBMODULE_MODE:
            entries.append((mode, blob, name))

    for start in range(0, len(entries), _FILES_AT_ONCE):
        batch = entries[start : start + _FILES_AT_ONCE]
        blobs = "".join(f"{blob}\n" for _, blob, _ in batch)
        output = io.BytesIO(git.raw("cat-file", "--batch", stdin=blobs))
        for mode, _, name in batch:
            size = int(output.readline().split()[2])
            _write(folder, name, mode, output.read(size + 1)[:-1])
    return [checkout / name for _, _, name in entries]


def _write(folder: Path, name: str, mode: str, content: bytes) -> None:
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        return  # git itself refuses to check out such a name.
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode == _LINK_MODE:
        path.symlink_to(os.fsdecode(content))
    else:
        path.write_bytes(content)
        path.chmod(int(mode, 8) & 0o700)
