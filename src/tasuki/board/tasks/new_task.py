"""Work that is ready to go on the board: a task, or a workflow with the profiles of its steps."""

from collections.abc import Mapping
from dataclasses import field, replace

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Draft
from tasuki.workflows.definition import Step, Workflow

ME = "me"  # as a reviewer: the person


@immutable
class Plan:
    draft: Draft
    workflow: Workflow | None = None
    profiles: Mapping[str, Profile] = field(default_factory=dict)  # by the names that the steps use

    def changed(self, **changes: object) -> "Plan":
        return replace(self, draft=replace(self.draft, **changes))  # type: ignore[arg-type]


def with_reviewer(draft: Draft, reviewer: Profile | None) -> Plan:
    """A task with a reviewer is a workflow of two steps. Without a profile, the person reviews."""
    orders = draft.orders
    if not draft.profile and not orders.command:
        raise Invalid("A reviewer needs somebody's work to review. Name a profile or a command too.")
    work = Step(
        "work",
        "work" if draft.profile else None,
        orders.command,
        must_pass=orders.checks,
        model=orders.model,
        show=True,
    )
    if reviewer:
        review = Step("review", "review", after=("work",), rework="work", show=True)
    else:
        review = Step("review", ask="The work is ready for your review.", after=("work",), rework="work")
    profiles = {name: profile for name, profile in (("work", draft.profile), ("review", reviewer)) if profile}
    root = replace(draft, profile=None, orders=replace(orders, command=None, checks=(), model=None))
    return Plan(root, Workflow("reviewed", "", draft.workspace.kind, (work, review)), profiles)
