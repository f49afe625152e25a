"""The tools that take work further after a stop."""

from typing import Any

from tasuki.domain.errors import Refused
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.tool_schemas import about
from tasuki.mcp.person_tools.arguments import DEFAULT_WAIT_SECONDS, REPO, TIMEOUT
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import landing, questions, step_phrases, steps, updates


@immutable
class Answer:
    """Give the person's answer to a task's question. Never choose for them. Work that is done
    also takes the choice changes, with a note.
    """

    id: int = about("The task that asks.")
    choice: str = about("One of the question's choices, or the person's words where it has none.")
    note: str | None = about("The person's words, such as what should change.", None)
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def answer(call: Call, given: Answer) -> Any:
    task_id = questions.answer(call.board, call.builder, given.id, given.choice, given.note)
    return call.wait_and_report(call.board.task(task_id).owner, given.timeout)


@immutable
class Start:
    """When the person asks, start a workflow's next step: test, lint, verify (both), commit, pr,
    or one of its own.
    """

    step: str
    id: int | None = about(
        "The workflow. Default: the one that waits in the repository, or else the checkout.", None
    )
    repo: str | None = about(REPO, None)
    confirmed: bool = about(
        "The person has agreed to commit the checkout's own files, which a refusal listed.", False
    )
    draft: bool = about("With pr: open it as a draft.", False)
    watch: bool | None = about(
        "With pr, if the person asks: follow it until it is merged, or with false stop that.", None
    )
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def start(call: Call, given: Start) -> Any:
    def confirm(warning: Message) -> None:
        if not given.confirmed:
            raise Refused("mcp.not_confirmed", warnings=[*call.builder.notices, warning])

    step = step_phrases.find_step(given.step) or given.step
    options = steps.AS_USUAL
    # Models often send `false` for an option that they do not mean to give.
    if given.draft or given.watch or step == "pr":
        options = steps.PullRequestOptions(given.draft, given.watch)
    if given.id:
        root_id = steps.start(call.board, given.id, step, options)
    else:
        root_id = steps.start_in_repository(
            call.board, call.builder, step, given.repo, confirm, options
        )
    return call.wait_and_report(root_id, given.timeout)


@immutable
class Update:
    """When the person asks, bring a task's work up to date with its base, and check it again."""

    id: int
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def update(call: Call, given: Update) -> Any:
    updates.update(call.board, call.builder, given.id)
    return call.wait_and_report(call.board.task(given.id).owner, given.timeout)


@immutable
class Land:
    """When the person asks, put a task's work on their branch, if the checks pass there."""

    id: int
    onto: str | None = about("Default: the branch that the task began on.", None)
    message: str | None = about("The commit's message, if the person gives one.", None)
    confirmed: bool = about(
        "The person has agreed to land other tasks' work too, which a refusal listed.", False
    )
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def land(call: Call, given: Land) -> Any:
    onto = given.onto or None
    landing_id = landing.land_one(call.board, given.id, onto, given.message, yes=given.confirmed)
    return call.wait_and_report(landing_id, given.timeout)


TOOLS = {
    "answer": Tool(Answer, answer),
    "start": Tool(Start, start),
    "update": Tool(Update, update),
    "land": Tool(Land, land),
}
