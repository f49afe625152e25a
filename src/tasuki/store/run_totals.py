"""Adds up the number, the cost and the duration of runs."""

from tasuki.domain.immutable import immutable
from tasuki.store.database import Database


@immutable
class Totals:
    """The sums of some runs that have the same profile and outcome."""

    profile: str
    outcome: str | None  # It is None for live runs.
    runs: int
    tokens: int
    cost_usd: float
    known_costs: int  # This many costs are in that sum. A cost of 0 is known too.
    cost_estimated: int  # It is 1 if any of the costs is an estimate, and otherwise 0.
    duration_ms: int
    longest_ms: int


def by_profile_and_outcome(db: Database, since: int) -> list[Totals]:
    """Return the totals of the runs since a time, ordered by profile.

    Runs that started earlier have totals of their own, with only what they have spent since then.
    """
    sql = """
        SELECT profile, outcome, count(*), sum(tokens), sum(cost_usd), count(cost_usd),
               max(cost_estimated), sum(ended_at - started_at), max(ended_at - started_at)
        FROM runs WHERE started_at >= ? GROUP BY profile, outcome
        UNION ALL
        SELECT profile, outcome, 0, 0, sum(charges.cost_usd), count(*), max(cost_estimated), 0, 0
        FROM charges JOIN runs ON runs.id = charges.run
        WHERE at >= ? AND started_at < ? GROUP BY profile, outcome
        ORDER BY 1, 2"""
    totals = []
    for profile, outcome, *sums in db.rows(sql, since, since, since):
        # A sum of nothing but NULL is NULL.
        numbers = [number or 0 for number in sums]
        totals.append(Totals(profile, outcome, *numbers))
    return totals


def spent_between(db: Database, since: int, until: int) -> float:
    """Return the US dollars that runs spent in this time, whenever they started."""
    sql = "SELECT coalesce(sum(cost_usd), 0) FROM charges WHERE at >= ? AND at < ?"
    return float(db.value(sql, since, until))


def started_between(db: Database, since: int, until: int) -> int:
    """Count the runs that started in this time."""
    sql = "SELECT count(*) FROM runs WHERE started_at >= ? AND started_at < ?"
    return int(db.value(sql, since, until))
