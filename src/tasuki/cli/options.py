"""Kinds of argument, with their completions, and the options that several commands share."""

import json
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from tasuki.board.read.serializers import list_tasks, show_task
from tasuki.cli.app import App
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.profiles import key
from tasuki.domain.states import Status
from tasuki.domain.times import parse_duration
from tasuki.schedules.transactions import list_schedules

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from tasuki.store.listings import Filter

F = TypeVar("F", bound=Callable[..., Any])
Candidates = Callable[[App, click.Context], dict[str, str]]


class Kind(click.ParamType[Any]):
    def __init__(
        self, name: str, parse: Callable[[str], Any] = str, candidates: Candidates | None = None
    ) -> None:
        self.name, self._parse, self._candidates = name, parse, candidates

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except Invalid as error:
            self.fail(str(error), param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        with suppress(TasukiError, OSError), ctx.scope(cleanup=False):
            found = self._candidates(ctx.ensure_object(App), ctx) if self._candidates else {}
            return [
                CompletionItem(value, help=about)
                for value, about in found.items()
                if value.startswith(incomplete)
            ]
        return []


def task_id(text: str) -> int:
    digits = unicodedata.normalize("NFKC", text).strip().removeprefix("#")
    if not digits.isdecimal() or len(digits) > 18:
        raise Invalid(f"{text!r} is not a task's id, which is a number such as 7.")
    return int(digits)


def _duration(text: str) -> float:
    if seconds := parse_duration(text):
        return seconds
    raise Invalid("It should be longer than zero.")


def _dollars(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(text.removeprefix("$"))) < 2**31:
            return amount
    raise Invalid(f"{text!r} is not an amount in US dollars, such as 5 or 0.50.")


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise Invalid('It should be a JSON object, such as {"files": 3}.')


def _tasks(app: App, _: click.Context) -> dict[str, str]:
    from tasuki.domain.text import plain
    from tasuki.store.listings import Filter

    return {
        str(task["id"]): plain(task["title"]) for task in list_tasks(app.board, Filter(), 50)[0]
    }


def _choices(app: App, ctx: click.Context) -> dict[str, str]:
    question = show_task(app.board, ctx.params.get("task") or 0)["question"]
    return dict.fromkeys(question["choices"] if question else [], "")


ID = Kind("id", task_id, _tasks)
DURATION = Kind("duration", _duration)
TIMEOUT = Kind("duration", parse_duration)
DOLLARS = Kind("usd", _dollars)
JSON_OBJECT = Kind("json", _json_object)
PROFILE = Kind(
    "profile", candidates=lambda app, _: dict.fromkeys(app.builder.catalog().profiles, "")
)
WORKFLOW = Kind(
    "workflow", candidates=lambda app, _: dict.fromkeys(app.builder.catalog().workflows, "")
)
SCHEDULE = Kind(
    "schedule",
    candidates=lambda app, _: {found.name: found.cron for found, _ in list_schedules(app.board)},
)
CHOICE = Kind("choice", candidates=_choices)
TEXT_FILE = click.File("r", encoding="utf-8-sig")
FOLDER = click.Path(file_okay=False)
FILE = click.Path(dir_okay=False, path_type=Path)

repo = click.option(
    "--repo", type=FOLDER, metavar="PATH", help="The repository. Default: the one you are in."
)
at = click.option(
    "--at", metavar="TIME", help="Not before: '2027-03-01 09:00', 09:00, or 30m from now."
)
run = click.option("--run", metavar="SHELL", help="A shell command that does it.")
check = click.option(
    "--check", metavar="SHELL", multiple=True, help="It is done only when this passes. Repeatable."
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 2**31 - 1),
    metavar="N",
    help="Runs at once on this machine, or on Ray. Default: 4.",
)
launcher = click.option(
    "--launcher",
    type=click.Choice(["local", "ray"], case_sensitive=False),
    default="local",
    help="Where workers start.",
)
needs = click.option(
    "--needs", metavar="RESOURCE", multiple=True, help="Only on a host that has this. Repeatable."
)
report_back = click.option(
    "--report-back", is_flag=True, help="Comment on the issue when its task is done."
)
timeout = click.option(
    "--timeout", type=TIMEOUT, metavar="D", help="Stop waiting after this long; the work goes on."
)


def several(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def described(function: F) -> F:
    """The options that say more about a task, and bound it."""
    decorate: Callable[[F], F] = several(
        click.option("--body", metavar="TEXT", help="The details."),
        click.option(
            "--body-file",
            type=TEXT_FILE,
            metavar="FILE",
            help="Read the details from a file; - is stdin.",
        ),
        click.option(
            "--priority",
            type=click.IntRange(-(2**31) + 1, 2**31 - 1),
            metavar="N",
            help="Higher runs first.",
        ),
        click.option(
            "--attempts",
            type=click.IntRange(1, 2**31 - 1),
            metavar="N",
            help="Runs before it asks you.",
        ),
        click.option(
            "--max-runtime",
            type=DURATION,
            metavar="D",
            help="Stop a run after this long, such as 30m.",
        ),
        click.option(
            "--ask-after",
            type=DURATION,
            metavar="D",
            help="Ask whether to keep waiting after this long.",
        ),
        click.option("--model", metavar="M", help="The agent's model."),
        click.option(
            "--skill", metavar="NAME|PATH", multiple=True, help="A skill for the agent. Repeatable."
        ),
        click.option(
            "--budget", type=DOLLARS, help="What it may spend, with its steps and subtasks."
        ),
    )
    return decorate(function)


def filters(function: F) -> F:
    statuses = click.Choice(list(map(str, Status)), case_sensitive=False)
    decorate: Callable[[F], F] = several(
        click.option(
            "--status",
            type=statuses,
            multiple=True,
            metavar="S",
            help="Only in this state. Repeatable.",
        ),
        click.option("--to", type=PROFILE, help="Only this profile's."),
        click.option("--tenant", metavar="NAME", help="Only this tenant's."),
        click.option("--search", metavar="TEXT", help="Words in the title or body."),
        click.option("--fleet", type=ID, help="Only this fleet's."),
    )
    return decorate(function)


def filter_of(narrow: dict[str, Any]) -> "Filter":
    from tasuki.store.listings import Filter

    rest = {name: value for name, value in narrow.items() if name not in ("status", "to")}
    return Filter(tuple(map(Status, narrow["status"])), narrow["to"] and key(narrow["to"]), **rest)


def text_of(given: str | None, file: IO[str] | None, limit: int) -> str | None:
    """Reads only a little past the limit: the board refuses it by name."""
    if file is None:
        return given
    if given is not None:
        raise click.UsageError("Give the text or a file with it, not both.")
    try:
        return file.read(limit + 1)
    except UnicodeDecodeError:
        raise Invalid(f"{file.name} is not UTF-8. Save it as UTF-8.") from None


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}
