"""Adds up what runs have cost, how they ended and how long they took."""

from collections import Counter
from itertools import groupby, pairwise
from typing import Any

from tasuki.board import budgets
from tasuki.board.transaction import Transaction, reads
from tasuki.domain import times
from tasuki.store import listings, run_totals
from tasuki.store.run_totals import Totals

_DAY_AND_A_HALF_MS = 36 * 3600 * 1000
_COST_DIGITS = 6


@reads
def get_stats(tx: Transaction, since: int = 0) -> dict[str, Any]:
    """Return the figures of the runs since a time, for the whole board and for each profile."""
    totals = run_totals.by_profile_and_outcome(tx.db, since)
    profiles = [
        {"profile": profile} | _add_up(list(profile_totals))
        for profile, profile_totals in groupby(totals, key=lambda total: total.profile)
    ]

    [(start, end)] = _last_days(tx, 1)
    today = {"cost_usd": _spent(tx, start, end), "budget_usd": budgets.allowed_today(tx)}
    return {
        "tasks": listings.count_all(tx.db),
        **_add_up(totals),
        "today": today,
        "profiles": profiles,
    }


@reads
def get_daily_stats(tx: Transaction, amount: int) -> dict[str, Any]:
    """Return the figures of the last `amount` days. Money counts on the day that it was spent."""
    days = _last_days(tx, amount)
    figures = [
        {
            "day": times.day(start, tx.budget_zone),
            "runs": run_totals.started_between(tx.db, start, end),
            "cost_usd": _spent(tx, start, end),
            "done": listings.count_done(tx.db, start, end),
        }
        for start, end in days
    ]
    first_midnight, _ = days[0]
    return get_stats(tx, since=first_midnight) | {"days": figures}


def _spent(tx: Transaction, start: int, end: int) -> float:
    return _rounded(run_totals.spent_between(tx.db, start, end))


def _rounded(cost: float) -> float:
    """Round a sum. Estimates that a reported cost of 0 has replaced can leave a "-0.0"."""
    return round(cost, _COST_DIGITS) or 0.0


def _last_days(tx: Transaction, amount: int) -> list[tuple[int, int]]:
    """Return the start and end of each day up to today, in the time zone of the daily budget."""
    midnights = [times.next_midnight(tx.now, tx.budget_zone)]
    for _ in range(amount):
        # A day can have 23 or 25 hours, so this looks forward from about noon of the day before.
        midnights.append(times.next_midnight(midnights[-1] - _DAY_AND_A_HALF_MS, tx.budget_zone))
    return list(pairwise(reversed(midnights)))


def _add_up(totals: list[Totals]) -> dict[str, Any]:
    outcomes: Counter[str] = Counter()
    for total in totals:
        if total.runs:
            outcomes[total.outcome or "running"] += total.runs

    ended_runs = outcomes.total() - outcomes["running"]
    mean_seconds = None
    longest_seconds = None
    if ended_runs:
        mean_seconds = round(sum(total.duration_ms for total in totals) / ended_runs / 1000, 3)
        longest_seconds = max(total.longest_ms for total in totals) / 1000

    return {
        "runs": outcomes.total(),
        "outcomes": dict(outcomes.most_common()),
        "tokens": sum(total.tokens for total in totals),
        "cost_usd": _rounded(sum(total.cost_usd for total in totals)),
        "cost_known": any(total.known_costs for total in totals),
        "cost_estimated": any(total.cost_estimated for total in totals),
        "mean_seconds": mean_seconds,
        "longest_seconds": longest_seconds,
    }
