"""A landing's run: merge onto the branch as it is now, check the result, and move the branch if it has stood still."""

from dataclasses import replace

from tasuki.board.read.workspaces import get_lineage, tasks_landed_as
from tasuki.board.workspaces import update_workspace
from tasuki.domain.errors import ProgramFailed, ProgramKilled, Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Landing
from tasuki.domain.text import clip, one_line, some
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.git import branches, commits, indexes, snapshots
from tasuki.secrets import scanning
from tasuki.worker import checks, commit_questions
from tasuki.worker.actions import hooked_git
from tasuki.worker.context import RunContext
from tasuki.workspaces import merge, replace_files, sync
from tasuki.workspaces.workspace import Workspace


def land(ctx: RunContext, landing: Landing) -> Ending:
    """Safe to repeat: work that is already on the branch merges to no change."""
    board, workspace = ctx.board, ctx.workspace
    replace_files.recover_checkout(workspace)
    source = Workspace(board, ctx.job.task.part_of or 0, workspace.git.base_env)
    if question := commit_questions.about_ignored_files(ctx, source):
        return question
    work = replace(source.record, saved=_with_included_files(source, landing.files))
    related = [
        work,
        *(other for group in get_lineage(board, work.id) for other in group if other.id != work.id),
    ]
    if not (tip := workspace.repo.commit_at(f"refs/heads/{landing.branch}")):
        raise Refused(f"The branch {landing.branch} is gone.")
    sync.gather(board, workspace.repo, related)
    workspace.open()
    with workspace.locked():
        _merge(ctx, landing, tip, work, related)
    question = commit_questions.about_ignored_files(
        ctx, workspace
    )  # A resolver may have written some.
    if question := question or commit_questions.about_inherited_files(ctx, work.id):
        return question
    git, files = hooked_git(ctx), workspace.files()
    if files == git.tree_of(tip):
        said = f"{landing.branch} already holds all of it."
        if work.landed_as and merge.has_landed(git, work, tip):
            said = f"It has landed before, as {work.landed_as[:10]}, and has not changed since."
        return _record(ctx, related, tip, Ending(Outcome.COMPLETED, said))

    remedy = (
        f"Remove it in {workspace.path}, then answer `retry`. Or send the work of #{work.id} back."
    )
    if question := commit_questions.about_secrets(
        ctx, scanning.in_change(git, ctx.mask, tip, files), remedy
    ):
        return question
    checked = Ending(Outcome.COMPLETED, "The person skipped the checks.")
    if files != landing.waived:
        checked = checks.run_all(ctx, landing.checks)
    if checked.outcome is not Outcome.COMPLETED:
        log = clip(checked.report, 6000, f"`tasuki logs {ctx.job.task.id}` has it all", log=True)
        said = f"Merged onto {landing.branch}, which has not been moved: {checked.summary}\n\n{log}"
        return replace(
            checked, facts=replace(checked.facts, sides=tuple(_sides(ctx, tip, work))), error=said
        )
    try:
        with checks.watched(ctx):
            altered = commits.commit(git, workspace.record, files, landing.message)
    except ProgramKilled:
        raise
    except ProgramFailed as error:
        again = f"`tasuki land {work.id} --message TEXT` gives another"
        raise Refused(
            f"{error}\nThe message began {one_line(landing.message)!r}; {again}."
        ) from None
    if altered:
        workspace.adopt(altered)
        return Ending(Outcome.STALE, error=f"A commit hook changed {some(altered)}, to be checked.")
    commit = git("rev-parse", "HEAD")
    ctx.supervisor.check()
    if not branches.advance(
        replace(git, folder=workspace.repo.folder), landing.branch, tip, commit
    ):
        return Ending(
            Outcome.STALE,
            error=f"{landing.branch} moved while the checks ran, so it is merged anew.",
        )
    summary = f"Landed on {landing.branch} as {commit[:10]}. {checked.summary}"
    return _record(ctx, related, commit, replace(checked, summary=summary))


def _with_included_files(source: Workspace, asked_for: str) -> str:
    """Add the ignored files that a person chose to include after asking for the landing, and no other change."""
    record, repo = source.record, source.repo
    if not record.included or not record.saved or record.saved == asked_for:
        return asked_for
    names = set(snapshots.added_paths(repo, asked_for, record.saved)).intersection(record.included)
    if not names:
        return asked_for
    tree = snapshots.with_paths_of(repo, asked_for, record.saved, names)
    return record.saved if tree == record.tree else snapshots.record(repo, tree, asked_for)


def _merge(
    ctx: RunContext,
    landing: Landing,
    tip: str,
    work: WorkspaceRecord,
    related: list[WorkspaceRecord],
) -> None:
    workspace, git = ctx.workspace, ctx.workspace.git
    merge.require_resolved(workspace, _sides(ctx, tip, work))
    # Only the work itself may land. So git is told to take as merged both the commits that it began on, which the
    # branch may have dropped or never had, and the saved files that have landed, which did so as new commits.
    held = [
        other.landed
        for other in related
        if other.landed and git.contains(tip, other.landed_as or "")
    ]
    base = snapshots.record(
        git, git.tree_of(tip), tip, *held, *(other.start for other in related if other.start)
    )
    if not git.contains(
        tip, workspace.record.base or tip
    ):  # the branch was rewound: what it dropped must stay out
        workspace.save()
        git("reset", "--quiet", "--soft", tip)
        replace_files.switch_to(workspace, base, head=tip, base=tip)
    for commit in (base, work.saved or tip):
        conflicts = (
            []
            if git.contains(workspace.record.saved or tip, commit)
            else merge.merge(workspace, commit)
        )
        git("reset", "--quiet", "--soft", tip)
        indexes.reset_paths(
            git, workspace.record.saved or tip, ["."]
        )  # A resolver then sees the work as staged.
        workspace.update(head=tip, base=tip)
        if conflicts:
            where = f"in {some(conflicts, 20)}. Both versions are in {workspace.path}"
            raise merge.Conflict(
                f"#{work.id} conflicts with {landing.branch} {where}.", _sides(ctx, tip, work)
            )


def _sides(ctx: RunContext, tip: str, work: WorkspaceRecord) -> list[int]:
    """The task, and those that have landed since it began: where there are conflicts, those that touched the files."""
    paths = ctx.workspace.record.conflicts[:100]
    since = ctx.workspace.git(
        "--literal-pathspecs", "rev-list", "-20", tip, f"^{work.start}", "--", *paths
    )
    return [work.id, *tasks_landed_as(ctx.board, since.split())]


def _record(ctx: RunContext, related: list[WorkspaceRecord], commit: str, ending: Ending) -> Ending:
    workspace, git = ctx.workspace, ctx.workspace.git
    workspace.save()
    saved = workspace.record.saved or commit
    for other in related:
        if (
            other.saved
            and git.contains(saved, other.saved)
            and not merge.has_landed(git, other, commit)
        ):
            update_workspace(
                ctx.board,
                other.id,
                ctx.run.id,
                landed=other.saved,
                landed_as=commit,
                compacted=None,
            )
    workspace.update(landed=saved, landed_as=commit)
    return replace(
        ending, facts=replace(ending.facts, commit=commit, branch=workspace.record.target)
    )
