"""Runs the profile `coder` with the runner `api`, on the scripted model as a local server."""

import json

from support.files import write
from support.scripted_model import board

LOCAL_KEY = "dummy-of-the-local-server"
DONE = board("complete", summary="Done.")
PAUSE = board("block", question="Enough?")


def set_up(tasuki, model):
    """Make the endpoint the default model. Return a function that adds to its settings."""
    model.serve("api")
    tasuki.env["LOCAL_LOGIN"] = LOCAL_KEY
    tasuki.profile("coder", runner="api")

    def configure(**settings):
        settings = {"base_url": f"{model.url}/v1", "key": "LOCAL_LOGIN"} | settings
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        write(tasuki.home, {"config.toml": f'model = "local:tiny:3b"\n[providers.local]\n{lines}'})

    configure()
    return configure


def run(tasuki, *options, status=0):
    return tasuki.json("wait", tasuki.add("t", "--to", "coder", *options), status=status)


def results(asked):
    return [message["content"] for message in asked.body["messages"] if message["role"] == "tool"]
