"""What Tasuki itself does with a step's handoff: commit, or push and open a pull request. Both are safe to repeat."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tasuki.domain.errors import Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Action, Kind
from tasuki.domain.text import some
from tasuki.host import environment
from tasuki.host.git import Git
from tasuki.worker.checks import watched
from tasuki.worker.setting import Setting
from tasuki.workspaces import commits, worktrees

if TYPE_CHECKING:
    from tasuki.workspaces.pull_requests import Proposal

_STALE = "The files changed after they were checked, so the checks run again."


def before(here: Setting, action: Action) -> Ending | None:
    """Whatever can be settled or refused before an agent is paid to write the message."""
    git, files = _git(here), here.workplace.files()
    if not _still_as_checked(here, action, files):
        return Ending(Outcome.STALE, error=_STALE)
    if action is Action.PULL_REQUEST:
        return Ending(Outcome.COMPLETED, "The pull request is already open.") if _proposal(here).existing() else None
    if commits.tree_to_commit(git, here.workplace.record, files) == git.tree_of("HEAD"):
        return Ending(Outcome.COMPLETED, "Nothing new to commit.")
    commits.check_identity(git)
    return None


def perform(here: Setting, action: Action, verdict: Ending) -> Ending:
    workplace, git = here.workplace, _git(here)
    files = workplace.save() or ""
    if not _still_as_checked(here, action, files):
        return replace(verdict, outcome=Outcome.STALE, error=_STALE)
    if not verdict.summary.strip():
        raise Refused(f"{here.run.profile} gave no summary, so the {action} would have no message.")
    here.supervisor.check()
    if action is Action.PULL_REQUEST:
        return _publish(here, verdict)
    saved = workplace.record.saved
    with watched(here):
        committed = commits.commit(git, workplace.record, files, verdict.summary)
    if not committed:
        return replace(
            verdict, outcome=Outcome.STALE, error="A commit hook changed the files, so the checks run again."
        )
    workplace.update(committed=saved)
    litter = [name for name in workplace.record.left_out if (workplace.path / name).exists()]
    facts = {"commit": git("rev-parse", "HEAD"), **({"left_out": some(litter, 10)} if litter else {})}
    return replace(verdict, metadata=verdict.metadata | facts)


def _publish(here: Setting, verdict: Ending) -> Ending:
    proposal = _proposal(here)
    title, _, rest = verdict.summary.strip().partition("\n")
    body = verdict.report if verdict.report.strip() not in ("", verdict.summary.strip()) else rest
    if not proposal.git.commit_at(f"refs/heads/{proposal.branch}"):
        proposal.git("branch", "--no-track", proposal.branch, proposal.commit)
    facts = {"url": proposal.open(title, body.strip()), "branch": proposal.branch, "commits": proposal.commits()[:50]}
    return replace(verdict, metadata=verdict.metadata | facts)


def _still_as_checked(here: Setting, action: Action, files: str) -> bool:
    record, git = here.workplace.record, here.workplace.git
    if action is Action.PULL_REQUEST:
        if record.kind is Kind.WORKTREE and files != git.tree_of("HEAD"):
            return False
        if record.kind is Kind.DIR and record.committed:  # the user may have gone on to other work in their checkout
            files = git.tree_of(record.committed)
    return all(tree == files for tree in here.board.evidence(here.job.task.id))


def _proposal(here: Setting) -> "Proposal":
    from tasuki.workspaces import pull_requests

    workplace, git = here.workplace, _git(here)
    commit = git("rev-parse", "HEAD")
    if workplace.record.kind is Kind.DIR:
        handoffs = here.board.dossier(here.job.task.id).handoffs
        made = [handoff.run.metadata["commit"] for handoff in handoffs if handoff.task.orders.action is Action.COMMIT]
        commit = made[-1] if made else commit
    if not (branch := workplace.record.branch):
        branch = worktrees.branch_name(git, workplace.record.id, git("log", "-1", "--format=%s", commit))
        workplace.update(branch=branch)
    return pull_requests.propose(git, commit, branch, workplace.record.target)


def _git(here: Setting) -> Git:
    """Hooks run the project's tools, so they get what checks get, beside the user's logins."""
    return Git(
        here.workplace.path, here.env | environment.only(here.workplace.git.base_env or {}, environment.PUBLISHING)
    )
