"""Finds the commit message of a landing for which the person gave none.

The task's own commits have it, if they hold all of the work. Otherwise the committer writes it.
Where there is no committer, Tasuki makes do with what the task and its agents have said.
"""

from tasuki.board.read.checkpoints import has_abandoned_commits
from tasuki.board.read.handoffs import handoffs_of
from tasuki.board.read.records import get_timeline
from tasuki.board.read.resolved_task import resolve_task
from tasuki.config import catalog
from tasuki.domain.profiles import COMMAND, COMMITTER, Profile
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Landing
from tasuki.workspaces.workspace import Workspace


def is_committed(work: Workspace, landing: Landing) -> bool:
    """Say whether the task's own commits hold exactly the files that are to land."""
    head = work.record.head
    if not head or work.repo.tree_of(head) != work.repo.tree_of(landing.files):
        return False
    return bool(_messages_of_own_commits(work, landing.branch))


def committer_for(work: Workspace) -> Profile | None:
    """Return the profile of the workflow's commit step, or else the profile `committer`.

    That runs on the agent that did the work. No model is paid for the work of a shell command.
    """
    board = work.board
    members = [member for member, _ in get_timeline(board, work.task.owner)]
    for member in members:
        if member.kind is TaskKind.COMMIT and member.profile:
            return resolve_task(board, member.id).profile

    agents = [member for member in members if member.by_agent]
    runner = model = None
    if agents:
        runner = agents[0].runner
        model = agents[0].model_on(runner, resolve_task(board, agents[0].id).profile)
    project = resolve_task(board, work.task.id).project
    profiles = catalog.for_run(board.folder.home, project, runner, model)
    committer = profiles.profile(COMMITTER)
    if agents or committer.runner == COMMAND:
        return committer
    return None


def without_committer(work: Workspace, landing: Landing) -> str:
    """Use the messages of the task's own commits, or else its title and its agents' summaries."""
    messages = _messages_of_own_commits(work, landing.branch)
    if messages:
        return messages

    board = work.board
    paragraphs = [work.task.title]
    for handoff in handoffs_of(board, work.task.id):
        if handoff.task.by_agent and resolve_task(board, handoff.task.id).edits:
            paragraphs.append(handoff.run.summary)
    return "\n\n".join(dict.fromkeys(paragraphs))


def _messages_of_own_commits(work: Workspace, branch: str) -> str:
    record = work.record
    if has_abandoned_commits(work.board, record.id):
        return ""  # Their messages describe work that will not land.
    revisions = [record.head or ""]
    for excluded in (f"refs/heads/{branch}", record.start, record.landed):
        if excluded:
            revisions.append(f"^{excluded}")
    options = ["--reverse", "--no-merges", "--no-show-signature", "--format=%B"]
    return work.repo("log", *options, *revisions, "--").strip()
