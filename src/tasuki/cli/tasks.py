"""Commands that change tasks."""

from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID, PROFILE
from tasuki.domain.errors import Refused
from tasuki.domain.limits import Limits
from tasuki.domain.profiles import Profile
from tasuki.domain.states import Status
from tasuki.domain.tasks import Draft, Kind
from tasuki.domain.text import one_line
from tasuki.domain.times import parse_time

_after = click.option("--after", type=ID, multiple=True, required=True, help="The task that comes first. Repeatable.")


@command("edit", '7 --title "Add retry with back-off" --priority 5', "7 --max-runtime 2h")
@click.argument("task", type=ID, metavar="ID")
@click.option("--title")
@options.run
@options.check
@options.described
@options.at
def edit(app: App, task: int, body: str | None, body_file: TextIO | None, at: str | None, **changes: Any) -> None:
    """Change a task. Its next run gets the change."""
    changes["command"], changes["checks"] = changes.pop("run"), changes.pop("check")
    body = options.text_of(body, body_file, app.board.limits.text)
    repo = app.board.job(task).origin.repo
    changes["skills"] = app.drafter.skills(skills, repo) if (skills := changes.pop("skill")) else None
    named = None
    if changes["title"] and not changes["command"]:
        named, changes["title"] = _mentioned(app, changes["title"], repo)
    start_at = parse_time(at, app.board.now()) if at else None
    app.board.edit(task, body=body, start_at=start_at, profile=named, **options.given(changes))
    app.changed(task, "Edited")


@command("assign", "7 implementer")
@click.argument("task", type=ID, metavar="ID")
@click.argument("profile", type=PROFILE)
def assign(app: App, task: int, profile: str) -> None:
    """Give a task to a profile, as that profile's file is now."""
    app.board.assign(task, app.drafter.catalog_of(app.board.job(task).origin.repo).profile(profile))
    app.pass_on_notices()
    app.changed(task, "Assigned")


@command("link", "8 --after 7")
@click.argument("task", type=ID, metavar="ID")
@_after
def link(app: App, task: int, after: tuple[int, ...]) -> None:
    """Make a task wait for another."""
    app.board.link(task, *after)
    app.changed(task, "Linked")


@command("unlink", "8 --after 7")
@click.argument("task", type=ID, metavar="ID")
@_after
def unlink(app: App, task: int, after: tuple[int, ...]) -> None:
    """Take a dependency away."""
    app.board.unlink(task, *after)
    app.changed(task, "Unlinked")


@command("comment", '7 "Keep the old behaviour behind a flag."', '7 "@reviewer Is the locking right?"')
@click.argument("task", type=ID, metavar="ID")
@click.argument("text")
def comment(app: App, task: int, text: str) -> None:
    """Comment on a task. An agent at work on it, and its next briefing, get it.

    One that starts with @PROFILE hands that profile a subtask, whose reply lands in the comments. A TEXT of - is
    read from stdin.
    """
    if text == "-":
        text = options.text_of(None, click.open_file("-", encoding="utf-8-sig"), Limits().text) or ""  # type: ignore[arg-type]
    if app.inside_run:
        from tasuki.tools import line

        line.call("comment", id=task, text=text)
        app.reply(app.show(task), f"Commented on #{task}.")
        return
    job = app.board.job(task)
    profile, request = _mentioned(app, text, job.origin.repo)
    if profile:
        from tasuki.tools.workplace import Workplace

        if (workplace := Workplace(app.board, task)).record.kind is Kind.WORKTREE:
            workplace.save()  # the subtask starts from the files as they are now
        title = one_line(request, min(200, app.board.limits.title)) or f"Look at #{task}"
        subtask = app.board.mention(task, text, Draft(title, request * (request.strip() != title), profile=profile))
        waiting = app.hint(f"wait {subtask}")
        app.reply(app.show(task), f"Asked {profile.name}, as #{subtask}. Its reply lands on #{task}: `{waiting}`")
        app.mention_dispatcher()
        return
    app.board.comment(task, text)
    if job.task.status is Status.RUNNING and not (job.task.by_agent or job.task.workflow):
        output.note(f"#{task} is running, but not as an agent, so only a later run would be told.")
    app.reply(app.show(task), f"Commented on #{task}.")


@command("attach", "7 trace.log")
@click.argument("task", type=ID, metavar="ID")
@click.argument("file", type=options.FILE)
def attach(app: App, task: int, file: Path) -> None:
    """Keep a file on a task. Its runs, and those after it, get a copy."""
    from tasuki.tools import line, toolbox

    if app.inside_run:
        line.require_own(task)
        line.call("attach", path=str(file.absolute()))
    elif file.resolve().parent.parent == app.folder.path.parent:
        raise Refused("A board's own files cannot be attached. `tasuki backup` makes a copy that can.")
    else:
        app.board.attach(task, file.name, toolbox.read_attachment(app.board, file))
    app.reply(app.show(task), f"Attached {file.name} to #{task}.")


@command("archive", "7", "7 --undo")
@click.argument("task", type=ID, metavar="ID")
@click.option("--undo", is_flag=True, help="Show it again.")
def archive(app: App, task: int, undo: bool) -> None:
    """Hide a task that has ended."""
    app.board.archive(task, archived=not undo)
    app.changed(task, "Restored" if undo else "Archived")


def _mentioned(app: App, typed: str, repo: str | None) -> tuple[Profile | None, str]:
    from tasuki.config import mentions

    catalog = app.drafter.catalog_of(repo)
    name, rest = mentions.split(typed, catalog)
    profile = catalog.profile(name) if name else None
    app.pass_on_notices()
    return profile, rest
