"""Skips a test when the machine lacks something that it needs. In CI the test fails instead."""

import os
import shutil
import threading
from pathlib import Path

import pytest


def skip_or_fail(reason):
    """Skip the current test, or fail it in CI."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def require_program(
    program, path=None, mode=os.X_OK, hint=" `make agents` installs the pinned one."
):
    """Return the path of an outside program, or skip the test if it is not installed."""
    assert threading.current_thread() is threading.main_thread(), (
        "only the test's own thread can skip it"
    )
    if not (found := shutil.which(program, mode, path)):
        skip_or_fail(f"{program} is not installed.{hint if path else ''}")
    return Path(found)
