"""What the agent, its worker and the model service say to each other. All of it is JSON.

A stored conversation consists of these messages, so a new key must be optional.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

if TYPE_CHECKING:
    from tasuki.domain.tool_schemas import ToolSpec


class Image(TypedDict):
    media_type: str
    base64: str


class Call(TypedDict):
    id: str
    name: str
    arguments: Any  # This is an object, or else the text that the model gave in place of one.


class Prompt(TypedDict):
    """Something that Tasuki or the person tells the model."""

    role: Literal["user"]
    text: str
    images: list[Image]
    news: list[str]  # These parts of the text are comments, which a summary must not replace.
    briefing: NotRequired[str]  # With this message, the model knows this whole briefing.
    summary: NotRequired[str]  # This part of the text stands for the messages that were removed.


class Reply(TypedDict):
    """What the model has answered to one request."""

    role: Literal["assistant"]
    text: str
    calls: list[Call]
    is_cut_off: bool
    tokens: int  # The request and the reply have this many together.
    window: int | None  # The model's context holds this many tokens, if it is a known model.
    raw: Any  # The provider needs its reply back unchanged, with the signatures of its reasoning.


class Result(TypedDict):
    """What came of one call."""

    role: Literal["tool"]
    call: str
    name: str
    text: str
    images: list[Image]
    is_error: bool


Message = Prompt | Reply | Result


class Request(TypedDict):
    model: str
    system: str
    tools: list["ToolSpec"]
    messages: list[Message]
    longest_reply: int | None  # The unit is tokens.
    forced_tools: list[str]  # If there are any, the server is to allow only a call of one.
    writes_whole_files: bool  # See `whole_files.py`.


class Setup(TypedDict):
    """What the worker tells the agent at the start of a turn."""

    conversation: str  # The conversation is stored at this path.
    model: str
    context: int | None  # The user has set this many tokens.
    must_call: bool  # The model is weak, and its server can make it call a tool.
    system: str
    briefing: str  # This is the task. It stays word for word when the conversation is compacted.
    tools: list["ToolSpec"]


class Method(StrEnum):
    """What the agent asks of its worker, or tells it."""

    BEGIN = "begin"  # The answer is the `Setup`.
    START_SERVICE = "start service"  # The answer has the path of the model service's socket.
    TAKE_PROMPT = "take prompt"  # The answer has the turn's prompt, or later news, or nothing.
    PROMPT_STORED = "prompt stored"
    CHECK_BUDGET = "check budget"  # If that is used up, the agent is ended.
    PROGRESS = "progress"  # The model still writes, or a request has had a `Usage`.
    SAID = "said"  # The model has written this text.
    RUN_TOOL = "run tool"  # The answer has the `Result`, and whether the run has a verdict now.
    NOTE = "note"  # The message with this code goes into the transcript.
    END = "end"  # This has the `End`.


class Usage(TypedDict):
    tokens: int
    cost_usd: float


class Fault(StrEnum):
    """Why a request has failed."""

    LOGIN = "login"
    CREDIT = "credit"
    RATE_LIMIT = "rate limit"
    TEMPORARY = "temporary"
    UNREACHABLE = "unreachable"
    NO_SUCH_MODEL = "no such model"
    TOO_LONG = "too long"
    NO_IMAGES = "no images"
    REFUSED = "refused"  # The model will not go on, or the provider rejects the request.
    SERVICE_ENDED = "service ended"


class Failure(TypedDict):
    fault: str
    text: str
    retry_after: float | None  # The provider has asked for a pause of this many seconds.


class End(TypedDict):
    """How a turn has ended. With neither key, the agent has simply stopped."""

    failure: NotRequired[Failure]
    repeated_call: NotRequired[Call]


def prompt(text: str) -> Prompt:
    return Prompt(role="user", text=text, images=[], news=[])


def result(call: Call, text: str, *, is_error: bool = False) -> Result:
    return Result(
        role="tool", call=call["id"], name=call["name"], text=text, images=[], is_error=is_error
    )
