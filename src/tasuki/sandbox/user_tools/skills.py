"""Shows the user's own skills in the sandbox, so that an agent's commands can read and run them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount


def mounts(folders: Iterable[Path], open_to_runs: Sequence[Path]) -> list[Mount]:
    """Return the mounts for some folders of skills. A skill is often a link to another place.

    A link shows only a folder that holds a skill, and none that a run may have made is followed.
    The workspace and the checkout, which are in `open_to_runs`, stay as they are.
    """
    found: list[Mount] = []
    for folder in folders:
        skills = [*folder.glob("*/SKILL.md"), *folder.glob("*/*/SKILL.md")]
        paths = [skill.parent for skill in skills]
        if folder.is_dir() and folder.resolve() == folder:
            paths = [folder, *(path for path in paths if path.resolve() != path)]
        for path in paths:
            if not places.is_redirected(path, open_to_runs):
                found += places.mount_at(path, Mode.READ)
    return [mount for mount in found if not any(map(mount.path.is_relative_to, open_to_runs))]
