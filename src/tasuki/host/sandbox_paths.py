"""Judges the paths that somebody wants to open in the sandbox."""

import os
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.sandbox import SandboxAccess
from tasuki.host import folders


def expanded(access: SandboxAccess) -> SandboxAccess:
    """Return the access with an absolute path, which has no `~` and no `..` in it."""
    if not access.is_path:
        return access
    return SandboxAccess(access.kind, os.path.normpath(folders.expanded(access.target)))


def resolved(access: SandboxAccess) -> SandboxAccess:
    """Return the access to where its path really leads, through any symbolic links."""
    if not access.is_path:
        return access
    try:
        return SandboxAccess(access.kind, os.path.realpath(expanded(access).target))
    except UnicodeEncodeError:  # No file can have this name in the current locale.
        return expanded(access)


def is_too_wide(access: SandboxAccess, tasuki_home: Path) -> bool:
    """Say whether a path exposes the whole home folder or any of Tasuki's, also through a link."""
    if not access.is_path:
        return False
    path = Path(resolved(access).target)
    own_files = tasuki_home.resolve()
    if path.is_relative_to(own_files) or own_files.is_relative_to(path):
        return True
    return Path.home().resolve().is_relative_to(path)


def require_narrow(access: SandboxAccess, tasuki_home: Path) -> None:
    if is_too_wide(access, tasuki_home):
        raise Invalid("sandbox_settings.too_wide", path=access.target)
