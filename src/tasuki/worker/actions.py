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
from tasuki.tools import landing, leaks
from tasuki.tools.unsaved import Source
from tasuki.worker import commit_questions
from tasuki.worker.checks import watched
from tasuki.worker.setting import Setting
from tasuki.workspaces import commits, snapshots, task_branches

if TYPE_CHECKING:
    from tasuki.workspaces.pull_requests import Proposal

_STALE = "The files changed after they were checked, so the checks run again."


def before(here: Setting, action: Action) -> Ending | None:
    """Whatever can be settled or refused before an agent is paid to write the message."""
    if action is Action.LAND and here.board.has_delegated(here.job.task.id):
        landed = here.workplace.record.landed_as or ""
        return Ending(Outcome.COMPLETED, f"Landed as {landed[:10]}.", {"commit": landed})
    if obstacle := _obstacle(here, action):
        return obstacle
    git = hooked_git(here)
    if action is Action.LAND:
        landing.target_of(here.workplace)
    if action is Action.PULL_REQUEST:
        return Ending(Outcome.COMPLETED, "The pull request is already open.") if _proposal(here).existing() else None
    if action is Action.COMMIT and _tree_to_commit(here, here.workplace.files()) == git.tree_of("HEAD"):
        return Ending(Outcome.COMPLETED, "Nothing new to commit.")
    commits.check_identity(git)
    return None


def perform(here: Setting, action: Action, verdict: Ending) -> Ending:
    if action is Action.LAND and here.board.has_delegated(here.job.task.id):
        return verdict
    files = here.workplace.save() or ""
    if obstacle := _obstacle(here, action):
        return obstacle
    if files != here.workplace.files():
        return Ending(Outcome.STALE, error=_STALE)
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


def _tree_to_commit(here: Setting, files: str) -> str:
    return commits.tree_to_commit(here.workplace.git, here.workplace.record, _own(here, files))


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
    left_out = [*workplace.unsaved_work(also_left_out=True), *snapshots.untracked(git)]
    if workplace.record.kind is Kind.DIR:  # The user knows their own files.
        users = set(workplace.unsaved().recorded_as(Source.USER, Source.USER_LATER))
        left_out = [name for name in left_out if name not in users and name not in workplace.record.touched]
    facts = {"commit": git("rev-parse", "HEAD"), "subject": git("log", "-1", "--no-show-signature", "--format=%s")}
    facts |= {"checked": files} | ({"left_out": some(left_out, 10)} if left_out else {})
    return replace(verdict, metadata=verdict.metadata | facts)


def _publish(here: Setting, verdict: Ending) -> Ending:
    proposal = _proposal(here)
    title, _, rest = verdict.summary.strip().partition("\n")
    body = verdict.report if verdict.report.strip() not in ("", verdict.summary.strip()) else rest
    if issue := here.board.task(here.job.task.owner).orders.issue:
        body = f"{body.strip()}\n\n{proposal.closing(issue)}"
    with watched(here):  # A pre-push hook may build the project.
        url = proposal.open(title, body.strip(), commits.hooks(proposal.git, here.workplace.record))
    facts = {"url": url, "branch": proposal.branch, "commits": proposal.commits()[:50]}
    return replace(verdict, metadata=verdict.metadata | facts)


def _obstacle(here: Setting, action: Action) -> Ending | None:
    """Return the question or the new round of checks that has to come first."""
    workplace = here.workplace
    record, git = workplace.record, workplace.git
    workplace.return_to_branch()
    if record.kind is Kind.WORKTREE and (inner := commits.inner_changes(git)):
        raise Refused(
            f"{some(inner)} is a submodule or a repository of its own, whose changes this commit cannot hold. "
            f"Commit or remove them in {workplace.path}, then try again."
        )
    if action is Action.COMMIT or (action is Action.PULL_REQUEST and record.kind is Kind.WORKTREE):
        question = commit_questions.about_ignored_files(here, workplace)
        if not question and action is Action.COMMIT:
            question = commit_questions.about_inherited_files(here, record.id)
        if not question and action is Action.COMMIT:
            question = commit_questions.about_users_changes(here)
        if question:
            return question
    files = workplace.files()
    uncommitted = action is Action.PULL_REQUEST and record.kind is Kind.WORKTREE and files != git.tree_of("HEAD")
    # In their own checkout the user may have gone on to other work since the commit.
    judged = _last_commit(here).get("checked", files) if action is Action.PULL_REQUEST else files
    if uncommitted or any(tree != judged for tree in here.board.evidence(here.job.task.id)):
        return Ending(Outcome.STALE, error=_STALE)
    return _question_about_secrets(here, action, files)


def _question_about_secrets(here: Setting, action: Action, files: str) -> Ending | None:
    """A landing looks for itself, at the merged files."""
    workplace = here.workplace
    if action is Action.COMMIT:
        names = leaks.in_change(workplace.git, here.mask, "HEAD", _tree_to_commit(here, files))
        return commit_questions.about_secrets(here, names, f"Remove it in {workplace.path}, then answer `retry`.")
    if action is Action.PULL_REQUEST:
        record = workplace.record
        commit = _last_commit(here).get("commit") or "HEAD"
        names = leaks.in_history(workplace.git, here.mask, commit, "--remotes", *filter(None, [record.start]))
        remedy = f"Take it out of every unpushed commit in {workplace.path}, then answer `retry`."
        return commit_questions.about_secrets(here, names, remedy)
    return None


def _own(here: Setting, files: str) -> str:
    """Leave out the user's own changes. Those that they chose to include count as the work's by now."""
    git, record = here.workplace.git, here.workplace.record
    return commits.without(git, record, files, commits.others_changes(git, record, files))


def _last_commit(here: Setting) -> dict[str, str]:
    """What Tasuki committed in the user's own checkout. A worktree's branch speaks for itself."""
    handoffs = here.board.dossier(here.job.task.id).handoffs if here.workplace.record.kind is Kind.DIR else []
    return next((made.run.metadata for made in reversed(handoffs) if made.task.orders.action is Action.COMMIT), {})


def _proposal(here: Setting) -> "Proposal":
    from tasuki.workspaces import pull_requests

    workplace, git = here.workplace, hooked_git(here)
    commit = _last_commit(here).get("commit") or git("rev-parse", "HEAD")
    if not (branch := workplace.record.branch):
        title = git("log", "-1", "--no-show-signature", "--format=%s", commit)
        branch = task_branches.claim(git, here.board.uid, workplace.record.id, title, commit)
        workplace.update(branch=branch)
    # The user's own branch is what is proposed, not what it is proposed to.
    target = None if here.job.workflow and here.job.workflow.on_checkout else workplace.record.target
    return pull_requests.propose(git, commit, branch, target)


def hooked_git(here: Setting) -> Git:
    """Hooks run the project's tools, so they get what checks get, beside the user's logins."""
    return Git(
        here.workplace.path, here.env | environment.only(here.workplace.git.base_env or {}, environment.PUBLISHING)
    )
