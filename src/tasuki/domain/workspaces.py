"""What the board records about a workspace."""

from enum import StrEnum

from tasuki.domain.immutable import immutable, stored_as


class WorkspaceKind(StrEnum):
    SCRATCH = "scratch"
    DIR = "dir"
    WORKTREE = "worktree"


@immutable
class WorkspaceRecord:
    """A folder to work in. With a `repo`, its files are saved in git after every run."""

    kind: WorkspaceKind = WorkspaceKind.SCRATCH
    id: int = 0  # of the task that owns it
    path: str = ""
    repo: str | None = None
    target: str | None = None  # the branch that the user was on
    branch: str | None = None
    start: str | None = None  # the real commit that it was made from
    head: str | None = None  # the last real commit
    base: str | None = None  # the files that the work started from
    saved: str | None = None  # the files after the last run
    committed: str | None = None  # the files at Tasuki's last commit
    landed: str | None = None  # the saved files that have been landed
    landed_as: str | None = None  # the commit that put them on the branch
    source: int | None = None  # a subtask's: its parent's, whose saved files a worktree starts from
    made: bool = False  # of a scratch folder: a run has left files in it
    set_up: str | None = None  # a digest of the manifests that the set-up ran on
    copied: tuple[str, ...] = ()  # from the checkout; never saved
    # Format 1 listed the checks' files here. See workspaces/unsaved_files.py.
    artifacts: dict[str, int] = stored_as("litter", default_factory=dict)
    touched: tuple[
        str, ...
    ] = ()  # in the user's own checkout: the files that are this work's to commit
    conflicts: tuple[str, ...] = ()
    added: int = 0  # lines, from the base to the saved files
    removed: int = 0
    home: str = ""  # on a shared board: the host whose paths these are
    host: str | None = None  # where its folder now is
    remote: str | None = None  # through which its saved files travel
    pushed: str | None = None  # the saved files that the remote has
    tree: str | None = None  # The git tree of `saved`. It is None for a save from format 1.
    included: tuple[str, ...] = ()  # These files are saved and committed although git ignores them.
    compacted: str | None = (
        None  # If this is `saved`, clean-up has already dropped the earlier saves.
    )

    @property
    def anchor(self) -> str:
        """The host that it can never leave, if there is one."""
        return (
            self.home if self.kind is WorkspaceKind.DIR or (self.repo and not self.remote) else ""
        )

    @property
    def stranded(self) -> bool:
        """It has files that only its host has."""
        return self.saved != self.pushed if self.repo else self.made
