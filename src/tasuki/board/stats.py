"""Spend, outcomes and durations."""

from collections import Counter
from itertools import groupby
from typing import Any

from tasuki.board import caps
from tasuki.board.connection import Transaction
from tasuki.domain import times
from tasuki.store import listings, runs


def stats(tx: Transaction, since: int = 0) -> dict[str, Any]:
    rows = runs.totals(tx.db, since)
    spent, allowed = caps.spent_today(tx)
    profiles = [{"profile": name} | _sum(list(own)) for name, own in groupby(rows, key=lambda row: row[0])]
    today = {"cost_usd": round(spent, 6), "budget_usd": allowed}
    return {"tasks": listings.count_all(tx.db), **_sum(rows), "today": today, "profiles": profiles}


def by_day(tx: Transaction, amount: int) -> dict[str, Any]:
    """The last days, by this machine's calendar. A run's cost counts on the day that it started."""
    found, until = [], times.next_midnight(tx.now)
    for _ in range(amount):
        since = times.midnight(until - 1)
        started, cost = runs.spent_between(tx.db, since, until)
        done = listings.count_done(tx.db, since, until)
        found.append({"day": times.day(since), "runs": started, "cost_usd": round(cost, 6), "done": done})
        until = since
    return stats(tx, until) | {"days": found[::-1]}


def _sum(rows: list[Any]) -> dict[str, Any]:
    outcomes: Counter[str] = Counter()
    for _, outcome, amount, *_ in rows:
        outcomes[outcome or "running"] += amount
    tokens, costs, estimates, spent, longest = ([row[column] or 0 for row in rows] for column in range(3, 8))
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
