"""Fetches a page for the model, in a process of its own outside the sandbox."""

import json
import re
from base64 import b64decode
from pathlib import Path

from tasuki.domain.text import head
from tasuki.host import environment, process_tree, processes
from tasuki.runners.api.tools.definitions import Fetch
from tasuki.runners.api.tools.output import Output, of_image
from tasuki.runners.protocol import Turn
from tasuki.sandbox.commands import UNCONFINED, Purpose
from tasuki.sandbox.network import endpoints

_SCRIPT = (*processes.PYTHON, "-m", f"{__package__}.fetch_script")
_TIMEOUT = 120  # The unit is seconds.


def fetch(turn: Turn, call: Fetch, briefing: str, room: int) -> Output:
    """A page can tell the model where to go next. So it reaches this machine or its network only
    at an address that the task itself names. A redirect from there stays on that port.
    """
    endpoint = endpoints.of_url(call.url)
    if not endpoint:
        return Output("`url` must begin with http:// or https://.", is_error=True)
    named = map(
        endpoints.of_url, re.findall(r"https?://[A-Za-z0-9_.:\[\]-]*[A-Za-z0-9\]]", briefing)
    )
    is_named = endpoint in named

    request = {"url": call.url, "is_named": is_named, "web": turn.rights.web}
    env = environment.only(turn.env, [*environment.NETWORK, "TASUKI_HOME", process_tree.VARIABLE])
    done = UNCONFINED.capture(
        Purpose.AGENT, _SCRIPT, Path("/"), env, stdin=json.dumps(request).encode(), timeout=_TIMEOUT
    )
    if done.returncode != 0:
        return Output(done.stderr.decode(errors="replace").strip(), is_error=True)

    answer = json.loads(done.stdout)
    if "base64" in answer:
        return of_image(call.url, b64decode(answer["base64"]))
    page = head(answer["text"][call.offset :], room)
    end = call.offset + len(page)
    if end < len(answer["text"]):
        page += f"\n[There is more. Go on with offset {end}.]"
    return Output(page)
