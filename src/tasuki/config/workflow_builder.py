"""Builds the root of a workflow from a goal.

Every workflow that a person starts is built here: by a command, by a schedule or by an import.
"""

from dataclasses import replace

from tasuki.board.tasks.new_task import ME, NewTask, as_workflow
from tasuki.config import candidate_profiles, models
from tasuki.config.candidate_profiles import on_agents
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import API, RESOLVER, REVIEWER, Profile
from tasuki.domain.task_input import STAFFING_OPTIONS, TaskInput
from tasuki.domain.tasks import Action
from tasuki.domain.text import folded, one_line
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.workflows.definition import Step, Workflow
from tasuki.workflows.review import with_review

_LONGEST_TITLE = 200


def build_workflow(
    builder: TaskBuilder,
    workflow: Workflow,
    task_input: TaskInput,
    *,
    agent: str | None,
    here: bool,
    lands: bool,
) -> NewTask:
    """Build the root. `agent` runs every role, and `here` works in the user's own checkout.

    `agent` can also list several, with commas between them, for the workflow's candidates.
    With `lands`, the work lands automatically once the steps have made and checked it.
    """
    if here and task_input.workspace:
        raise Invalid("workflow_requests.here_and_workspace")
    for name in STAFFING_OPTIONS:
        if getattr(task_input, name):
            raise Invalid("workflow_requests.staffing_option", option=name)
    best_of_step = workflow.best_of_step()
    if not agent and models.names_a_provider(builder.catalog().user, task_input.model):
        agent = API
    agents = candidate_profiles.read_agents(agent, best_of_step, task_input.model)
    if task_input.reviewer and folded(task_input.reviewer) == ME:
        workflow = with_review(workflow, None)
    elif task_input.reviewer:
        workflow = with_review(workflow, task_input.reviewer)

    task_input = _with_short_title(task_input, builder.catalog().user.limits.title)
    if here:
        root = _root_in_checkout(builder, task_input)
    else:
        workspace = task_input.workspace or workflow.workspace
        root = builder.plain_task(replace(task_input, workspace=workspace))

    if not root.workspace.repo and any(step.check or step.action for step in workflow.steps):
        raise Invalid("workflow_requests.needs_worktree", workflow=workflow.name)
    in_worktree = root.workspace.kind is WorkspaceKind.WORKTREE
    if not in_worktree and (lands or any(step.action is Action.LAND for step in workflow.steps)):
        raise Invalid("workflow_requests.lands_from_checkout", workflow=workflow.name)

    if best_of_step:
        root = _with_candidates(builder, root, workflow, best_of_step, task_input, agents)

    profiles = _step_profiles(builder, workflow, task_input.repo, agents)
    for profile in [*profiles.values(), *root.candidates]:
        builder.check_servers(profile, root.workspace.user_folder, root.project.repo)
    for step in workflow.steps:
        if step.profile:
            builder.check_model(profiles[step.profile], step.model or task_input.model)
    if lands:
        root = replace(root, resolver=_helper(builder, RESOLVER, task_input, agents))
    return as_workflow(root, workflow, profiles)


def _with_candidates(
    builder: TaskBuilder,
    root: NewTask,
    workflow: Workflow,
    step: Step,
    task_input: TaskInput,
    agents: list[str],
) -> NewTask:
    """Add the candidates' profiles and, where no person will choose, the one that breaks a tie."""
    if root.workspace.kind is not WorkspaceKind.WORKTREE:
        raise Invalid("best_of.needs_worktree")
    assert step.profile and step.best_of
    profile = builder.profile(task_input.repo, step.profile)
    root = replace(
        root, candidates=candidate_profiles.for_candidates(profile, agents, step.best_of)
    )
    if not workflow.auto:
        return root

    name = REVIEWER
    if task_input.reviewer and folded(task_input.reviewer) != ME:
        name = task_input.reviewer
    reviewer = _helper(builder, name, task_input, agents)
    return replace(root, tie_breaker=candidate_profiles.for_tie_break(reviewer))


def _helper(builder: TaskBuilder, name: str, task_input: TaskInput, agents: list[str]) -> Profile:
    """Return a profile that has no step of its own, on the goal's agent."""
    profile = on_agents(builder.profile(task_input.repo, name), agents)
    if profile.runner != API:
        return profile
    return builder.catalog(task_input.repo).on_model(profile, task_input.model)


def _with_short_title(task_input: TaskInput, limit: int) -> TaskInput:
    """A goal can have any length. One that does not fit in a title also opens the body."""
    goal = task_input.title
    title = one_line(goal, min(_LONGEST_TITLE, limit))
    paragraphs = []
    if title != goal.strip():
        paragraphs.append(goal)
    if task_input.body:
        paragraphs.append(task_input.body)
    return replace(task_input, title=title, body="\n\n".join(paragraphs))


def _root_in_checkout(builder: TaskBuilder, task_input: TaskInput) -> NewTask:
    """Take the repository, branch and commit that a worktree would have, but use the checkout."""
    root = builder.plain_task(replace(task_input, workspace=WorkspaceKind.WORKTREE))
    checkout = replace(
        root.workspace, kind=WorkspaceKind.DIR, path=root.workspace.repo or "", remote=None
    )
    project = builder.project(task_input.repo, worktree=False)
    return replace(root, workspace=checkout, project=project)


def _step_profiles(
    builder: TaskBuilder, workflow: Workflow, repo: str | None, agents: list[str]
) -> dict[str, Profile]:
    # Reviewers and the profiles of a fan-out are loaded too, so that a lack of trust shows now.
    for _, name in workflow.roles():
        builder.profile(repo, name)

    profiles = {}
    for step in workflow.steps:
        if step.profile:
            profiles[step.profile] = on_agents(builder.profile(repo, step.profile), agents)
    return profiles
