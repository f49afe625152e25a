"""Stores which agents and models are paused."""

from tasuki.domain.pauses import Pause
from tasuki.domain.states import Cause
from tasuki.store.database import Database


def put(db: Database, pause: Pause) -> None:
    """Store a pause, in place of an earlier one with the same key."""
    sql = """INSERT INTO pauses (runner, agent, model, cause, resume_at, question)
             VALUES (?, ?, ?, ?, ?, ?)
             ON CONFLICT (runner) DO UPDATE
             SET resume_at = excluded.resume_at, question = excluded.question"""
    db.rows(sql, pause.key, pause.agent, pause.model, pause.cause, pause.resume_at, pause.question)


def delete(db: Database, pause: Pause) -> None:
    db.rows("DELETE FROM pauses WHERE runner = ?", pause.key)


def in_force(db: Database, now: int) -> list[Pause]:
    """Return the pauses whose time is not over, or whose question is still open."""
    # A row of format 1 has no `agent`.
    sql = """SELECT coalesce(agent, runner), resume_at, cause, model, question FROM pauses
             WHERE resume_at > ? OR EXISTS (
                 SELECT 1 FROM questions WHERE id = pauses.question AND closed_at IS NULL)
             ORDER BY runner"""
    return [
        Pause(agent, resume_at, cause and Cause(cause), model, question)
        for agent, resume_at, cause, model, question in db.rows(sql, now)
    ]
