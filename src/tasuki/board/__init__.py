"""The board: every rule about tasks, runs and questions, as transactions.

A verb is a function marked `@reads` or `@writes` (see `transaction.py`). Call it with a `Board`.
"""

from tasuki.board.connection import Board

__all__ = ["Board"]
