"""A landing's run: merge onto the branch as it is now, check the result, and move the branch if it has stood still."""

from dataclasses import replace

from tasuki.domain.errors import ProgramFailed, ProgramKilled, Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Landing, Workspace
from tasuki.domain.text import clip, one_line, some
from tasuki.tools import leaks, merging, switches, travel
from tasuki.tools.workplace import Workplace
from tasuki.worker import checks, commit_questions
from tasuki.worker.actions import hooked_git
from tasuki.worker.setting import Setting
from tasuki.workspaces import branches, commits, indexes, snapshots


def land(here: Setting, landing: Landing) -> Ending:
    """Safe to repeat: work that is already on the branch merges to no change."""
    board, workplace = here.board, here.workplace
    switches.recover_checkout(workplace)
    source = Workplace(board, here.job.task.part_of or 0, workplace.git.base_env)
    if question := commit_questions.about_ignored_files(here, source):
        return question
    work = replace(source.record, saved=_with_included_files(source, landing.files))
    related = [work, *(other for group in board.lineage(work.id) for other in group if other.id != work.id)]
    if not (tip := workplace.repo.commit_at(f"refs/heads/{landing.branch}")):
        raise Refused(f"The branch {landing.branch} is gone.")
    travel.gather(board, workplace.repo, related)
    workplace.open()
    with workplace.locked():
        _merge(here, landing, tip, work, related)
    question = commit_questions.about_ignored_files(here, workplace)  # A resolver may have written some.
    if question := question or commit_questions.about_inherited_files(here, work.id):
        return question
    git, files = hooked_git(here), workplace.files()
    if files == git.tree_of(tip):
        said = f"{landing.branch} already holds all of it."
        if work.landed_as and merging.has_landed(git, work, tip):
            said = f"It has landed before, as {work.landed_as[:10]}, and has not changed since."
        return _record(here, related, tip, Ending(Outcome.COMPLETED, said))

    remedy = f"Remove it in {workplace.path}, then answer `retry`. Or send the work of #{work.id} back."
    if question := commit_questions.about_secrets(here, leaks.in_change(git, here.mask, tip, files), remedy):
        return question
    checked = Ending(Outcome.COMPLETED, "The person skipped the checks.")
    if files != landing.waived:
        checked = checks.run_all(here, landing.checks)
    if checked.outcome is not Outcome.COMPLETED:
        log = clip(checked.report, 6000, f"`tasuki logs {here.job.task.id}` has it all", log=True)
        said = f"Merged onto {landing.branch}, which has not been moved: {checked.summary}\n\n{log}"
        return replace(checked, metadata=checked.metadata | {"sides": _sides(here, tip, work)}, error=said)
    try:
        with checks.watched(here):
            altered = commits.commit(git, workplace.record, files, landing.message)
    except ProgramKilled:
        raise
    except ProgramFailed as error:
        again = f"`tasuki land {work.id} --message TEXT` gives another"
        raise Refused(f"{error}\nThe message began {one_line(landing.message)!r}; {again}.") from None
    if altered:
        workplace.adopt(altered)
        return Ending(Outcome.STALE, error=f"A commit hook changed {some(altered)}, to be checked.")
    commit = git("rev-parse", "HEAD")
    here.supervisor.check()
    if not branches.advance(replace(git, folder=workplace.repo.folder), landing.branch, tip, commit):
        return Ending(Outcome.STALE, error=f"{landing.branch} moved while the checks ran, so it is merged anew.")
    summary = f"Landed on {landing.branch} as {commit[:10]}. {checked.summary}"
    return _record(here, related, commit, replace(checked, summary=summary))


def _with_included_files(source: Workplace, asked_for: str) -> str:
    """Add the ignored files that a person chose to include after asking for the landing, and no other change."""
    record, repo = source.record, source.repo
    if not record.included or not record.saved or record.saved == asked_for:
        return asked_for
    names = set(snapshots.added_paths(repo, asked_for, record.saved)).intersection(record.included)
    if not names:
        return asked_for
    tree = snapshots.with_paths_of(repo, asked_for, record.saved, names)
    return record.saved if tree == record.tree else snapshots.record(repo, tree, asked_for)


def _merge(here: Setting, landing: Landing, tip: str, work: Workspace, related: list[Workspace]) -> None:
    workplace, git = here.workplace, here.workplace.git
    merging.require_resolved(workplace, _sides(here, tip, work))
    # Only the work itself may land. So git is told to take as merged both the commits that it began on, which the
    # branch may have dropped or never had, and the saved files that have landed, which did so as new commits.
    held = [other.landed for other in related if other.landed and git.contains(tip, other.landed_as or "")]
    base = snapshots.record(git, git.tree_of(tip), tip, *held, *(other.start for other in related if other.start))
    if not git.contains(tip, workplace.record.base or tip):  # the branch was rewound: what it dropped must stay out
        workplace.save()
        git("reset", "--quiet", "--soft", tip)
        switches.switch_to(workplace, base, head=tip, base=tip)
    for commit in (base, work.saved or tip):
        conflicts = [] if git.contains(workplace.record.saved or tip, commit) else merging.merge(workplace, commit)
        git("reset", "--quiet", "--soft", tip)
        indexes.reset_paths(git, workplace.record.saved or tip, ["."])  # A resolver then sees the work as staged.
        workplace.update(head=tip, base=tip)
        if conflicts:
            where = f"in {some(conflicts, 20)}. Both versions are in {workplace.path}"
            raise merging.Conflict(f"#{work.id} conflicts with {landing.branch} {where}.", _sides(here, tip, work))


def _sides(here: Setting, tip: str, work: Workspace) -> list[int]:
    """The task, and those that have landed since it began: where there are conflicts, those that touched the files."""
    paths = here.workplace.record.conflicts[:100]
    since = here.workplace.git("--literal-pathspecs", "rev-list", "-20", tip, f"^{work.start}", "--", *paths)
    return [work.id, *here.board.landed_as(since.split())]


def _record(here: Setting, related: list[Workspace], commit: str, ending: Ending) -> Ending:
    workplace, git = here.workplace, here.workplace.git
    workplace.save()
    saved = workplace.record.saved or commit
    for other in related:
        if other.saved and git.contains(saved, other.saved) and not merging.has_landed(git, other, commit):
            here.board.update_workspace(other.id, here.run.id, landed=other.saved, landed_as=commit, compacted=None)
    workplace.update(landed=saved, landed_as=commit)
    return replace(ending, metadata=ending.metadata | {"commit": commit, "branch": workplace.record.target})
