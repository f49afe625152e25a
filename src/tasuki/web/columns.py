"""Reads the board's columns, for the board's page and for each drawer that opens over it."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Query

from tasuki.board.read.cards import Lane, list_lanes
from tasuki.domain.states import Status
from tasuki.services import profiles
from tasuki.store.listings import Filter, Grouping
from tasuki.web.api.bodies import Position, Text
from tasuki.web.dependencies import Context
from tasuki.web.hand_edits import Card

# A column shows this many cards: usually, in a lane, and when it is the only one on the page.
_CARDS_IN_COLUMN = 20
_CARDS_IN_LANE = 4
_CARDS_IN_ONLY_COLUMN = 60

_GROUPINGS: dict[str | None, Grouping] = {"profile": "assignee", "tenant": "tenant"}


def _read_columns(
    ctx: Context,
    search: Text | None = None,
    to: Text | None = None,
    tenant: Text | None = None,
    fleet: Annotated[int | None, Query(ge=1, le=2**53)] = None,
    status: Status | None = None,
    archived: bool = False,
    lanes: Literal["profile", "tenant"] | None = None,
    offset: Position = 0,
) -> dict[str, Any]:
    """Return the variables of board.html. FastAPI takes the arguments from the query."""
    statuses: tuple[Status, ...] = ()
    page_size = _CARDS_IN_COLUMN
    skipped_cards = 0
    if status:
        statuses = (status,)
        page_size = _CARDS_IN_ONLY_COLUMN
        skipped_cards = offset
    if lanes:
        page_size = _CARDS_IN_LANE

    # A step has a card of its own only among the work of its profile.
    by_profile = lanes == "profile" or bool(to)
    wanted = Filter(statuses, to, tenant, search, archived, fleet, steps=by_profile)
    grouping = _GROUPINGS.get(lanes)
    shown_lanes, more_lanes = list_lanes(ctx.board, wanted, grouping, page_size, skipped_cards)
    ctx.apply_hand_edits(_cards_in(shown_lanes), beneath_drawer=ctx.request.url.path != "/")

    return {
        "lanes": shown_lanes,
        "more_lanes": more_lanes,
        "page_size": page_size,
        "offset": offset,
        "profiles": profiles.usable_names(ctx.builder.catalog()),
    }


def _cards_in(lanes: list[Lane]) -> list[Card]:
    cards = []
    for lane in lanes:
        for column in lane.columns:
            cards += column.cards
    return cards


Columns = Annotated[dict[str, Any], Depends(_read_columns)]
