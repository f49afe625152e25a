"""A task's workspace on disk, kept in step with its record on the board."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.tasks import Kind, Workspace
from tasuki.host import locks
from tasuki.host.environment import Env
from tasuki.host.git import Git
from tasuki.tools import travel
from tasuki.workspaces import snapshots, worktrees


class Workplace:
    def __init__(self, board: Board, task_id: int, env: Env | None = None, run: int | None = None) -> None:
        """With the `run` that works here, so that nothing is recorded once that has ended."""
        self.board, self._run = board, run
        self.task = board.task(task_id)
        self.record = board.workspace(self.task.workspace)
        self.path = Path(self.record.path)
        self.git = Git(self.path, env)
        self.repo = Git(travel.repo_of(board, self.record), env)
        self._locked = False

    @property
    def in_git(self) -> bool:
        """Its files are there, and git follows them."""
        made = self.record.repo and self.record.made and self.board.is_here(self.record.host)
        return bool(made and (self.path / ".git").exists())

    def gather(self, *others: Workspace) -> None:
        """Its own saved files and those of others, wherever they were made."""
        travel.gather(self.board, self.repo, [*([] if self.in_git else [self.record]), *others])

    @property
    def beside(self) -> Path | None:
        """A scratch folder cannot start from its parent's files, so those are there to be read."""
        source = self.record.source if self.record.kind is Kind.SCRATCH else None
        return Path(self.board.workspace(source).path) if source else None

    @property
    def inherited_since(self) -> str | None:
        """Where the work began that this worktree took over from other tasks: what a reviewer is to look at."""
        if self.record.kind is not Kind.WORKTREE or self.task.step:
            return None
        return (self.record.source and self.board.workspace(self.record.source).base) or self.record.head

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
        if new.base and new.saved and (new.base, new.saved) != (self.record.base, self.record.saved):
            changes["added"], changes["removed"] = snapshots.lines_changed(self.repo, new.base, new.saved)
        if "saved" in changes:
            changes["tree"] = new.saved and self.repo.tree_of(new.saved)
            changes["pushed"] = travel.send(self.board, self.repo, new)
        self.board.update_workspace(self.record.id, self._run, **changes)
        self.record = replace(self.record, **changes)

    def open(self) -> None:
        """See that it is there."""
        if not self.record.repo:
            self.path.mkdir(parents=self.record.kind is Kind.SCRATCH, exist_ok=True)
            return
        with self.locked():
            if self.record.kind is Kind.WORKTREE and not self.in_git:
                self._build()
            elif not self.record.made:  # the user's own checkout: what is there now is theirs
                saved = self.pin(snapshots.record(self.git, self.files(), "HEAD"))
                self.update(made=True, saved=saved, base=self.record.base or saved)
            elif self.record.kind is Kind.DIR:  # and so is what changed between runs
                self.save()

    def left_out(self) -> list[str]:
        """Copied files, and litter that nobody but a check has written since."""
        litter = self.record.litter
        under_check = litter and self.board.tree_under_check(self.record.id)
        return [*self.record.copied, *(name for name in litter if under_check or self._written(name) == litter[name])]

    def files(self) -> str:
        return snapshots.files(self.git, self.left_out())

    def save(self, *, as_work: bool = False) -> str | None:
        """Keep the files as a commit under refs/tasuki/, and return their tree.

        In the user's own checkout, what changed since the last save is the task's only `as_work`.
        """
        if not self.record.repo:
            return None
        with self.locked():
            if not self.in_git:
                return None
            self.sort_out()
            tree, head, saved = self.files(), self.git("rev-parse", "HEAD"), self.record.saved or "HEAD"
            if as_work:
                self.adopt(snapshots.changed_paths(self.git, saved, tree))
            if tree != self.git.tree_of(saved) or head != self.record.head:
                self.update(saved=self.pin(snapshots.record(self.git, tree, saved, head)), head=head)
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
        self.update(saved=self.pin(snapshots.record(self.git, self.git.tree_of(saved), saved, aside)))
        return aside

    def adopt(self, paths: list[str]) -> None:
        """Count these files as the task's work."""
        wanted = set(paths)
        if not wanted.isdisjoint(self.record.litter):
            self.update(litter={name: time for name, time in self.record.litter.items() if name not in wanted})
        if self.record.kind is Kind.DIR and not wanted.issubset(self.record.touched):
            self.update(touched=tuple(sorted(wanted.union(self.record.touched))))

    def begin_check(self, run: int) -> str:
        """Return the tree that it runs on. Beside another check, that is the other's, which has none of its litter."""
        with self.locked():
            if not (tree := self.board.tree_under_check(self.record.id)):
                self.adopt(sorted(self.record.litter.keys() - self.left_out()))
                tree = self.files()
            self.board.note_tree(run, tree)
            return tree

    def sort_out(self) -> tuple[list[str], list[str]]:
        """While a check runs, files that appear are its litter. Return those, and the files that it changed."""
        with self.locked():
            if not (tree := self.board.tree_under_check(self.record.id)):
                return [], []
            created, changed = snapshots.since(self.git, tree, self.left_out())
            if (
                litter := {name: self._written(name) for name in [*self.record.litter, *created]}
            ) != self.record.litter:
                self.update(litter=litter)
            return created, changed

    def _written(self, name: str) -> int:
        try:
            return (self.path / name).lstat().st_mtime_ns
        except OSError:
            return 0

    def changes(self, *options: str, since: str | None = None) -> bytes:
        ends = self.span(since)
        return snapshots.diff(self.git if self.in_git else self.repo, *ends, *options) if ends else b""

    def summary(self) -> str:
        """The changed files; or only the count of lines, if the files are out of this host's reach."""
        try:
            return self.changes("--stat=100").decode(errors="replace").rstrip()
        except (ProgramFailed, Refused):
            return f" {self.record.added:,} lines added, {self.record.removed:,} removed"

    def span(self, since: str | None = None) -> tuple[str, str] | None:
        """From the start of the work to the files as they are now, or as last saved if they are gone."""
        if not self.record.repo:
            raise Refused(f"#{self.task.id} does not work in a repository. Its files are in {self.path}.")
        if old := since or self.record.base:
            self.gather()
        return (old, self.files() if self.in_git else self.record.saved or old) if old else None

    def write(self, name: str, text: str) -> None:
        path = worktrees.inside(self.path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if Path(name).parts[0] == snapshots.NOTES:
            if self.record.kind is Kind.DIR and self.in_git and self.git("ls-files", name):
                return  # the user's own file of that name; the report is on the board
            ignore = worktrees.inside(self.path, f"{snapshots.NOTES}/.gitignore")
            if not ignore.exists():
                ignore.write_text("*\n")
        path.write_text(text.rstrip() + "\n", "utf-8")

    def drop_stale_locks(self) -> None:
        """After a kill, and only when no other run could be the one that holds them."""
        if self.record.kind is Kind.WORKTREE and self.in_git and len(self.board.runs_in(self.record.id)) == 1:
            for name in ("index", "HEAD", f"refs/heads/{self.record.branch}"):
                worktrees.drop_lock(self.git, name)

    def _build(self) -> None:
        if self.record.made and self.path.exists() and any(self.path.iterdir()):
            raise Refused(
                f"{self.path} has lost its .git file. Move the folder away and retry: it is rebuilt from its last save."
            )
        source = self.board.workspace(self.record.source) if self.record.source else None
        self.gather(*filter(None, [source]))
        if self.board.shared and self.record.branch:
            self._catch_up(self.record.branch)
        if not self.record.branch:
            tip = (
                source.head
                if source
                else self.record.target and self.repo.commit_at(f"refs/heads/{self.record.target}")
            )
            head = tip or self.record.head or "HEAD"
            base = self.pin((source and source.saved) or head)
            branch = worktrees.branch_name(self.repo, self.record.id, self.board.task(self.record.id).title)
            self.update(branch=branch, start=(source and source.start) or head, head=head, base=base, saved=base)
        self.update(made=False)
        assert self.record.branch and self.record.head and self.record.saved
        # git cannot add two worktrees to a repository at once: each reads the other's half-written record.
        with locks.holding(self.board.folder.lock("worktrees")):
            worktrees.build(self.repo, self.git, self.record.branch, self.record.head, self.record.saved)
        copied = worktrees.copy_in(self.repo.folder, self.path, self.board.job(self.task.id).origin.copy)
        self.update(made=True, set_up=None, copied=tuple(dict.fromkeys([*self.record.copied, *copied])))
        if (self.path / ".gitmodules").exists():  # for those who only read; the set-up reports a failure
            self.git.maybe("submodule", "update", "--init", "--recursive")
        for step, _ in self.board.timeline(self.record.id):
            for handoff in self.board.handoffs_of(step.id)[:1] if step.orders.writes else []:
                if Path(step.orders.writes or "").parts[0] == snapshots.NOTES and handoff.report:
                    self.write(step.orders.writes or "", handoff.report)

    def _catch_up(self, branch: str) -> None:
        """The work has been on another host. Whatever this one still has of it is put by, and never used."""
        if (self.path / ".git").exists():
            with suppress(ProgramFailed):
                left = snapshots.record(self.git, self.files(), "HEAD")
                self.repo("update-ref", f"refs/tasuki/left/{self.board.uid}/{self.record.id}/{left[:10]}", left)
        if tip := self.repo.commit_at(f"refs/heads/{branch}"):
            self.repo("update-ref", f"refs/tasuki/left/{self.board.uid}/{self.record.id}/{tip[:10]}", tip)
            self.repo("update-ref", f"refs/heads/{branch}", self.record.head or tip)
        self.pin(self.record.saved or "HEAD")

    def pin(self, commit: str) -> str:
        ref = f"refs/tasuki/{self.board.uid}/{self.record.id}"
        git = self.git if self.in_git else self.repo
        worktrees.drop_lock(git, ref)
        git("update-ref", ref, commit)
        return commit
