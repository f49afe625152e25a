"""Runs the user's git."""

import os
import stat
from dataclasses import field, replace
from pathlib import Path

from tasuki.domain.errors import ProgramFailed, ProgramKilled
from tasuki.domain.immutable import immutable
from tasuki.host.environment import Env
from tasuki.sandbox.commands import UNCONFINED, Purpose, Sandbox

# Set when Tasuki is called from a git hook; they would point every command at the hook's repository.
_INHERITED = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
_SETTINGS = (
    # Housekeeping that git leaves running in the background would be killed with the run.
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    # An object that a power cut has left empty would count as stored, and never be written again.
    "core.fsync=loose-object,reference",
    "core.fsyncMethod=batch",
    "core.quotePath=off",
)
_OPTIONS = [word for setting in _SETTINGS for word in ("-c", setting)]
_own_files: dict[tuple[Path, tuple[int, int], str], Path] = {}


@immutable
class Git:
    folder: Path
    base_env: Env | None = None
    extra: dict[str, str] = field(default_factory=dict)
    timeout: float | None = None  # seconds
    inherited: tuple[int, ...] = ()  # git inherits these descriptors, and with them their locks.
    sandbox: Sandbox = UNCONFINED

    def __call__(self, *args: str, stdin: str = "") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def raw(self, *args: str, stdin: str = "") -> bytes:
        status, output, errors = self.attempt(*args, stdin=stdin)
        if status:
            said = (output + errors).decode(errors="replace").strip()
            name = _subcommand(args)
            raise ProgramFailed(
                f"`git {name}` failed with exit status {status}" + (f":\n{said}" if said else ".")
            )
        return output

    def maybe(self, *args: str) -> str | None:
        """The output, or None where git says no."""
        status, output, _ = self.attempt(*args)
        return None if status else os.fsdecode(output).removesuffix("\n")

    def paths(self, *args: str) -> list[str]:
        """For a command that is given -z."""
        return self(*args).split("\0")[:-1]

    def attempt(self, *args: str, stdin: str = "") -> tuple[int, bytes, bytes]:
        env = {
            name: value
            for name, value in (self.base_env or os.environ).items()
            if name not in _INHERITED
        }
        done = self.sandbox.capture(
            Purpose.GIT,
            ["git", *_OPTIONS, *args],
            self.folder,
            env | _QUIET | self.extra,
            stdin=os.fsencode(stdin),
            timeout=self.timeout,
            keep=self.inherited,
        )
        if done.returncode < 0:
            raise ProgramKilled(
                f"`git {_subcommand(args)}` was killed by signal {-done.returncode}."
            )
        return done.returncode, done.stdout, done.stderr

    def setting(self, **variables: str) -> "Git":
        return replace(self, extra=self.extra | variables)

    def commit_at(self, name: str) -> str | None:
        return self.maybe("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def tree_of(self, commit: str) -> str:
        return self("rev-parse", f"{commit}^{{tree}}")

    def branch(self) -> str | None:
        name = self.maybe("symbolic-ref", "--quiet", "HEAD")
        return name and name.removeprefix("refs/heads/")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.maybe("merge-base", "--is-ancestor", ancestor, commit) is not None

    def own_file(self, name: str) -> Path:
        """Return where git keeps one of its own files. It is asked once for as long as `.git` stays the same."""
        try:
            link = (self.folder / ".git").stat()
        except OSError:
            return self.folder / self("rev-parse", "--git-path", name)
        identity = (link.st_ino, link.st_mtime_ns if stat.S_ISREG(link.st_mode) else 0)
        key = (self.folder, identity, name)
        found = _own_files.get(key)
        if not found:
            real = replace(self, extra={})  # A private index is not git's own.
            found = _own_files[key] = self.folder / real("rev-parse", "--git-path", name)
        return found


def _subcommand(args: tuple[str, ...]) -> str:
    return next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
