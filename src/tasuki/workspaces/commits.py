"""Making the real commit, with the user's identity, hooks and signing."""

from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.domain.tasks import Kind, Workspace
from tasuki.domain.text import some
from tasuki.host.git import Git
from tasuki.workspaces import snapshots


def tree_to_commit(git: Git, workspace: Workspace, files: str) -> str:
    """In the user's own checkout, that is HEAD with only what changed since the work began."""
    if workspace.kind is Kind.WORKTREE:
        return files
    if git.branch() != workspace.target:
        began = f"the branch {workspace.target}" if workspace.target else "a detached HEAD"
        raise Refused(f"The work began on {began}. Switch back to it, then try again.")
    if any(git.own_file(name).exists() for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")):
        raise Refused("A merge or rebase is under way in the checkout. Finish it, then try again.")
    start, head = _start(workspace), git.tree_of("HEAD")
    if head in (git.tree_of(start), files):
        return files
    tree, mixed = snapshots.merge(git, snapshots.record(git, head, start), snapshots.record(git, files, start))
    if mixed:
        raise Refused(
            f"In {some(mixed)} this work cannot be told apart from the uncommitted changes that were there before. "
            "Commit those files yourself, then try again."
        )
    return tree


def others_changes(git: Git, workspace: Workspace, files: str) -> list[str]:
    """In the user's own checkout: the files that have changed since the work began, but not by it."""
    if workspace.kind is Kind.WORKTREE:
        return []
    uncommitted = set(snapshots.changed_paths(git, "HEAD", files)) - set(workspace.touched)
    return [path for path in snapshots.changed_paths(git, _start(workspace), files) if path in uncommitted]


def without(git: Git, workspace: Workspace, files: str, paths: list[str]) -> str:
    """The tree with these files as they were when the work began."""
    if not paths:
        return files
    with snapshots.private_index(git, files) as private:
        _reset(private, _start(workspace), paths)
        return private("write-tree")


def inner_changes(git: Git) -> list[str]:
    """Submodules with uncommitted work, and nested repositories. No commit of the outer one can hold their files."""
    nested = [path for path in snapshots.untracked(git) if path.endswith("/")]
    for path in git("submodule", "foreach", "--quiet", "--recursive", 'printf "%s\\0" "$displaypath"').split("\0")[:-1]:
        inner = Git(git.folder / path, git.base_env)
        if snapshots.untracked(inner) or inner("status", "--porcelain", "--untracked-files=no"):
            nested.append(path)
    return nested


def check_identity(git: Git) -> None:
    if git.maybe("var", "GIT_COMMITTER_IDENT") is None:
        raise Refused("git does not know who you are. Set user.name and user.email with `git config`, then try again.")


def commit(git: Git, workspace: Workspace, files: str, message: str) -> list[str]:
    """Safe to repeat. If a hook changes what is committed, the commit is taken back and those files are returned."""
    tree, parent = tree_to_commit(git, workspace, files), git("rev-parse", "HEAD")
    if tree != git.tree_of(parent):
        with snapshots.private_index(git, tree) as private:
            private(*hooks(git, workspace), "commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message)
        if altered := snapshots.changed_paths(git, tree, "HEAD"):
            git("update-ref", "-m", "tasuki: a hook changed the files", "HEAD", parent)
            return altered
    # The real index has not seen the commit. In the user's checkout, what they staged elsewhere stays staged.
    if workspace.kind is Kind.WORKTREE:
        git("reset", "--quiet")
    elif paths := snapshots.changed_paths(git, _start(workspace), files):
        _reset(git, "HEAD", paths)
    return []


def hooks(git: Git, workspace: Workspace) -> list[str]:
    """git's options for finding hooks that lie in an ignored folder of the checkout, as husky's do."""
    folder = git.maybe("config", "--path", "core.hooksPath")
    if not folder or (git.folder / folder).exists():
        return []
    return ["-c", f"core.hooksPath={Path(workspace.repo or '', folder)}"]


def _reset(git: Git, source: str, paths: list[str]) -> None:
    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git("--literal-pathspecs", "reset", "--quiet", *listed, source, stdin="\0".join(paths))


def _start(workspace: Workspace) -> str:
    return workspace.committed or workspace.base or "HEAD"
