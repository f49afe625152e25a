"""Skips a test when the machine lacks something that it needs. In CI the test fails instead."""

import os
import shutil
import threading
from pathlib import Path

import pytest


def skip_or_fail(reason):
    """The test is skipped, except in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require_program(program, path=None, mode=os.X_OK, hint=" `make agents` installs the pinned one."):
    """The path of an outside program."""
    assert threading.current_thread() is threading.main_thread(), "only the test's own thread can skip it"
    if not (found := shutil.which(program, mode, path)):
        skip_or_fail(f"{program} is not installed.{hint if path else ''}")
    return Path(found)
