"""The `dispatch` command."""

import signal
import sys

import click

from tasuki.board.read.cards import get_board_summary
from tasuki.board.read.records import list_live_runs
from tasuki.board.read.stats import get_stats
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.dispatcher import background
from tasuki.dispatcher.launchers import Launcher, Local
from tasuki.dispatcher.loop import dispatching
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.messages import Message
from tasuki.domain.text import count
from tasuki.notifications import sender


@command("dispatch", "", "--until-idle --jobs 8", "--once", creates=True)
@click.option("--once", is_flag=True, help="Start what can start, and return. For cron.")
@click.option(
    "--until-idle",
    is_flag=True,
    help="Return when nothing more can run without a person or a later --at.",
)
@options.jobs
@options.launcher
@click.option("--background", "lock", type=int, hidden=True)
def dispatch(
    app: App, once: bool, until_idle: bool, jobs: int | None, launcher: str, lock: int | None
) -> None:
    """Start workers for ready tasks.

    Without an option it keeps running. Stopping it stops no run, and the next dispatcher takes
    them over.
    """
    if once and until_idle:
        raise click.UsageError(
            str(Message("command_line.not_both", first="--once", second="--until-idle"))
        )
    board = app.board
    jobs = jobs or board.limits.jobs
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if lock is not None:
        background.work(board, lock, jobs)
        return

    started_at = board.now()
    with dispatching(board, jobs, launcher_named(app, launcher)) as dispatcher:
        try:
            if once:
                dispatcher.run_once()
            elif until_idle:
                dispatcher.work(lambda outlook: outlook.busy)
            else:
                output.note(Message("dispatcher.started", board=board.folder.name, jobs=jobs))
                dispatcher.work(lambda _: True)
            sender.await_delivery(board)
        except KeyboardInterrupt:
            output.note("")
    _print_summary(app, started_at)


def launcher_named(app: App, name: str) -> Launcher:
    if name == "local":
        return Local(app.board)
    if not app.board.shared:
        raise Refused("dispatcher.ray_needs_postgres")
    try:
        from tasuki.dispatcher.ray import Ray
    except ImportError:
        raise ProgramFailed("dispatcher.ray_not_installed") from None
    return Ray(app.board)


def _print_summary(app: App, started_at: int) -> None:
    running = len(list_live_runs(app.board))
    questions = get_board_summary(app.board).questions
    ended = get_stats(app.board, started_at)["outcomes"]
    ended.pop("running", None)

    sentences = []
    if ended:
        outcomes = ", ".join(f"{amount:,} {outcome}" for outcome, amount in ended.items())
        sentences.append(f"Runs: {outcomes}.")
    sentences.append(f"{count(running, 'run')} under way.")
    if questions:
        sentences.append(f"{count(questions, 'question')} for you: {app.hint('inbox')}")
    app.reply({"ended": ended, "running": running, "questions": questions}, " ".join(sentences))
