"""Writes values as Codex takes them on its command line.

Every run needs this, and importing a library for TOML would delay its start.
"""

import json
from typing import Any


def inline(value: Any) -> str:
    """Return a value as TOML on one line. A table's entries that are None are left out."""
    if isinstance(value, dict):
        pairs = [f"{inline(key)}={inline(item)}" for key, item in value.items() if item is not None]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
