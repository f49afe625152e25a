"""Gives OpenCode the repository's plug-ins, which are its hooks, once the user has trusted them.

A plug-in usually runs the project's code. In OpenCode's own process, that would have the login.
So in the sandbox, `plugin_host.js` loads the plug-ins among the commands, and
`plugin_bridge.js` passes OpenCode's calls to it.
"""

import json
import shlex
from pathlib import Path
from typing import Any

from tasuki.domain.messages import Message
from tasuki.runners.opencode import settings
from tasuki.runners.opencode.project import Project
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings

_BRIDGE = Path(__file__).with_name("plugin_bridge.js")
_HOST = Path(__file__).with_name("plugin_host.js")


def hooks(checkout: Path) -> list[Message]:
    return [_privilege(name) for name in _plugins_of(checkout)]


def setting(turn: Turn, project: Project, copies: Path) -> list[Any]:
    """Return the entries for the setting `plugin`. Commands can read the folder `copies`."""
    checkout = turn.checkout or turn.workspace
    plugins = []
    for name, options in _plugins_of(checkout).items():
        if turn.trusts(_privilege(name)):
            plugins.append([_locate(name, turn, project, copies), options])
    if not plugins or not turn.box:
        return plugins

    # As Bun, OpenCode's program runs any script. What plug-ins print must not reach the bridge.
    host = shlex.join(["opencode", "--install=fallback", str(_HOST), json.dumps(plugins)])
    script = f"BUN_BE_BUN=1 exec {host} 3<&0 4>&1 </dev/null >&2"
    return [[_BRIDGE.as_uri(), {"command": turn.box.command(["sh", "-c", script])}]]


def _privilege(name: str) -> Message:
    return Message("opencode.runs_plugin", name=name)


def _plugins_of(checkout: Path) -> dict[str, Any]:
    """Return each plug-in's options. The key is a package, or a path that begins with `./`."""
    plugins: dict[str, Any] = {}
    for path in settings.project_files(checkout):
        entries = read_settings(path).get("plugin")
        if not isinstance(entries, list):
            continue
        for entry in entries:
            match entry:
                case str(name):
                    plugins[_from_top(name, path.parent.relative_to(checkout))] = {}
                case [str(name), dict(options)]:
                    plugins[_from_top(name, path.parent.relative_to(checkout))] = options

    for folder in ("plugin", "plugins"):
        for path in sorted((checkout / ".opencode" / folder).glob("*.[jt]s")):
            plugins.setdefault(f"./{path.relative_to(checkout)}", {})
    return plugins


def _from_top(name: str, folder: Path) -> str:
    if name.startswith("."):
        return f"./{folder / name}"
    return name


def _locate(name: str, turn: Turn, project: Project, copies: Path) -> str:
    """Prefer the workspace's file, whose imports are beside it. Deleting that lifts no guard."""
    if not name.startswith("./"):
        return name
    path = turn.workspace / name
    if not path.exists() and turn.checkout:
        path = copies / name.replace("/", "_").lstrip("._")
        path.write_bytes(project.read(turn.checkout.resolve() / name) or b"")
    return path.as_uri()
