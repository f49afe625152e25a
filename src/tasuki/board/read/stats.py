"""Spend, outcomes and durations."""

from collections import Counter
from itertools import groupby, pairwise
from typing import Any

from tasuki.board import budgets
from tasuki.board.transaction import Transaction, reads
from tasuki.domain import times
from tasuki.store import listings, runs

_DAY_AND_A_HALF = 36 * 3600 * 1000


@reads
def get_stats(tx: Transaction, since: int = 0) -> dict[str, Any]:
    rows = runs.totals(tx.db, since)
    profiles = [
        {"profile": name} | _sum(list(own)) for name, own in groupby(rows, key=lambda row: row[0])
    ]
    [(start, end)] = _last_days(tx, 1)
    today = {
        "cost_usd": round(runs.spent_between(tx.db, start, end), 6),
        "budget_usd": budgets.allowed_today(tx),
    }
    return {"tasks": listings.count_all(tx.db), **_sum(rows), "today": today, "profiles": profiles}


@reads
def get_daily_stats(tx: Transaction, amount: int) -> dict[str, Any]:
    """Return the figures of the last days. Money counts on the day that it was spent."""
    days = _last_days(tx, amount)
    figures = [
        {
            "day": times.day(start, tx.budget_zone),
            "runs": runs.started_between(tx.db, start, end),
            "cost_usd": round(runs.spent_between(tx.db, start, end), 6),
            "done": listings.count_done(tx.db, start, end),
        }
        for start, end in days
    ]
    return get_stats(tx, since=days[0][0]) | {"days": figures}


def _last_days(tx: Transaction, amount: int) -> list[tuple[int, int]]:
    """Return the start and end of each day up to today, in the time zone of the daily budget."""
    midnights = [times.next_midnight(tx.now, tx.budget_zone)]
    for _ in range(amount):
        # A day can have 23 or 25 hours, so this looks forward from about noon of the day before it.
        midnights.append(times.next_midnight(midnights[-1] - _DAY_AND_A_HALF, tx.budget_zone))
    return list(pairwise(reversed(midnights)))


def _sum(rows: list[Any]) -> dict[str, Any]:
    outcomes: Counter[str] = Counter()
    for _, outcome, amount, *_ in rows:
        if amount:
            outcomes[outcome or "running"] += amount
    tokens, costs, estimates, spent, longest = (
        [row[column] or 0 for row in rows] for column in range(3, 8)
    )
    ended = outcomes.total() - outcomes.get("running", 0)
    return {
        "runs": outcomes.total(),
        "outcomes": dict(outcomes.most_common()),
        "tokens": sum(tokens),
        "cost_usd": round(sum(costs), 6),
        "cost_estimated": any(estimates),
        "mean_seconds": round(sum(spent) / ended / 1000, 3) if ended else None,
        "longest_seconds": max(longest) / 1000 if ended else None,
    }
