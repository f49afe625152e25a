"""Asks a question about some runs, and offers to grant what the sandbox refused them."""

from collections.abc import Sequence

from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.domain.messages import Message
from tasuki.domain.runs import Run
from tasuki.domain.sandbox import SandboxAccess
from tasuki.domain.states import CHOICES, GRANT_CHOICES, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import folded


def ask_about_runs(
    tx: Transaction,
    task: Task,
    kind: QuestionKind,
    text: Message,
    runs: Sequence[Run],
    *,
    choices: Sequence[str] | None = None,
    requested: Sequence[SandboxAccess] = (),
) -> None:
    """Open a question. It offers what an agent has `requested`, or else all that was refused."""
    if choices is None:
        choices = CHOICES[kind]
    other_choices = [choice for choice in choices if folded(choice) not in GRANT_CHOICES]

    wanted = requested
    # An agent that offers `allow` for a question of its own must not get a grant by that answer.
    if not wanted and len(other_choices) == len(choices):
        wanted = [access for run in runs for access in run.refused]
    if not wanted:
        transitions.ask(tx, task, kind, text, choices=choices)
        return

    # Most runs have no refusals, and need not load this.
    from tasuki.board.refusals import offers

    offered = offers.grantable(tx, task, wanted, runs[0].started_at)
    missing = offers.not_granted(tx, task, offered)
    if missing:
        offer = offers.describe(tx, task, missing, is_request=bool(requested))
        question = Message("sandbox_grants.question", question=text, offer=offer)
        all_choices = [*other_choices, *GRANT_CHOICES]
        transitions.ask(tx, task, kind, question, choices=all_choices, access=missing)
    elif offered:
        # The person has granted all of it to another task, while these runs were going on.
        for run in runs:
            transitions.requeue(tx, tx.task(run.task), failures=0)
    else:
        transitions.ask(tx, task, kind, text, choices=other_choices)
