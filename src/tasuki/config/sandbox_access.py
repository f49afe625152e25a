"""Gathers what the user has opened in the sandbox, from the settings and the stored grants."""

from pathlib import Path

from tasuki.board import Board
from tasuki.board.sandbox_grants import stored_access
from tasuki.config import settings, trust
from tasuki.domain.sandbox import SandboxAccess, is_covered
from tasuki.host import sandbox_paths


def granted_access(
    board: Board, folder: Path | None, workspace: int | None = None
) -> list[SandboxAccess]:
    """Return what a run may reach outside its sandbox. Each path is absolute, but may not exist.

    `folder` is the user's checkout or `dir:` folder. A scratch workspace has none, and its grants
    are found by the id in `workspace`.
    """
    home = board.folder.home
    access = settings.of_user(home).sandbox.access
    if folder:
        access += _trusted_access(home, folder)

    # A question shows where a link leads. If it leads elsewhere now, nobody has agreed to that.
    stored = stored_access(board, str(folder or ""), workspace)
    access += [item for item in stored if is_covered(sandbox_paths.resolved(item), stored)]

    absolute = dict.fromkeys(sandbox_paths.expanded(item) for item in access)
    return [item for item in absolute if not sandbox_paths.is_too_wide(item, home)]


def _trusted_access(home: Path, repo: Path) -> list[SandboxAccess]:
    wanted = settings.of_repo(repo).sandbox.access
    untrusted = trust.not_granted(home, repo, map(trust.of_sandbox_access, wanted))
    return [access for access in wanted if trust.of_sandbox_access(access) not in untrusted]
