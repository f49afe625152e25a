"""What every command shares: its board, its way of answering, and whether it is called from inside a run."""

import os
import shlex
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tasuki.board.read.serializers import show_task
from tasuki.board.read.waiting import needs_dispatcher
from tasuki.cli import output
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.messages import unknown
from tasuki.host import folders
from tasuki.host.folders import BoardFolder

if TYPE_CHECKING:
    from tasuki.board import Board
    from tasuki.config.task_builder import TaskBuilder


class App:
    def __init__(self) -> None:
        self.json = False
        self.board_name: str | None = None
        self.creates = False  # the command may bring a new board into being
        self.dry_run = False

    @cached_property
    def folder(self) -> BoardFolder:
        return folders.chosen(self.board_name)

    @cached_property
    def inside_run(self) -> bool:
        """A project's own tests may use another home, but no board of this one."""
        if (
            not (inside := os.environ.get("TASUKI_INSIDE"))
            or Path(inside).parent != self.folder.path.parent
        ):
            return False
        if Path(inside).name.partition("@")[0] != self.folder.name:
            raise Refused("A run can use only its own board.")
        return True

    @cached_property
    def board(self) -> "Board":
        from tasuki.board import Board, opening
        from tasuki.services.boards import open_board

        folder = self.folder
        self.require_person()
        named = folder.name != folders.DEFAULT_BOARD
        if named and folder.name not in (known := opening.names(folder)):
            output.note(
                f"Creating the board {folder.name!r}."
                if self.creates
                else unknown("board", folder.name, known)
            )
        try:
            return open_board(folder, create=self.creates or not named)
        except Invalid:
            if click.get_current_context().info_name != "cancel":  # spending can always be stopped
                raise
            return Board(folder, create=False)

    @cached_property
    def builder(self) -> "TaskBuilder":
        from tasuki.config.task_builder import TaskBuilder

        return TaskBuilder(
            self.folder.home,
            self.board.now(),
            shared_uid=None if self.dry_run else self.board.shared_uid,
        )

    def require_person(self) -> None:
        from tasuki.services import boards

        boards.require_person(self.folder, f"`{click.get_current_context().command_path}`")

    def hint(self, arguments: str) -> str:
        """A command line that works as it stands in the caller's shell."""
        program = shlex.quote(os.environ.get("TASUKI_COMMAND", "tasuki"))  # ./run sets it
        usual = self.folder.name == (os.environ.get("TASUKI_BOARD") or folders.DEFAULT_BOARD)
        return (
            f"{program} {arguments}"
            if usual
            else f"{program} --board {self.folder.name} {arguments}"
        )

    def reply(self, document: Any, text: str | Callable[[], str]) -> None:
        if self.json:
            output.json(document)
        elif shown := text if isinstance(text, str) else text():
            output.say(shown)

    def show(self, task_id: int | None) -> dict[str, Any]:
        if self.inside_run:
            from tasuki.agent_tools import socket

            return dict(socket.call("show", id=task_id))
        assert task_id is not None
        return show_task(self.board, task_id)

    def answer(
        self, task_id: int, choice: str | None, note: str | None, to: str | None = None
    ) -> int:
        from tasuki.services import tasks

        return tasks.answer(self.board, self.builder, task_id, choice, note, to)

    def changed(self, task_id: int | None, verb: str) -> None:
        """Print a task that the command created or changed."""
        task = self.show(task_id)
        state = task["status"] + (f", waits {task['waiting']}" if task["waiting"] else "")
        self.reply(task, f"{verb} #{task['id']}: {task['title']} ({state})")
        if not self.inside_run:
            self.mention_dispatcher()

    def mention_dispatcher(self) -> None:
        if needs_dispatcher(self.board):
            output.note(
                f"No dispatcher is running. `{self.hint('dispatch')}` starts one; so does `{self.hint('wait ID')}`."
            )

    def pass_on_notices(self) -> None:
        for notice in self.builder.notices:
            output.note(notice)


def _remember(attribute: str) -> Callable[[click.Context, click.Parameter, Any], None]:
    def callback(ctx: click.Context, _: click.Parameter, value: Any) -> None:
        if value:
            setattr(ctx.ensure_object(App), attribute, value)

    return callback


def _board_names(_ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    from tasuki.board import opening

    return [name for name in opening.names(folders.chosen()) if name.startswith(typed)]


COMMON_OPTIONS = (
    click.Option(
        ["--json"], is_flag=True, expose_value=False, callback=_remember("json"), help="Print JSON."
    ),
    click.Option(
        ["--board"],
        metavar="NAME",
        expose_value=False,
        callback=_remember("board_name"),
        shell_complete=_board_names,
        help="Use another board (or set TASUKI_BOARD).",
    ),
)


def command(
    name: str,
    *examples: str,
    creates: bool = False,
    under: click.Command | None = None,
    group: bool = False,
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that gets the App as its first argument, takes the common options, and shows its examples.

    A group's own function runs when none of the commands `under` it is named.
    """
    path = f"{under.name} {name}" if under else name

    def lines() -> Iterator[str]:
        yield "\b\nExamples:"
        yield from (f"  tasuki {path} {example}".rstrip() for example in examples or [""])

    def decorate(function: Callable[..., None]) -> click.Command:
        settings: dict[str, Any] = (
            {"cls": click.Group, "invoke_without_command": True} if group else {}
        )
        made: click.Command = click.command(name, epilog="\n".join(lines()), **settings)(function)

        def call(**options: Any) -> None:
            context = click.get_current_context()
            app = context.ensure_object(App)
            app.creates = creates
            if not context.invoked_subcommand:
                function(app, **options)

        made.callback = call
        made.params += COMMON_OPTIONS
        if isinstance(under, click.Group):
            under.add_command(made)
        return made

    return decorate
