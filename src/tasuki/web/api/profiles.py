"""Profiles, with their grants and their memory."""

from typing import Any

from fastapi import APIRouter, Response

from tasuki.board.documents import note_document
from tasuki.desk import profiles
from tasuki.web.api import bodies
from tasuki.web.api.bodies import IdInPath, Limit, Position, Text
from tasuki.web.api.tasks import paged
from tasuki.web.visits import Here, Visit

router = APIRouter(prefix="/profiles", tags=["profiles"])


@router.get("")
def list_profiles(visit: Here) -> list[dict[str, Any]]:
    return profiles.outlines(visit.board, visit.drafter.catalog())


@router.get("/{name}")
def show_profile(visit: Here, name: Text) -> dict[str, Any]:
    return profiles.show(visit.board, visit.drafter.catalog(), name)


@router.delete("/{name}/grants/{id}", status_code=204)
def revoke_grant(visit: Here, name: Text, id: IdInPath) -> None:
    visit.board.revoke(visit.drafter.catalog().entry(name)[1].source, id)


@router.get("/{name}/notes")
def list_notes(
    visit: Here,
    response: Response,
    name: Text,
    tenant: Text | None = None,
    search: Text | None = None,
    repo: Text | None = None,
    limit: Limit = 50,
    offset: Position = 0,
) -> list[dict[str, Any]]:
    notes = visit.board.recall(_mind(visit, name), tenant, search, profiles.note_repo(visit.gateway.cwd, repo))
    paged(visit.request, response, offset + limit, len(notes))
    return list(map(note_document, notes[offset : offset + limit]))


@router.post("/{name}/notes", status_code=201)
def add_note(visit: Here, name: Text, body: bodies.Note) -> dict[str, Any]:
    repo = profiles.note_repo(visit.gateway.cwd, body.repo)
    return note_document(visit.board.remember(_mind(visit, name), body.tenant, body.text, repo))


@router.put("/{name}/notes/{id}")
def correct_note(visit: Here, name: Text, id: IdInPath, body: bodies.Correction) -> dict[str, Any]:
    return note_document(visit.board.correct_note(_mind(visit, name), None, id, body.text, body.seen))


@router.post("/{name}/notes/{id}/share")
def share_note(visit: Here, name: Text, id: IdInPath, undo: bool = False) -> dict[str, Any]:
    """Make a note available in every repository. With `undo`, keep it to its own again."""
    [note] = visit.board.share_notes(_mind(visit, name), None, [id], shared=not undo)
    return note_document(note)


@router.delete("/{name}/notes/{id}", status_code=204)
def delete_note(visit: Here, name: Text, id: IdInPath) -> None:
    visit.board.forget(_mind(visit, name), None, [id])


def _mind(visit: Visit, name: str) -> str:
    return profiles.mind(visit.board, visit.drafter.catalog(), name)
