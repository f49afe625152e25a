"""The life of a run on the board.

A ready task passes `admission` and is claimed in `claims`. Its run stores `progress`, gives one of
the `verdicts`, and ends in `finish`. A run that falls silent is ended by `leases`.
"""
