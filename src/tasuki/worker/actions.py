"""What Tasuki itself does with a step's handoff: commit, open a pull request, or land. All are safe to repeat."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tasuki.domain.errors import Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Action, Kind
from tasuki.domain.text import some
from tasuki.host import environment
from tasuki.host.gh import Gh
from tasuki.host.git import Git
from tasuki.tools import landing
from tasuki.worker.checks import watched
from tasuki.worker.setting import Setting
from tasuki.workspaces import commits, worktrees

if TYPE_CHECKING:
    from tasuki.workspaces.pull_requests import Proposal

_STALE = "The files changed after they were checked, so the checks run again."
_INCLUDE, _LEAVE_OUT = "include", "leave-out"


def before(here: Setting, action: Action) -> Ending | None:
    """Whatever can be settled or refused before an agent is paid to write the message."""
    git, files = hooked_git(here), here.workplace.files()
    if action is Action.LAND and here.board.has_delegated(here.job.task.id):
        landed = here.workplace.record.landed_as or ""
        return Ending(Outcome.COMPLETED, f"Landed as {landed[:10]}.", {"commit": landed})
    if obstacle := _obstacle(here, action, files):
        return obstacle
    if action is Action.LAND:
        landing.target_of(here.workplace)
    if action is Action.PULL_REQUEST:
        return Ending(Outcome.COMPLETED, "The pull request is already open.") if _proposal(here).existing() else None
    if action is Action.COMMIT and _nothing_to_commit(here, git, files):
        return Ending(Outcome.COMPLETED, "Nothing new to commit.")
    commits.check_identity(git)
    return None


def perform(here: Setting, action: Action, verdict: Ending) -> Ending:
    if action is Action.LAND and here.board.has_delegated(here.job.task.id):
        return verdict
    files = here.workplace.save() or ""
    if obstacle := _obstacle(here, action, files):
        return obstacle
    if not verdict.summary.strip():
        raise Refused(f"{here.run.profile} gave no summary, so the {action} would have no message.")
    here.supervisor.check()
    if action is Action.LAND:
        return _land(here, verdict)
    return _publish(here, verdict) if action is Action.PULL_REQUEST else _commit(here, verdict, files)


def report_back(here: Setting) -> Ending:
    from tasuki.exchange import github

    board, task = here.board, here.board.task(here.job.task.part_of or 0)
    made = [handoff for handoff in board.handoffs_of(task.id) if not handoff.task.orders.suite]
    said = [handoff.run.summary for handoff in made if not handoff.task.orders.action][-1:]
    opened = [
        str(handoff.run.metadata.get("url", ""))
        for handoff in made
        if handoff.task.orders.action is Action.PULL_REQUEST
    ]
    text = "\n\n".join(filter(None, ["Done on the Tasuki board.", *said, *opened]))
    github.report(Gh(env=here.workplace.git.base_env), task.orders.issue or "", text, f"{board.uid}-{here.job.task.id}")
    return Ending(Outcome.COMPLETED, f"Reported on {task.orders.issue}")


def _nothing_to_commit(here: Setting, git: Git, files: str) -> bool:
    return commits.tree_to_commit(git, here.workplace.record, _own(here, files)) == git.tree_of("HEAD")


def _land(here: Setting, verdict: Ending) -> Ending:
    """Landing has a worktree and a queue of its own, so it is a subtask that this step waits for."""
    task = here.job.task.id
    made = here.board.land(task, landing.of(here.workplace, message=verdict.summary), awaited=True)
    return replace(verdict, outcome=Outcome.DELEGATED, metadata={"subtasks": [made]})


def _commit(here: Setting, verdict: Ending, files: str) -> Ending:
    workplace, git = here.workplace, hooked_git(here)
    own = _own(here, files)
    with watched(here) as watch:
        altered = commits.commit(git, workplace.record, own, verdict.summary)
    if rewritten := sorted({*watch.created, *watch.changed}.intersection(altered)):
        with workplace.locked():
            workplace.adopt(rewritten)
        return replace(verdict, outcome=Outcome.STALE, error=f"A commit hook changed {some(rewritten)}, to be checked.")
    if altered:
        raise Refused(
            f"A commit hook adds changes that are not part of this work ({some(altered)}), so the commit was taken "
            "back. Commit or stash them yourself, then try again."
        )
    with workplace.locked():
        workplace.update(committed=workplace.keep(own))
    left_out = [name for name in workplace.left_out() if (workplace.path / name).exists()]
    facts = {"commit": git("rev-parse", "HEAD"), "subject": git("log", "-1", "--no-show-signature", "--format=%s")}
    facts |= {"checked": files} | ({"left_out": some(left_out, 10)} if left_out else {})
    return replace(verdict, metadata=verdict.metadata | facts)


def _publish(here: Setting, verdict: Ending) -> Ending:
    proposal = _proposal(here)
    title, _, rest = verdict.summary.strip().partition("\n")
    body = verdict.report if verdict.report.strip() not in ("", verdict.summary.strip()) else rest
    if not proposal.git.commit_at(f"refs/heads/{proposal.branch}"):
        proposal.git("branch", "--no-track", proposal.branch, proposal.commit)
    if issue := here.board.task(here.job.task.owner).orders.issue:
        body = f"{body.strip()}\n\n{proposal.closing(issue)}"
    url = proposal.open(title, body.strip(), commits.hooks(proposal.git, here.workplace.record))
    facts = {"url": url, "branch": proposal.branch, "commits": proposal.commits()[:50]}
    return replace(verdict, metadata=verdict.metadata | facts)


def _obstacle(here: Setting, action: Action, files: str) -> Ending | None:
    record, git = here.workplace.record, here.workplace.git
    if record.kind is Kind.WORKTREE and (inner := commits.inner_changes(git)):
        raise Refused(
            f"{some(inner)} is a submodule or a repository of its own, whose changes this commit cannot hold. "
            f"Commit or remove them in {here.workplace.path}, then try again."
        )
    uncommitted = action is Action.PULL_REQUEST and record.kind is Kind.WORKTREE and files != git.tree_of("HEAD")
    # In their own checkout the user may have gone on to other work since the commit.
    judged = _last_commit(here).get("checked", files) if action is Action.PULL_REQUEST else files
    if uncommitted or any(tree != judged for tree in here.board.evidence(here.job.task.id)):
        return Ending(Outcome.STALE, error=_STALE)
    others = commits.others_changes(git, record, files) if action is Action.COMMIT else []
    if others and not _decision(here, others):
        return Ending(Outcome.BLOCKED, _question(others), choices=(_LEAVE_OUT, _INCLUDE))
    return None


def _own(here: Setting, files: str) -> str:
    git, record = here.workplace.git, here.workplace.record
    others = commits.others_changes(git, record, files)
    return files if not others or _decision(here, others) == _INCLUDE else commits.without(git, record, files, others)


def _question(paths: list[str]) -> str:
    return f"Changed in the checkout, but not by this work: {some(paths, 30)}. Should the commit hold that too?"


def _decision(here: Setting, paths: list[str]) -> str | None:
    answers = here.board.dossier(here.job.task.id).answers
    return next((answer.choice for answer in reversed(answers) if answer.text == _question(paths)), None)


def _last_commit(here: Setting) -> dict[str, str]:
    """What Tasuki committed in the user's own checkout. A worktree's branch speaks for itself."""
    handoffs = here.board.dossier(here.job.task.id).handoffs if here.workplace.record.kind is Kind.DIR else []
    return next((made.run.metadata for made in reversed(handoffs) if made.task.orders.action is Action.COMMIT), {})


def _proposal(here: Setting) -> "Proposal":
    from tasuki.workspaces import pull_requests

    workplace, git = here.workplace, hooked_git(here)
    commit = _last_commit(here).get("commit") or git("rev-parse", "HEAD")
    if not (branch := workplace.record.branch):
        branch = worktrees.branch_name(git, workplace.record.id, git("log", "-1", "--format=%s", commit))
        workplace.update(branch=branch)
    # The user's own branch is what is proposed, not what it is proposed to.
    target = None if here.job.workflow and here.job.workflow.on_checkout else workplace.record.target
    return pull_requests.propose(git, commit, branch, target)


def hooked_git(here: Setting) -> Git:
    """Hooks run the project's tools, so they get what checks get, beside the user's logins."""
    return Git(
        here.workplace.path, here.env | environment.only(here.workplace.git.base_env or {}, environment.PUBLISHING)
    )
