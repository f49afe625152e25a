"""Schedules, which create tasks at the times of a cron expression."""
