"""Tells an agent about its files: the attachments, the workspace and the changes in it."""

from pathlib import Path

from tasuki.agent_tools.briefing.sections import Section
from tasuki.board.read.briefing_data import BriefingData
from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.domain.project import Command
from tasuki.domain.proof import Proof
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.text import clip, fenced
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.workspaces.workspace import Workspace

_WORKSPACE_DESCRIPTIONS = {
    WorkspaceKind.SCRATCH: "a folder of this task's own",
    WorkspaceKind.DIR: "the person's own folder",
    WorkspaceKind.WORKTREE: "a git worktree of its own",
}
_COMMIT_CONVENTIONS = (
    "CONTRIBUTING*",
    ".github/CONTRIBUTING*",
    "*commitlint*",
    ".gitmessage*",
    ".gitlint",
    ".cz*",
)
_PULL_REQUEST_TEMPLATES = (
    "[pP][uU][lL][lL]_*",
    ".github/[pP][uU][lL][lL]_*",
    "docs/[pP][uU][lL][lL]_*",
)
# An agent that writes a message for Tasuki to publish is pointed to the files that match these.
_CONVENTION_PATTERNS = {
    TaskKind.COMMIT: _COMMIT_CONVENTIONS,
    TaskKind.LAND: _COMMIT_CONVENTIONS,
    TaskKind.MESSAGE: _COMMIT_CONVENTIONS,
    TaskKind.PULL_REQUEST: _PULL_REQUEST_TEMPLATES,
}
_GIT_LOG_BYTES = 6000
_ABOUT_WEAKENING = (
    "This work weakens tests or checks. That can be right, if the goal changes what they describe. "
    "Look at each one, and request changes if it only makes the checks pass."
)


def attachments_section(data: BriefingData, inputs_folder: Path | None) -> Section:
    folder = inputs_folder or Path()
    lines = [
        f"- {folder / str(attachment.task) / attachment.name} ({attachment.size:,} bytes)"
        for attachment in data.attachments
    ]
    return Section("Attachments", "\n".join(lines))


def proof_section(proof: Proof) -> Section:
    from tasuki.domain import proof_text

    text = proof_text.markdown(proof)
    if proof.weakened:
        text = f"{_ABOUT_WEAKENING}\n\n{text}"
    return Section("What Tasuki has measured", text)


def workspace_sections(resolved: ResolvedTask, workspace: Workspace, place: str) -> list[Section]:
    lines = [*_describe_folders(resolved, workspace, place), *_describe_commands(resolved)]
    sections = [Section("Workspace", "\n".join(lines))]
    if workspace.in_git and resolved.profile:
        sections += _change_sections(resolved, workspace)
        if resolved.task.rules.publishes:
            sections += _convention_sections(resolved.task.kind, workspace)
    return sections


def _describe_folders(resolved: ResolvedTask, workspace: Workspace, place: str) -> list[str]:
    lines = [f"{place}: {_WORKSPACE_DESCRIPTIONS[workspace.record.kind]}."]
    folder = resolved.project.folder
    if folder != "." and workspace.record.repo:
        lines.append(f"The person gave this task in its folder `{folder}`. Look there first.")
    if workspace.parent_folder:
        parent_id = resolved.task.part_of
        lines.append(f"You can also read the files of #{parent_id}, in {workspace.parent_folder}.")
    if not resolved.edits:
        lines.append("You can read, but not change anything.")
    return lines


def _describe_commands(resolved: ResolvedTask) -> list[str]:
    lines = []
    checks = resolved.task.config.checks
    if checks:
        lines.append("The task is done only when these pass. Tasuki runs them after you:")
        lines.append(fenced("\n".join(checks)))

    project = resolved.project
    commands = [command for command in (*project.test, *project.lint) if not command.missing]
    if commands:
        if resolved.allowed_commands:
            lines.append("The project's tests and linters, which you may run:")
        else:
            lines.append("The project's tests and linters:")
        lines.append(fenced("\n".join(_shell_line(command) for command in commands)))

    if resolved.profile and resolved.profile.allow and resolved.edits:
        lines.append("You may also run:")
        lines.append(fenced("\n".join(resolved.profile.allow)))
    return lines


def _shell_line(command: Command) -> str:
    if command.folder == ".":
        return command.shell
    return f"cd {command.folder} && {command.shell}"


def _change_sections(resolved: ResolvedTask, workspace: Workspace) -> list[Section]:
    """An agent that only reads may have no shell, so it is told what git would show."""
    since = None
    if resolved.task.kind is TaskKind.COMMIT:
        since = workspace.record.committed
    elif not resolved.edits:
        since = workspace.inherited_since

    sections = [Section("Changes so far", _changes(workspace, "--stat=120", since))]
    if resolved.task.rules.publishes or not resolved.edits:
        diff = _changes(workspace, "--patch", since)
        sections.append(Section("Their diff", diff, "read the files for the rest"))
    return sections


def _changes(workspace: Workspace, diff_option: str, since: str | None) -> str:
    text = workspace.diff(diff_option, since=since).decode(errors="replace")
    if not text:
        return ""
    return fenced(text)


def _convention_sections(kind: TaskKind, workspace: Workspace) -> list[Section]:
    """Show how this repository writes its commit messages or pull requests."""
    log = workspace.git.raw(
        "log", "-15", "--no-merges", "--no-show-signature", "--format=--- %h%n%B"
    )
    commits = clip(log.decode(errors="replace"), _GIT_LOG_BYTES)

    lines = []
    for pattern in _CONVENTION_PATTERNS[kind]:
        for path in workspace.path.glob(pattern):
            lines.append(f"- {path.relative_to(workspace.path)}")
    return [
        Section("The latest commits", fenced(commits)),
        Section("Files that state this repository's conventions", "\n".join(lines)),
    ]
