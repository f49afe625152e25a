"""Profiles, with their grants and their memory."""

from typing import Any

from fastapi import APIRouter, Response

from tasuki.board import memory
from tasuki.board.memory import delete_notes, find_notes, share_notes
from tasuki.board.permissions import revoke_grants
from tasuki.board.read.serializers import note_document
from tasuki.services import profiles
from tasuki.web.api import bodies
from tasuki.web.api.bodies import IdInPath, Limit, Position, Text
from tasuki.web.api.tasks import paged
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
    revoke_grants(ctx.board, ctx.builder.catalog().entry(name)[1].source, id)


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
    notes = find_notes(
        ctx.board, _mind(ctx, name), tenant, search, profiles.note_repo(ctx.gateway.cwd, repo)
    )
    paged(ctx.request, response, offset + limit, len(notes))
    return list(map(note_document, notes[offset : offset + limit]))


@router.post("/{name}/notes", status_code=201)
def add_note(ctx: Context, name: Text, body: bodies.Note) -> dict[str, Any]:
    repo = profiles.note_repo(ctx.gateway.cwd, body.repo)
    return note_document(memory.add_note(ctx.board, _mind(ctx, name), body.tenant, body.text, repo))


@router.put("/{name}/notes/{id}")
def correct_note(ctx: Context, name: Text, id: IdInPath, body: bodies.Correction) -> dict[str, Any]:
    return note_document(
        memory.correct_note(ctx.board, _mind(ctx, name), None, id, body.text, body.seen)
    )


@router.post("/{name}/notes/{id}/share")
def share_note(ctx: Context, name: Text, id: IdInPath, undo: bool = False) -> dict[str, Any]:
    """Make a note available in every repository. With `undo`, keep it to its own again."""
    [note] = share_notes(ctx.board, _mind(ctx, name), None, [id], shared=not undo)
    return note_document(note)


@router.delete("/{name}/notes/{id}", status_code=204)
def delete_note(ctx: Context, name: Text, id: IdInPath) -> None:
    delete_notes(ctx.board, _mind(ctx, name), None, [id])


def _mind(ctx: RequestContext, name: str) -> str:
    return profiles.memory_key(ctx.board, ctx.builder.catalog(), name)
