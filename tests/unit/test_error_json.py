"""An error can be sent as JSON whatever its parameters hold."""

import json

from starlette.requests import Request

from tasuki.domain.messages import Message
from tasuki.web.errors import json_error


def test_parameters_that_json_cannot_hold_become_text():
    request = Request({"type": "http", "headers": []})
    message = Message("text.list", names=["a\udcffb", float("nan"), float("inf"), 1.5])

    document = json.loads(json_error(request, 400, "invalid", message).body.decode())

    name, *numbers = document["params"]["names"]
    assert name.startswith("a") and name.endswith("b")
    assert numbers == ["NaN", "Infinity", 1.5]
