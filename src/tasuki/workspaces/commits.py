"""Making the real commit, with the user's identity, hooks and signing."""

from tasuki.domain.errors import Refused
from tasuki.domain.tasks import Kind, Workspace
from tasuki.domain.text import some
from tasuki.host.git import Git
from tasuki.workspaces import snapshots


def tree_to_commit(git: Git, workspace: Workspace, files: str) -> str:
    """In the user's own checkout, that is HEAD with only what changed since the work began."""
    if workspace.kind is Kind.WORKTREE:
        return files
    if workspace.target and git.branch() != workspace.target:
        raise Refused(f"The work began on the branch {workspace.target}. Switch back to it, then try again.")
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


def check_identity(git: Git) -> None:
    if git.maybe("var", "GIT_COMMITTER_IDENT") is None:
        raise Refused("git does not know who you are. Set user.name and user.email with `git config`, then try again.")


def commit(git: Git, workspace: Workspace, files: str, message: str) -> bool:
    """Safe to repeat. Return False, with no commit left behind, if a hook changed what was to be committed."""
    tree, parent = tree_to_commit(git, workspace, files), git("rev-parse", "HEAD")
    if tree != git.tree_of(parent):
        with snapshots.private_index(git, tree) as private:
            private("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message)
        if git.tree_of("HEAD") != tree:
            git("update-ref", "-m", "tasuki: a hook changed the files", "HEAD", parent)
            return False
    # The real index has not seen the commit. In the user's checkout, what they staged elsewhere stays staged.
    if workspace.kind is Kind.WORKTREE:
        git("reset", "--quiet")
    elif paths := snapshots.changed_paths(git, _start(workspace), files):
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git("--literal-pathspecs", "reset", "--quiet", *listed, stdin="\0".join(paths))
    return True


def _start(workspace: Workspace) -> str:
    return workspace.committed or workspace.base or "HEAD"
