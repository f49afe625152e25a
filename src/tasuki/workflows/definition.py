"""A workflow, as read from its file."""

from collections.abc import Iterator
from dataclasses import field, replace
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from tasuki.domain import fields
from tasuki.domain.errors import Cycle, Invalid, NotFound
from tasuki.domain.fields import Duration
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, unknown
from tasuki.domain.project import Suite
from tasuki.domain.states import CHOICES, QuestionKind
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action
from tasuki.domain.text import folded

_MOST_STEPS = 200


class Start(StrEnum):
    AUTO = "auto"
    MANUAL = "manual"


@immutable
class Step:
    name: str = ""
    profile: str | None = None
    run: str | None = None
    check: Suite | None = None
    ask: str | None = None
    instructions: str = ""
    must_pass: tuple[str, ...] = ()
    fan_out: tuple[str, ...] = ()
    reviewer: str | None = None
    after: tuple[str, ...] = ()
    start: Start = Start.AUTO
    approve_plan: bool = False  # manual under --approve-plan
    group: str | None = None
    rework: str | None = None
    action: Action | None = None
    writes: str | None = None
    show: bool = False
    model: str | None = None
    attempts: int | None = None
    max_runtime: Duration | None = None
    ask_after: Duration | None = None

    @property
    def manual(self) -> bool:
        return self.start is Start.MANUAL

    @property
    def kind(self) -> TaskKind:
        if self.action:
            return TaskKind(self.action)
        if self.check:
            return TaskKind.CHECK
        if self.ask:
            return TaskKind.APPROVAL
        if self.fan_out:
            return TaskKind.FAN_OUT
        return TaskKind.WORK


@immutable
class Workflow:
    name: str
    description: str
    workspace: str
    steps: tuple[Step, ...]  # each comes after its dependencies
    auto: bool = False  # red checks go back to be fixed without asking
    on_checkout: bool = False  # made up on the spot, for the user's own uncommitted work

    def step(self, name: str) -> Step:
        return next(step for step in self.steps if step.name == name)

    def named(self, name: str) -> list[str]:
        """The steps that a step's or a group's name stands for."""
        if found := [step.name for step in self.steps if name in (step.name, step.group)]:
            return found
        raise NotFound(unknown(Message("nouns.step_of", workflow=self.name), name, self.names()))

    def names(self) -> set[str]:
        return {name for step in self.steps for name in (step.name, step.group) if name}

    def before(self, *names: str) -> list[str]:
        """All the steps that these come after, in order."""
        found: set[str] = set()
        for step in reversed(self.steps):
            if step.name in names or step.name in found:
                found.update(step.after)
        return [step.name for step in self.steps if step.name in found]

    def awaited_by(self, step: Step) -> list[str]:
        """An action also waits for every check before it, since a check can be asked for again."""
        checks = (
            [name for name in self.before(step.name) if self.step(name).check]
            if step.action
            else []
        )
        return list(dict.fromkeys([*step.after, *checks]))

    def behind(self, name: str) -> list[str]:
        """All the steps that come after this one, in order."""
        found: list[str] = []
        for step in self.steps:
            if name in step.after or not set(found).isdisjoint(step.after):
                found.append(step.name)
        return found

    def workers_before(self, name: str) -> list[str]:
        """The steps that work can go back to."""
        return [
            step.name
            for step in map(self.step, self.before(name))
            if (step.profile or step.run) and not step.action
        ]

    def roles(self) -> Iterator[tuple[str, str]]:
        """Each profile that it needs, after the key that names it."""
        for step in self.steps:
            named = [
                ("profile", step.profile),
                ("reviewer", step.reviewer),
                *(("fan_out", to) for to in step.fan_out),
            ]
            yield from ((f"steps.{step.name}.{key}", profile) for key, profile in named if profile)

    def rework_target(self, name: str) -> str | None:
        """Where work goes back to from a step: its `rework`, or else the nearest earlier step that makes something."""
        workers = [worker for worker in self.workers_before(name) if not self.step(worker).rework]
        nearest = [worker for worker in workers if worker not in self.before(*workers)]
        return self.step(name).rework or next(iter(nearest), None)

    def with_options(self, *, approve_plan: bool, auto: bool) -> "Workflow":
        def started(step: Step) -> Step:
            manual = (approve_plan and step.approve_plan) or (step.manual and not auto)
            return replace(step, start=Start.MANUAL if manual else Start.AUTO)

        return replace(self, steps=tuple(map(started, self.steps)), auto=auto)

    def in_hand(self) -> "Workflow":
        """Once a person has taken it up again, nothing is fixed or published unasked."""
        steps = (replace(step, start=Start.MANUAL) if step.action else step for step in self.steps)
        return replace(self, steps=tuple(steps), auto=False)

    def up_to(self, name: str) -> "Workflow":
        """Only what is needed for a step or group, with no stops."""
        wanted = {*self.named(name), *self.before(*self.named(name))}
        return replace(
            self,
            steps=tuple(
                replace(step, start=Start.AUTO) for step in self.steps if step.name in wanted
            ),
        )


@immutable
class _File:
    description: str = ""
    workspace: str | None = None
    steps: dict[str, Step] = field(default_factory=dict)


def parse(name: str, data: object) -> Workflow:
    file = fields.read(_File, data)
    if not file.steps:
        raise Invalid("It has no steps. Add a [steps.NAME] table.")
    if len(file.steps) > _MOST_STEPS:
        raise Invalid(
            f"It has more than {_MOST_STEPS} steps. For many tasks of one kind, use fan_out or a fleet."
        )
    on_code = any(step.check or step.action for step in file.steps.values())
    workspace = file.workspace or ("worktree" if on_code else "scratch")
    kind, colon, folder = workspace.partition(":")
    if (folded(kind), bool(colon and folder.strip())) not in (
        ("scratch", False),
        ("worktree", False),
        ("dir", True),
    ):
        raise Invalid(f"workspace should be scratch, worktree or dir:PATH, not {workspace!r}.")
    steps = {
        key: replace(step, name=key, after=tuple(dict.fromkeys(step.after)))
        for key, step in file.steps.items()
    }
    for step in steps.values():
        _check(step, steps)
        if (needy := "check" if step.check else "action" if step.action else None) and folded(
            kind
        ) != "worktree":
            raise Invalid(
                f'steps.{step.name}.{needy} needs workspace = "worktree", above the steps.'
            )
    try:
        order = TopologicalSorter({key: step.after for key, step in steps.items()}).static_order()
        workflow = Workflow(name, file.description, workspace, tuple(steps[key] for key in order))
    except CycleError as error:
        raise Invalid(f"steps.{error.args[1][0]}.after: {Cycle(reversed(error.args[1]))}") from None
    for step in workflow.steps:
        if step.rework and step.rework not in workflow.before(step.name):
            raise Invalid(
                f"steps.{step.name}.rework should name a step that comes before it, not {step.rework!r}."
            )
        if step.rework and step.rework not in workflow.workers_before(step.name):
            raise Invalid(
                f"steps.{step.name}.rework should name a step that does work, which {step.rework!r} does not."
            )
    return workflow


def _check(step: Step, steps: dict[str, Step]) -> None:
    where = f"steps.{step.name}"
    if not step.name.strip():
        raise Invalid("steps: a step has no name.")
    if sum(bool(kind) for kind in (step.profile, step.run, step.check, step.ask)) != 1:
        raise Invalid(f"{where} needs exactly one of profile, run, check and ask.")
    if taken := {step.name, step.group} & set(CHOICES[QuestionKind.PAUSED]):
        raise Invalid(
            f"{where}: {taken.pop()!r} is an answer at every stop, so it cannot name a step or a group."
        )
    if step.group in steps:
        raise Invalid(f"{where}.group: {step.group!r} already names a step.")
    if step.action and not (step.profile or step.run):
        raise Invalid(f"{where}.action needs a profile or a run, to write the message.")
    for name in ("fan_out", "must_pass", "instructions"):
        if getattr(step, name) and not (step.profile or step.run):
            raise Invalid(f"{where}.{name} goes with a profile or a run.")
    if step.fan_out and step.action:
        raise Invalid(f"{where} can have fan_out or an action, not both.")
    if step.reviewer and not step.fan_out:
        raise Invalid(
            f"{where}.reviewer is for the subtasks of fan_out. To review this step, add a step with rework."
        )
    if step.attempts == 0:
        raise Invalid(f"{where}.attempts should be at least 1.")
    if step.writes and (
        step.writes.startswith("/")
        or {"..", ".git"} & set(PurePosixPath(step.writes.lower()).parts)
    ):
        raise Invalid(f"{where}.writes should be a path inside the workspace, not {step.writes!r}.")
    for name in step.after:
        if name not in steps:
            raise Invalid(f"{where}.after: {unknown('step', name, steps)}")
