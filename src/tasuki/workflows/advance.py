"""Where a workflow stands, as a pure function of its definition and its steps' states."""

from collections.abc import Mapping

from tasuki.domain.immutable import immutable
from tasuki.domain.states import Status
from tasuki.workflows.definition import Workflow


@immutable
class StepState:
    status: Status
    held: bool = False
    asking: bool = False  # it has a question that stops it


@immutable
class WorkflowState:
    status: Status  # of the root
    red: tuple[str, ...] = ()  # failed checks that are now to be reported, together
    offered: tuple[str, ...] = ()  # at a pause: the steps and groups that a person may ask for
    next_step: str | None = None  # at a pause: the first of them that could start


def advance(workflow: Workflow, states: Mapping[str, StepState]) -> WorkflowState:
    statuses = {state.status for state in states.values()}
    checks = {step.name: states[step.name] for step in workflow.steps if step.check}
    # Held steps aside, one that is in `todo` with all its steps done is waiting out a back-off or for subtasks.
    startable = [
        step.name
        for step in workflow.steps
        if states[step.name].status is Status.TODO
        and all(states[name].status is Status.DONE for name in workflow.awaited_by(step))
    ]
    under_way = {name for name in startable if not states[name].held}
    under_way |= {
        name for name, state in states.items() if state.status in (Status.READY, Status.RUNNING)
    }

    red = tuple(
        name
        for name, state in checks.items()
        if state.status is Status.BLOCKED and not state.asking
    )
    if red and under_way.isdisjoint(checks) and not any(state.asking for state in checks.values()):
        return WorkflowState(Status.BLOCKED, red=red)
    if asking := {state.status for state in states.values() if state.asking}:
        return WorkflowState(Status.BLOCKED if Status.BLOCKED in asking else Status.REVIEW)
    if under_way:
        return WorkflowState(
            next(
                status
                for status in (Status.RUNNING, Status.READY, Status.TODO)
                if status in statuses
            )
        )
    if not startable:
        return WorkflowState(Status.DONE)
    return WorkflowState(Status.REVIEW, offered=_offered(workflow, states), next_step=startable[0])


def _offered(workflow: Workflow, states: Mapping[str, StepState]) -> tuple[str, ...]:
    held = [
        step
        for step in workflow.steps
        if states[step.name].held and states[step.name].status is Status.TODO
    ]
    groups = [step.group for step in held]
    return tuple(
        dict.fromkeys(
            step.group if step.group and groups.count(step.group) > 1 else step.name
            for step in held
        )
    )
