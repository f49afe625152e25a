"""Commands about profiles: their files, their grants and their memory."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tasuki.board.memory import add_note, correct_note, delete_notes, find_notes, share_notes
from tasuki.board.permissions import revoke_grants
from tasuki.board.read.serializers import note_document
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID, PROFILE
from tasuki.config import profiles as profile_files
from tasuki.config.catalog import Catalog
from tasuki.domain import fields, times
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.memory import Note
from tasuki.domain.profiles import Access, Profile, key
from tasuki.domain.text import count, one_line
from tasuki.services import profiles as services_profiles
from tasuki.services.profiles import memory_key, note_repo, outlines


@command("profiles", "", "--skipped --json", "show reviewer", group=True)
@options.repo
@click.option("--skipped", is_flag=True, help="Only the files that are not in force, and why.")
def profiles(app: App, repo: str | None, skipped: bool) -> None:
    """List the profiles in force here, with their files and their load.

    Agent files of Claude Code, Codex, Gemini CLI and OpenCode count too, where they lie.
    """
    catalog = app.builder.catalog(repo)
    reasons = [{"source": str(path), "reason": str(error)} for path, error in catalog.skipped()]
    if skipped:
        app.reply(reasons, "\n".join(item["reason"] for item in reasons) or "No file was skipped.")
        return
    found = outlines(app.board, catalog)
    rows = (
        [
            item["name"],
            item["runner"],
            item["access"],
            _busy(item),
            one_line(item["description"]),
            item["source"],
        ]
        for item in found
    )
    app.reply(
        found,
        lambda: output.table(["NAME", "RUNNER", "ACCESS", "LOAD", "DESCRIPTION", "SOURCE"], rows),
    )
    for item in reasons:
        output.note(f"Skipped {item['reason']}")


@command("show", "reviewer", "claude:planner", under=profiles)
@click.argument("name", type=PROFILE)
@options.repo
def show(app: App, name: str, repo: str | None) -> None:
    """Show a profile: its rights, what of its file does not apply, and its instructions."""
    found = services_profiles.show(app.board, app.builder.catalog(repo), name)
    facts = {
        name: value
        for name, value in found.items()
        if name not in ("load", "grants", "remarks", "instructions")
    }
    lines = [
        f"{name.replace('_', ' ').capitalize():<13} {', '.join(value) if isinstance(value, list) else value}"
        for name, value in (facts | {"load": _busy(found)}).items()
        if value
    ]
    lines += [
        f"{'Always may':<13} {grant['wish']}  (grant {grant['id']})" for grant in found["grants"]
    ]
    lines += [f"{'Remark':<13} {remark}" for remark in found["remarks"]]
    app.reply(found, "\n".join([*lines, "", output.indented(found["instructions"])]))


@command(
    "create",
    'reviewer --runner codex --access read-only --instructions "Report only what is wrong."',
    "planner --from claude:planner",
    under=profiles,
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
@click.option("--access", type=click.Choice(list(map(str, Access))))
@click.option(
    "--fallback", metavar="RUNNER", multiple=True, help="Takes over at a quota. Repeatable."
)
@click.option(
    "--repo",
    type=options.FOLDER,
    metavar="PATH",
    help="Write it into this repository, not your home.",
)
def create(app: App, name: str, original: str | None, repo: str | None, **given: Any) -> None:
    """Write a new profile's file. With the name of a stock role, it takes that role's place."""
    catalog = app.builder.catalog(repo)
    if not re.fullmatch(r"\w[\w.-]*", key(name)):
        raise Invalid(f"{name!r} cannot name a file. Use letters, digits and '-'.")
    base = Profile(name)
    if original and "/" in original:
        base = profile_files.read(Path(original))
    elif original:  # as it would run, so that nothing untrusted becomes the user's own
        written, running = catalog.entry(original)[1], catalog.profile(original)
        skills = tuple(Path(folder).name for folder in running.skills)
        base = replace(
            running,
            runner=written.runner and running.runner,
            skills=skills,
            fallback=written.fallback,
        )
    changes = options.given(given)
    typed = fields.read(Profile, changes | {"name": name})
    base = base.on(typed.runner) if typed.runner and base.runner else base
    profile = replace(base, name=key(name), **{field: getattr(typed, field) for field in changes})
    if (base.access, profile.access) == (Access.READ_ONLY, Access.EDIT):
        profile = replace(profile, tools=None)
    if profile.command and not profile.runner:
        profile = replace(profile, runner="command")
    path = (
        (catalog.repo / ".tasuki" if repo and catalog.repo else app.folder.home)
        / "agents"
        / f"{profile.name}.md"
    )
    if path.exists():
        raise Refused(f"{path} is already there. Edit it, or choose another name.")
    profile_files.write(path, profile)
    app.pass_on_notices()
    [made] = outlines(app.board, Catalog(catalog.home, catalog.repo), [profile.name])
    example = app.hint(f'add "@{profile.name} …"')
    app.reply(made, f"Wrote {path}\nIts body is the instructions. Give it work with `{example}`.")


@command("revoke", "implementer", "implementer 3", under=profiles)
@click.argument("name", type=PROFILE)
@click.argument("grant", type=ID, required=False)
@options.repo
def revoke(app: App, name: str, grant: int | None, repo: str | None) -> None:
    """Take back what `always` has granted a profile: one grant, or all."""
    taken = revoke_grants(app.board, app.builder.catalog(repo).entry(name)[1].source, grant)
    app.reply(
        [{"id": item.id, "wish": str(item.permission.message)} for item in taken],
        f"Took back {count(len(taken), 'grant')}.",
    )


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
@click.option("--search", metavar="TEXT", help="The notes that bear on these words, best first.")
@click.option("--add", metavar="TEXT", help="Write a note. Without --repo, it is shared.")
@click.option("--edit", type=(ID, str), metavar="NOTE TEXT", help="Correct a note.")
@click.option("--delete", type=ID, metavar="NOTE", multiple=True, help="Delete a note. Repeatable.")
@click.option(
    "--share",
    type=ID,
    metavar="NOTE",
    multiple=True,
    help="Use a note in every repository. Repeatable.",
)
@click.option(
    "--unshare",
    type=ID,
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
    if sum(map(bool, (search, add is not None, edit, delete, share, unshare))) > 1:
        raise click.UsageError(
            "Give only one of --search, --add, --edit, --delete, --share and --unshare."
        )
    if repo is not None and (edit or delete or share or unshare):
        raise click.UsageError("--repo goes only with --add, --search or the plain list.")
    app.creates = add is not None
    board = app.board
    repo = note_repo(app.builder.cwd, repo)
    profile = memory_key(board, app.builder.catalog(), profile)
    if delete:
        notes = delete_notes(board, profile, tenant, list(delete))
        app.reply(list(map(note_document, notes)), f"Deleted {count(len(notes), 'note')}.")
    elif share or unshare:
        notes = share_notes(board, profile, tenant, [*share, *unshare], shared=bool(share))
        app.reply(list(map(note_document, notes)), "\n".join(map(_described, notes)))
    elif edit:
        note = correct_note(board, profile, tenant, *edit)
        app.reply(note_document(note), f"Kept as note {note.id}, {_reach(note)}.")
    elif add is not None:
        note = add_note(board, profile, tenant, add, repo)
        app.reply(note_document(note), f"Kept as note {note.id}, {_reach(note)}.")
    else:
        notes = find_notes(board, profile, tenant, search, repo)
        app.reply(
            list(map(note_document, notes)),
            lambda: "\n".join(map(_described, notes)) or "No notes.",
        )


def _described(note: Note) -> str:
    facts = [times.day(note.written_at), f"from #{note.task}" if note.task else "by a person"]
    if note.tenant:
        facts.append(f"for {note.tenant}")
    facts.append(_reach(note))
    return f"[{note.id}] {', '.join(facts)}\n{output.indented(note.text)}"


def _reach(note: Note) -> str:
    if note.shared:
        return "shared with every repository"
    if note.repo:
        return f"only in {note.repo}"
    return "only for tasks without a repository"


def _busy(profile: dict[str, Any]) -> str:
    return (
        ", ".join(f"{amount} {status}" for status, amount in profile["load"].items() if amount)
        or "-"
    )
