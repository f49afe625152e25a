"""A task's workspace on disk, kept in step with its record on the board."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.workspaces import live_runs_in, tree_under_check
from tasuki.board.runs.progress import set_checked_tree
from tasuki.board.workspaces import update_workspace
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import durability, snapshots, task_branches, tool_caches, worktrees
from tasuki.git.command import Git
from tasuki.git.indexes import private_index
from tasuki.host import locks
from tasuki.host.environment import Env
from tasuki.sandbox.commands import Sandbox
from tasuki.workspaces import replace_files, sync, user_files
from tasuki.workspaces.unsaved_files import Source, UnsavedFiles


class Workspace:
    def __init__(
        self, board: Board, task_id: int, env: Env | None = None, run: int | None = None
    ) -> None:
        """With the `run` that works here, so that nothing is recorded once that has ended."""
        self.board, self._run = board, run
        self.task = board.task(task_id)
        self.record = board.workspace(self.task.workspace)
        self.path = Path(self.record.path)
        self.sandbox = Sandbox()
        self.git = Git(self.path, env, sandbox=self.sandbox)
        self.repo = Git(sync.repo_of(board, self.record), env)
        self._locked = False

    @property
    def in_git(self) -> bool:
        """Its files are there, and git follows them."""
        made = self.record.repo and self.record.made and self.board.is_here(self.record.host)
        return bool(made and (self.path / ".git").exists())

    def gather(self, *others: WorkspaceRecord) -> None:
        """Its own saved files and those of others, wherever they were made."""
        sync.gather(self.board, self.repo, [*([] if self.in_git else [self.record]), *others])

    @property
    def beside(self) -> Path | None:
        """A scratch folder cannot start from its parent's files, so those are there to be read."""
        source = self.record.source if self.record.kind is WorkspaceKind.SCRATCH else None
        return Path(self.board.workspace(source).path) if source else None

    @property
    def inherited_since(self) -> str | None:
        """Where the work began that this worktree took over from other tasks: what a reviewer is to look at."""
        if self.record.kind is not WorkspaceKind.WORKTREE or self.task.step:
            return None
        return (
            self.record.source and self.board.workspace(self.record.source).base
        ) or self.record.head

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Steps share a workspace, so only one of their workers changes it, or its record, at a time."""
        if self._locked:
            yield
            return
        with locks.holding(self.board.folder.lock(f"workspace-{self.record.id}")):
            self.record, self._locked = self.board.workspace(self.record.id), True
            try:
                yield
            finally:
                self._locked = False

    def update(self, **changes: Any) -> None:
        new = replace(self.record, **changes)
        if (
            new.base
            and new.saved
            and (new.base, new.saved) != (self.record.base, self.record.saved)
        ):
            changes["added"], changes["removed"] = snapshots.lines_changed(
                self.repo, new.base, new.saved
            )
        if "saved" in changes:
            changes["tree"] = new.saved and self.repo.tree_of(new.saved)
            changes["pushed"] = sync.send(self.board, self.repo, new)
        update_workspace(self.board, self.record.id, self._run, **changes)
        self.record = replace(self.record, **changes)

    def open(self) -> None:
        """See that it is there, whole, and on its own branch."""
        if not self.record.repo:
            self.path.mkdir(parents=self.record.kind is WorkspaceKind.SCRATCH, exist_ok=True)
            return
        with self.locked():
            if self.record.kind is WorkspaceKind.WORKTREE and self.in_git:
                replace_files.recover(self)
                self.return_to_branch()
            elif self.record.kind is WorkspaceKind.WORKTREE:
                from tasuki.workspaces.create import build

                build(self)
            elif (
                self.record.made
            ):  # In the user's own checkout, what changed between runs is theirs.
                self.save()
            else:  # So is all that is there at the start.
                replace_files.recover(self)
                tree = self.files()
                self.record_unsaved(tree, Source.USER)
                saved = self.pin(snapshots.record(self.git, tree, "HEAD"))
                self.update(made=True, saved=saved, base=self.record.base or saved)

    def return_to_branch(self) -> None:
        """Refuse if the worktree has been switched to another branch's files."""
        record = self.record
        if (
            record.kind is not WorkspaceKind.WORKTREE
            or not self.in_git
            or self.git.branch() == record.branch
        ):
            return
        with self.locked():
            task_branches.return_to(self.git, record.branch or "", record.head or "")
            self.save()

    def include(self, names: Collection[str]) -> None:
        """Save these files from now on, although git ignores them."""
        if names:
            self.update(included=tuple(sorted({*self.record.included, *names})))

    def unsaved(self) -> UnsavedFiles:
        """Read the record of the files that are not in git."""
        return UnsavedFiles(
            self.path, self.board.folder.notes_on(self.record.id), self.record.artifacts
        )

    def record_unsaved(self, tree: str, writer: Source) -> None:
        """Look at all the files that `tree` lacks. Those that are new or changed come from `writer`."""
        with private_index(self.git, tree) as private:
            names = {*snapshots.untracked(private), *snapshots.ignored(private)}
        self.unsaved().record(names.difference(self.record.copied), writer)

    def left_out(self) -> list[str]:
        """List the copied files, and those that nobody but a check has written."""
        unsaved = self.unsaved()
        from_checks = unsaved.recorded_as(Source.CHECK)
        if from_checks and not tree_under_check(self.board, self.record.id):
            from_checks = [name for name in from_checks if unsaved.source_of(name)]
        return [*self.record.copied, *from_checks]

    def files(self, *, as_work: bool = False) -> str:
        """Return the tree of the task's files as they are now.

        The user's own checkout has untracked files that are no business of the task, and those never enter git.
        With `as_work`, the ones that were written since the last save are the task's.
        """
        record, left_out = self.record, set(self.left_out())
        if record.kind is WorkspaceKind.WORKTREE:
            return snapshots.files(self.git, lambda name: name not in left_out, record.included)
        unsaved = self.unsaved()
        own = {*record.touched, *snapshots.added_paths(self.git, "HEAD", record.saved or "HEAD")}

        def is_wanted(name: str) -> bool:
            return name not in left_out and (
                name in own or (as_work and not unsaved.source_of(name))
            )

        users = (
            set(unsaved.recorded_as(Source.USER, Source.USER_LATER)) - own
        )  # `git add -A` may have staged them.
        return snapshots.files(self.git, is_wanted, record.included, never=users)

    def save(self, *, as_work: bool = False) -> str | None:
        """Keep the files as a commit under refs/tasuki/, and return their tree.

        In the user's own checkout, what changed since the last save is the task's only `as_work`.
        """
        if not self.record.repo:
            return None
        with self.locked():
            if not self.in_git:
                return None
            replace_files.recover(self)
            self.sort_out()
            if as_work and self.record.kind is WorkspaceKind.WORKTREE:
                worktrees.show_hidden_edits(self.git)
            elif as_work:
                user_files.keep_overwritten(self)
            tree, head, saved = (
                self.files(as_work=as_work),
                self._head(),
                self.record.saved or "HEAD",
            )
            if as_work:
                self.adopt(snapshots.changed_paths(self.git, saved, tree))
            if tree != self.git.tree_of(saved) or head != self.record.head:
                self.update(
                    saved=self.pin(snapshots.record(self.git, tree, saved, head)), head=head
                )
            if self.record.kind is WorkspaceKind.DIR:
                self.record_unsaved(tree, Source.WORK if as_work else Source.USER_LATER)
            return tree

    def send(self) -> None:
        """After a push that failed."""
        with self.locked():
            self.update(saved=self.record.saved)

    def keep(self, tree: str) -> str:
        """Return a commit of the tree that git will not collect, and that leaves the saved files as they are."""
        saved = self.record.saved or "HEAD"
        if tree == self.git.tree_of(saved):
            return saved
        aside = snapshots.record(self.git, tree, saved)
        self.update(
            saved=self.pin(snapshots.record(self.git, self.git.tree_of(saved), saved, aside))
        )
        return aside

    def adopt(self, paths: Collection[str]) -> None:
        """Count these files as the task's work."""
        wanted = set(paths)
        self.unsaved().forget(wanted)
        if self.record.kind is WorkspaceKind.DIR and not wanted.issubset(self.record.touched):
            self.update(touched=tuple(sorted(wanted.union(self.record.touched))))

    def begin_check(self, run: int) -> str:
        """Return the tree that it runs on. Beside another check, that is the other's, without what that has made."""
        with self.locked():
            tree = tree_under_check(self.board, self.record.id)
            if not tree:
                tree = self.files()
                self.record_unsaved(
                    tree,
                    Source.WORK
                    if self.record.kind is WorkspaceKind.WORKTREE
                    else Source.USER_LATER,
                )
            set_checked_tree(self.board, run, tree)
            return tree

    def sort_out(self) -> tuple[list[str], list[str]]:
        """Files that appear while a check runs are the check's. Return those, and the saved files that it changed."""
        with self.locked():
            tree = tree_under_check(self.board, self.record.id)
            if not tree:
                return [], []
            known = {*self.unsaved().recorded_as(*Source), *self.record.copied}
            with private_index(self.git, tree) as private:
                created = [name for name in snapshots.untracked(private) if name not in known]
                changed = snapshots.modified(private)
            self.record_unsaved(tree, Source.CHECK)
            return created, changed

    def unsaved_work(self, *, also_left_out: bool = False) -> list[str]:
        """List the files that the task wrote and git ignores, without those that a person chose to leave out."""
        unsaved = self.unsaved()
        if self.record.kind is WorkspaceKind.DIR:
            return sorted(
                name for name in unsaved.recorded_as(Source.WORK) if (self.path / name).exists()
            )
        wanted = [None, Source.WORK, Source.LEFT_OUT] if also_left_out else [None, Source.WORK]
        names = set(snapshots.ignored(self.git)).difference(
            self.record.copied, self.record.included
        )
        return sorted(name for name in names if unsaved.source_of(name) in wanted)

    def changes(self, *options: str, since: str | None = None) -> bytes:
        ends = self.span(since)
        return (
            snapshots.diff(self.git if self.in_git else self.repo, *ends, *options) if ends else b""
        )

    def summary(self) -> str:
        """The changed files; or only the count of lines, if the files are out of this host's reach."""
        try:
            return self.changes("--stat=100").decode(errors="replace").rstrip()
        except (ProgramFailed, Refused):
            return f" {self.record.added:,} lines added, {self.record.removed:,} removed"

    def span(self, since: str | None = None) -> tuple[str, str] | None:
        """From the start of the work to the files as they are now, or as last saved after a clean-up."""
        record = self.record
        if not record.repo:
            raise Refused(
                f"#{self.task.id} does not work in a repository. Its files are in {self.path}."
            )
        old = since or record.base
        if not old:
            return None
        self.gather()
        if not self.in_git or (
            record.kind is WorkspaceKind.DIR and record.saved == record.compacted
        ):
            return old, record.saved or old
        is_edited = any(
            resolve_task(self.board, run.task).edits and not run.tree
            for run in live_runs_in(self.board, record.id)
        )
        return old, self.files(as_work=is_edited)

    def write(self, name: str, text: str) -> None:
        path = worktrees.inside(self.path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if Path(name).parts[0] == tool_caches.NOTES:
            if self.record.kind is WorkspaceKind.DIR and self.in_git and self.git("ls-files", name):
                return  # the user's own file of that name; the report is on the board
            ignore = worktrees.inside(self.path, f"{tool_caches.NOTES}/.gitignore")
            if not ignore.exists():
                ignore.write_text("*\n")
        path.write_text(text.rstrip() + "\n", "utf-8")

    def drop_stale_locks(self) -> None:
        """After a kill, and only when no other run could be the one that holds them."""
        if (
            self.record.kind is WorkspaceKind.WORKTREE
            and self.in_git
            and len(live_runs_in(self.board, self.record.id)) == 1
        ):
            for name in ("index", "HEAD", "ORIG_HEAD", f"refs/heads/{self.record.branch}"):
                worktrees.drop_lock(self.git, name)

    @property
    def ref(self) -> str:
        return f"refs/tasuki/{self.board.uid}/{self.record.id}"

    def pin(self, commit: str) -> str:
        """Keep a commit from git's garbage collection and from a power cut. The board may then name it."""
        git = self.git if self.in_git else self.repo
        durability.sync_objects(git, commit, *filter(None, [self.record.saved or self.record.head]))
        worktrees.drop_lock(git, self.ref)
        git("update-ref", self.ref, commit)
        durability.sync_ref(git, self.ref)
        return commit

    def _head(self) -> str:
        """Return the last real commit. Another branch that a worktree was switched to is no part of its history."""
        if self.record.kind is WorkspaceKind.WORKTREE:
            return self.git.commit_at(f"refs/heads/{self.record.branch}") or self.record.head or ""
        return self.git("rev-parse", "HEAD")
