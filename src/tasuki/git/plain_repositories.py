"""Recognises a repository in which the user's own git would run nothing that it names."""

import os
import re
from pathlib import Path

from tasuki.git.command import SUBMODULE_MODE, Git

# Tasuki puts a file of this name into a `.git` that a run has created.
RUN_MARK = "tasuki-created-by-a-run"

# `git init`, `clone`, `add` and `commit` leave only these.
_ENTRY = re.compile(
    r"HEAD|(ORIG|FETCH)_HEAD|COMMIT_EDITMSG|AUTO_MERGE|config|description|index|packed-refs|shallow"
    rf"|branches|hooks|info|logs|objects|refs|reftable|{RUN_MARK}"
)
# Each alternative matches a setting's name, a newline and its value.
_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks)\n\w+"
    r"|(core\.precomposeunicode|extensions\.(objectformat|refstorage))\n\w+"
    r"|(user\.(name|email)|init\.defaultbranch|remote\..+\.fetch|branch\..+\.merge)\n.*"
    r"|branch\..+\.remote\n\w+"
    r"|remote\..+\.url\n(https?://|ssh://|git@)\w.*"
)


def is_plain(dot_git: Path) -> bool:
    """Say whether a `.git` is a folder with no hook, no submodule and only the usual settings."""
    try:
        if dot_git.is_symlink() or not _has_only_files(str(dot_git)):
            return False
        if not all(_ENTRY.fullmatch(path.name) for path in dot_git.iterdir()):
            return False
        if (dot_git / "objects/info/alternates").exists():  # It would open another repository.
            return False
        hooks = dot_git / "hooks"
        if hooks.exists() and any(hook.suffix != ".sample" for hook in hooks.iterdir()):
            return False
    except (OSError, RecursionError):
        return False
    if not (dot_git / "config").is_file():
        return False

    settings = Git(Path("/")).output_or_none("config", "-z", "--list", f"--file={dot_git}/config")
    if settings is None or not all(map(_SETTING.fullmatch, settings.split("\0")[:-1])):
        return False

    # `git status` also runs in each submodule, by the settings that it finds there.
    index = Git(dot_git.parent).with_env(GIT_DIR=str(dot_git)).output_or_none("ls-files", "-zs")
    return index is not None and f"\0{SUBMODULE_MODE} " not in f"\0{index}"


def _has_only_files(folder: str) -> bool:
    """Say whether a folder has no link, through which git would write, and no pipe."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                continue
            if not entry.is_dir(follow_symlinks=False) or not _has_only_files(entry.path):
                return False
    return True
