"""Spend, outcomes and durations."""

from collections import Counter
from itertools import groupby
from typing import Any

from tasuki.board import caps
from tasuki.board.connection import Transaction
from tasuki.store import runs, tasks


def stats(tx: Transaction, since: int = 0) -> dict[str, Any]:
    rows = runs.totals(tx.db, since)
    spent, allowed = caps.spent_today(tx)
    profiles = [{"profile": name} | _sum(list(own)) for name, own in groupby(rows, key=lambda row: row[0])]
    today = {"cost_usd": round(spent, 6), "budget_usd": allowed}
    return {"tasks": tasks.count_by_status(tx.db), **_sum(rows), "today": today, "profiles": profiles}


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
