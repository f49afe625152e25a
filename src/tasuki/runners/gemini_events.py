"""Tasuki's own hook in Gemini CLI, by which it hears of what ACP does not carry.

The hook leaves each event as a file, and waits for a file with the reply.
"""

import json
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from tasuki.host import disk
from tasuki.runners.jsonrpc import JsonObject

# Gemini CLI lets a call go on if its hook fails, unless the hook prints something and exits with 2.
_SCRIPT = """\
event={folder}/$$
rm -f "$event.reply"
if cat > "$event" && mv "$event" "$event.json"; then
    while [ ! -e "$event.reply" ] && [ -d {folder} ]; do sleep 0.05; done
    cat "$event.reply" && rm "$event.reply" && exit 0
fi
echo "Tasuki could not be asked."
exit 2
"""
_LONGEST_TIMEOUT_MS = 2**31 - 1  # A hook that times out lets the call go on too.


class Events:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._script = folder / "hook"
        folder.mkdir()
        self._script.write_text(_SCRIPT.format(folder=shlex.quote(str(folder))), "utf-8")

    def add_to(self, hooks: dict[str, list[JsonObject]], events: Iterable[str]) -> None:
        """Add the hook for some events to the value of Gemini CLI's setting `hooks`."""
        hook = {
            "type": "command",
            "name": "tasuki",
            "command": f"exec /bin/sh {shlex.quote(str(self._script))}",
            "timeout": _LONGEST_TIMEOUT_MS,
        }
        for event in events:
            hooks.setdefault(event, []).append({"hooks": [hook]})

    def answer(self, reply_to: Callable[[JsonObject], JsonObject]) -> None:
        """Reply to each event that waits."""
        for path in sorted(self._folder.glob("*.json")):
            event = json.loads(path.read_bytes())
            path.unlink()
            disk.write_text(path.with_suffix(".reply"), json.dumps(reply_to(event)))
