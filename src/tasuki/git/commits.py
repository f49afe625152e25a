"""Making the real commit, with the user's identity, hooks and signing."""

import os
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import branch_updates, checkouts, durability, indexes, snapshots
from tasuki.git.command import Git


def tree_to_commit(git: Git, workspace: WorkspaceRecord, files: str) -> str:
    """In the user's own checkout, that is HEAD with only what changed since the work began."""
    if workspace.kind is WorkspaceKind.WORKTREE:
        return files
    if git.branch() != workspace.target:
        began = f"the branch {workspace.target}" if workspace.target else "a detached HEAD"
        raise Refused(f"The work began on {began}. Switch back to it, then try again.")
    checkouts.require_no_merge(git)
    start, head = _start(workspace), git.tree_of("HEAD")
    if head in (git.tree_of(start), files):
        return files
    tree, mixed = snapshots.merge(
        git, snapshots.record(git, head, start), snapshots.record(git, files, start)
    )
    if mixed:
        raise Refused(
            f"In {some(mixed)} this work cannot be told apart from the uncommitted changes that were there before. "
            "Commit those files yourself, then try again."
        )
    return tree


def others_changes(git: Git, workspace: WorkspaceRecord, files: str) -> list[str]:
    """In the user's own checkout: the files that have changed since the work began, but not by it."""
    if workspace.kind is WorkspaceKind.WORKTREE:
        return []
    uncommitted = set(snapshots.changed_paths(git, "HEAD", files)) - set(workspace.touched)
    return [
        path
        for path in snapshots.changed_paths(git, _start(workspace), files)
        if path in uncommitted
    ]


def without(git: Git, workspace: WorkspaceRecord, files: str, paths: list[str]) -> str:
    """The tree with these files as they were when the work began."""
    return snapshots.with_paths_of(git, files, _start(workspace), paths) if paths else files


def inner_changes(git: Git) -> list[str]:
    """Submodules with uncommitted work, and nested repositories. No commit of the outer one can hold their files."""
    nested = [path for path in snapshots.untracked(git) if path.endswith("/")]
    for path in git(
        "submodule", "foreach", "--quiet", "--recursive", 'printf "%s\\0" "$displaypath"'
    ).split("\0")[:-1]:
        inner = Git(git.folder / path, git.base_env, sandbox=git.sandbox)
        if snapshots.untracked(inner) or inner("status", "--porcelain", "--untracked-files=no"):
            nested.append(path)
    return nested


def check_identity(git: Git) -> None:
    if git.maybe("var", "GIT_COMMITTER_IDENT") is None:
        raise Refused(
            "git does not know who you are. Set user.name and user.email with `git config`, then try again."
        )


def commit(git: Git, workspace: WorkspaceRecord, files: str, message: str) -> list[str]:
    """Safe to repeat. If a hook changes what is committed, the commit is taken back and those files are returned."""
    with branch_updates.exclusive(git) as (journal, _):
        tree, parent = tree_to_commit(git, workspace, files), git("rev-parse", "HEAD")
        if tree == git.tree_of(parent):
            return []
        # In the user's checkout, what they have staged in other files stays staged.
        paths = (
            ["."]
            if workspace.kind is WorkspaceKind.WORKTREE
            else snapshots.changed_paths(git, _start(workspace), files)
        )
        ref = git("rev-parse", "--symbolic-full-name", "HEAD")
        mark = f"commit (tasuki {os.urandom(4).hex()})"
        ref_locks = [git.own_file(f"{name}.lock") for name in (ref, "HEAD")]
        journal.begin(ref_locks, kind="commit", mark=mark, tree=tree, parent=parent, paths=paths)
        try:
            with indexes.private_index(git, tree) as private:
                options = [*hooks(git, workspace), "-c", "core.logAllRefUpdates=true"]
                marked = private.setting(GIT_REFLOG_ACTION=mark)
                marked(
                    *options, "commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message
                )
            durability.sync_objects(git, "HEAD", parent)
            altered = snapshots.changed_paths(git, tree, "HEAD")
        finally:
            branch_updates.settle(git, journal)
    if ref != "HEAD":
        durability.sync_ref(git, ref)
    return altered


def hooks(git: Git, workspace: WorkspaceRecord) -> list[str]:
    """git's options for finding hooks that lie in an ignored folder of the checkout, as husky's do."""
    folder = git.maybe("config", "--path", "core.hooksPath")
    if not folder or (git.folder / folder).exists():
        return []
    return ["-c", f"core.hooksPath={Path(workspace.repo or '', folder)}"]


def _start(workspace: WorkspaceRecord) -> str:
    return workspace.committed or workspace.base or "HEAD"
