"""The profiles command and its subcommands, and the memory command."""

from typing import Any

import click

from tasuki.board.read.serializers import note_document
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import OTHER_ID, PROFILE
from tasuki.cli.profile_texts import (
    describe_notes,
    describe_profile,
    describe_scope,
    grant_table,
    profile_table,
)
from tasuki.config.catalog import Catalog
from tasuki.domain.memory import Note
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Access
from tasuki.domain.text import count
from tasuki.services import grants, new_profiles, profiles
from tasuki.services.notes import ProfileNotes


@command("profiles", "", "--skipped --json", "show reviewer", group=True)
@options.repo
@click.option("--skipped", is_flag=True, help="Only the files that are not used, and why.")
def group(app: App, repo: str | None, skipped: bool) -> None:
    """List the profiles that apply here, with their files and their load.

    Agent files of Claude Code, Codex, Gemini CLI and OpenCode count too, without being copied.
    """
    catalog = app.builder.catalog(repo)
    if skipped:
        files = [{"source": str(path), "reason": str(error)} for path, error in catalog.skipped()]
        app.reply(files, "\n".join(file["reason"] for file in files) or "No file was skipped.")
        return

    outlines = profiles.outlines(app.board, catalog)
    app.reply(outlines, lambda: _describe_all(app, outlines))
    for _, error in catalog.skipped():
        output.note(Message("configuring.file_skipped", error=error))


def _describe_all(app: App, outlines: list[dict[str, Any]]) -> str:
    sections = [profile_table(outlines)]
    sandbox_grants = grants.of_sandbox(app.board)
    if sandbox_grants:
        command_line = app.hint("profiles grants --revoke GRANT")
        sections.append(str(Message("sandbox_grants.listed", command=command_line)))
        sections.append(grant_table(sandbox_grants))
    return "\n\n".join(sections)


@command("show", "reviewer", "claude:planner", under=group)
@click.argument("name", type=PROFILE)
@options.repo
def show(app: App, name: str, repo: str | None) -> None:
    """Show a profile: its rights, what of its file does not apply, and its instructions."""
    profile = profiles.show(app.board, app.builder.catalog(repo), name)
    app.reply(profile, describe_profile(profile))


@command(
    "create",
    'reviewer --runner codex --access read-only --instructions "Report only what is wrong."',
    "planner --from claude:planner",
    under=group,
)
@click.argument("name")
@click.option(
    "--from",
    "original",
    type=PROFILE,
    metavar="PROFILE|PATH",
    help="Start from this profile, or this file.",
)
@click.option(
    "--description", metavar="TEXT", help="What it is for. Agents that hand out work choose by it."
)
@click.option("--instructions", metavar="TEXT")
@click.option("--runner", metavar="RUNNER")
@click.option("--command", metavar="SHELL", help="For the runners acp and command.")
@click.option("--model", metavar="M")
@click.option("--access", type=click.Choice([access.value for access in Access]))
@click.option("--sandbox/--no-sandbox", default=None, help="Run it inside the sandbox, or outside.")
@click.option(
    "--mcp", metavar="SERVER[/TOOL]", multiple=True, help="Give it these MCP tools. Repeatable."
)
@click.option(
    "--fallback", metavar="RUNNER", multiple=True, help="Takes over at a quota. Repeatable."
)
@click.option(
    "--repo",
    type=options.FOLDER,
    metavar="PATH",
    help="Write it into this repository, not your home.",
)
def create(app: App, name: str, original: str | None, repo: str | None, **settings: Any) -> None:
    """Write a new profile's file. With the name of a built-in role, it replaces that role."""
    catalog = app.builder.catalog(repo)
    path = new_profiles.create(
        catalog, name, original, options.given_values(settings), in_repo=bool(repo)
    )
    app.print_notices()

    fresh_catalog = Catalog(catalog.home, catalog.repo)  # The first has not read the new file.
    [outline] = profiles.outlines(app.board, fresh_catalog, [path.stem])
    example = app.hint(f'add "@{path.stem} …"')
    text = f"Wrote {path}\nIts body is the instructions. Give it work with `{example}`."
    app.reply(outline, text)


@command("revoke", "implementer", "implementer 3", under=group)
@click.argument("name", type=PROFILE)
@click.argument("grant", type=OTHER_ID, required=False)
@options.repo
def revoke(app: App, name: str, grant: int | None, repo: str | None) -> None:
    """Take back what `always` has granted a profile: one grant, or all.

    `tasuki profiles grants` takes back what has been opened in the sandbox.
    """
    revoked = grants.revoke(app.board, app.builder.catalog(repo), name, grant)
    documents = [{"id": item.id, "wish": str(item.permission.message)} for item in revoked]
    app.reply(documents, f"Took back {count(len(revoked), 'grant')}.")


@command("grants", "", "--revoke 3", under=group)
@click.option(
    "--revoke", type=OTHER_ID, metavar="GRANT", multiple=True, help="Take a grant back. Repeatable."
)
def sandbox_grants(app: App, revoke: tuple[int, ...]) -> None:
    """List or take back the hosts, paths and ports that `allow` has opened in the sandbox."""
    if revoke:
        revoked = grants.revoke_in_sandbox(app.board, revoke)
        app.reply(revoked, f"Took back {count(len(revoked), 'grant')}.")
        return
    listed = grants.of_sandbox(app.board)
    if listed:
        app.reply(listed, grant_table(listed))
    else:
        app.reply(listed, str(Message("sandbox_grants.none")))


@command(
    "memory",
    "reviewer",
    "support --tenant acme --search 締め日",
    'support --edit 12 "Invoices close on the 20th."',
    "reviewer --share 12",
)
@click.argument("profile", type=PROFILE)
@click.option("--tenant", metavar="NAME", help="Only this tenant's notes. Default: all are shown.")
@click.option(
    "--repo",
    type=options.FOLDER,
    metavar="PATH",
    help="List or add notes for this repository only.",
)
@click.option("--search", metavar="TEXT", help="The notes that match these words, best first.")
@click.option("--add", metavar="TEXT", help="Write a note. Without --repo, it is shared.")
@click.option("--edit", type=(OTHER_ID, str), metavar="NOTE TEXT", help="Correct a note.")
@click.option(
    "--delete", type=OTHER_ID, metavar="NOTE", multiple=True, help="Delete a note. Repeatable."
)
@click.option(
    "--share",
    type=OTHER_ID,
    metavar="NOTE",
    multiple=True,
    help="Use a note in every repository. Repeatable.",
)
@click.option(
    "--unshare",
    type=OTHER_ID,
    metavar="NOTE",
    multiple=True,
    help="Keep a note to its repository. Repeatable.",
)
def memory(
    app: App,
    profile: str,
    tenant: str | None,
    repo: str | None,
    search: str | None,
    add: str | None,
    edit: tuple[int, str] | None,
    delete: tuple[int, ...],
    share: tuple[int, ...],
    unshare: tuple[int, ...],
) -> None:
    """Read, correct, share and delete the notes that a profile keeps.

    A note stays with the repository that the profile wrote it in, until you share it.
    """
    actions = [search, add is not None, edit, delete, share, unshare]
    if len([action for action in actions if action]) > 1:
        raise options.usage_error(Message("configuring.one_memory_action"))
    names_notes = edit or delete or share or unshare
    if names_notes and repo is not None:
        raise options.usage_error(Message("configuring.repo_with_note_id"))
    app.creates = add is not None

    memory = ProfileNotes(app.board, app.builder, profile, tenant)
    if add is not None:
        _print_saved(app, memory.add(add, repo))
    elif not names_notes:
        notes = memory.find(search, repo)
        app.reply(_documents(notes), lambda: describe_notes(notes))
    elif edit:
        _print_saved(app, memory.correct(*edit))
    elif delete:
        notes = memory.delete(delete)
        app.reply(_documents(notes), f"Deleted {count(len(notes), 'note')}.")
    else:
        notes = memory.share(share or unshare, undo=bool(unshare))
        app.reply(_documents(notes), describe_notes(notes))


def _print_saved(app: App, note: Note) -> None:
    app.reply(note_document(note), f"Kept as note {note.id}, {describe_scope(note)}.")


def _documents(notes: list[Note]) -> list[dict[str, Any]]:
    return [note_document(note) for note in notes]
