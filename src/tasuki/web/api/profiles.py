"""Routes for profiles, with their grants and their memory."""

from typing import Any

from fastapi import APIRouter, Response

from tasuki.board.read.serializers import note_document
from tasuki.services import grants, profiles
from tasuki.services.notes import ProfileNotes
from tasuki.web.api import bodies
from tasuki.web.api.bodies import IdInPath, Limit, Position, Text
from tasuki.web.api.paging import set_page_headers
from tasuki.web.dependencies import Context, RequestContext

router = APIRouter(prefix="/profiles", tags=["profiles"])


@router.get("")
def list_profiles(ctx: Context) -> list[dict[str, Any]]:
    return profiles.outlines(ctx.board, ctx.builder.catalog())


@router.get("/{name}")
def show_profile(ctx: Context, name: Text) -> dict[str, Any]:
    return profiles.show(ctx.board, ctx.builder.catalog(), name)


@router.delete("/{name}/grants/{id}", status_code=204)
def revoke_grant(ctx: Context, name: Text, id: IdInPath) -> None:
    grants.revoke(ctx.board, ctx.builder.catalog(), name, id)


@router.get("/{name}/notes")
def list_notes(
    ctx: Context,
    response: Response,
    name: Text,
    tenant: Text | None = None,
    search: Text | None = None,
    repo: Text | None = None,
    limit: Limit = 50,
    offset: Position = 0,
) -> list[dict[str, Any]]:
    notes = _notes_of(ctx, name, tenant).find(search, repo)
    set_page_headers(ctx.request, response, offset + limit, len(notes))
    return [note_document(note) for note in notes[offset : offset + limit]]


@router.post("/{name}/notes", status_code=201)
def add_note(ctx: Context, name: Text, body: bodies.Note) -> dict[str, Any]:
    return note_document(_notes_of(ctx, name, body.tenant).add(body.text, body.repo))


@router.put("/{name}/notes/{id}")
def correct_note(ctx: Context, name: Text, id: IdInPath, body: bodies.Correction) -> dict[str, Any]:
    return note_document(_notes_of(ctx, name).correct(id, body.text, body.seen))


@router.post("/{name}/notes/{id}/share")
def share_note(ctx: Context, name: Text, id: IdInPath, undo: bool = False) -> dict[str, Any]:
    """Make a note available in every repository. With `undo`, keep it to its own again."""
    [note] = _notes_of(ctx, name).share([id], undo=undo)
    return note_document(note)


@router.delete("/{name}/notes/{id}", status_code=204)
def delete_note(ctx: Context, name: Text, id: IdInPath) -> None:
    _notes_of(ctx, name).delete([id])


def _notes_of(ctx: RequestContext, name: str, tenant: str | None = None) -> ProfileNotes:
    return ProfileNotes(ctx.board, ctx.builder, name, tenant)
