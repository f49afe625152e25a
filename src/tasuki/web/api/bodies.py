"""What the API takes, and those of its replies that are not the board's own."""

from typing import Annotated, Literal

from fastapi import Path, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict, StringConstraints

from tasuki.board.read.json_types import Outline, Task
from tasuki.domain.states import Status

_LARGEST = 2**31 - 1
_WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)

Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Id = Annotated[int, Field(ge=1, le=2**53), Strict(), _WHOLE]
EventId = Annotated[int, Field(ge=0, le=2**53), Strict(), _WHOLE]
Priority = Annotated[int, Field(ge=-_LARGEST, le=_LARGEST), Strict(), _WHOLE]
Flag = Annotated[bool, Strict()]
IdInPath = Annotated[int, Path(ge=1, le=2**53)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Position = Annotated[int, Query(ge=0, le=2**53)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    code: str
    message: str


class Changed(Task):
    notices: list[str]


class Described(Body):
    body: Text | None = None
    priority: Priority | None = None
    attempts: Id | None = None
    max_runtime: Text | None = Field(None, examples=["30m"])
    ask_after: Text | None = Field(None, examples=["5m"])
    model: Text | None = None
    skill: list[Text] = []
    budget: Annotated[float, Field(ge=0, le=_LARGEST), Strict()] | None = None


class Edit(Described):
    """Only what is given changes. A null sets a field back to its default, but `title` and `to` have none."""

    title: Text | None = None
    to: Text | None = None
    run: Text | None = None
    check: list[Text] | None = None
    at: Text | None = Field(None, examples=["2027-03-01 09:00"])
    seen: EventId | None = Field(
        None, description="Refuse the edit if one of its fields has changed after this event."
    )


class Placed(Described):
    title: Text
    repo: Text | None = None
    workspace: Text | None = Field(None, examples=["scratch", "worktree"])
    needs: list[Text] = []
    key: Text | None = None
    tenant: Text | None = None


class NewTask(Placed):
    """The options of `tasuki add`."""

    to: Text | None = None
    run: Text | None = None
    after: list[Id] = []
    check: list[Text] = []
    reviewer: Text | None = None
    triage: Flag = False
    at: Text | None = None


class NewWorkflow(Placed):
    """The options of `tasuki run`. The title is the goal."""

    workflow: Text = "orchestrate"
    agent: Text | None = None
    approve_plan: Flag = False
    auto: Flag = False
    here: Flag = False


class LineComment(Body):
    path: Text
    line: Id
    side: Literal["old", "new"] = "new"
    code: Text = Field("", description="The line, as the reviewer saw it.")
    text: Text


class Answer(Body):
    choice: Text | None = None
    note: Text | None = None
    lines: list[LineComment] = []
    to: Text | None = Field(
        None, description="With changes or fix: the step that gets the work back."
    )
    question: Id | None = Field(
        None, description="Refuse the answer if this is no longer the open question."
    )


class Move(Body):
    status: Status


class Selection(Body):
    ids: list[Id] = Field(min_length=1, max_length=1000)


class BulkMove(Selection):
    status: Status


class BulkAssign(Selection):
    to: Text


class BulkResult(BaseModel):
    tasks: list[Outline]
    notices: list[str]


class Link(Body):
    after: Id


class Words(Body):
    text: Text


class Note(Words):
    tenant: Text | None = None
    repo: Text | None = Field(
        None, description="Keep the note to this repository. Default: it is shared."
    )


class Correction(Words):
    seen: Text | None = Field(
        None, description="Refuse the change if this is no longer the note's `written_at`."
    )


class Start(Body):
    step: Text


class Land(Body):
    onto: Text | None = None
    message: Text | None = None
    yes: Flag = Field(False, description="Also land the other tasks' work that it was built on.")


class Rework(Body):
    note: Text = ""
    lines: list[LineComment] = []
