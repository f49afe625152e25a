"""A file tool stays in the sandbox's view while a command keeps exchanging a folder for a link."""

import os

import pytest
from support.files import write
from support.machine import EVERY_AGENT
from support.scripted_model import board, reading, shell, writing

pytestmark = pytest.mark.sqlite

ATTEMPTS = 60
EXCHANGER = """
    import ctypes, os, sys, time
    AT_FDCWD, RENAME_EXCHANGE = -100, 2
    os.symlink(sys.argv[1], "link")
    while True:
        ctypes.CDLL(None).renameat2(AT_FDCWD, b"folder", AT_FDCWD, b"link", RENAME_EXCHANGE)
        time.sleep(0.0002)
"""


@pytest.mark.parametrize("agent", EVERY_AGENT)
def test_nothing_outside_is_read_or_written(tasuki, model, agent):
    model.serve(agent)
    tasuki.profile("coder", runner=agent)
    outside = tasuki.folder / "home/private"
    numbers = range(ATTEMPTS)
    write(outside, {f"{number}.txt": "DUMMY-PRIVATE-TEXT" for number in numbers})
    tasuki.repo({"exchange.py": EXCHANGER} | {f"folder/{n}.txt": "harmless" for n in numbers})
    folder = tasuki.workspace(1) / "folder"
    model.script(
        "coder",
        shell(f"setsid /usr/bin/python3 exchange.py {outside} > /dev/null 2>&1 < /dev/null &"),
        *(reading(folder / f"{number}.txt") for number in numbers),
        *(writing(folder / f"new-{number}.txt", "written") for number in numbers),
        board("block", question="Enough?"),
    )

    task = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--repo", "."), status=1)

    assert task["question"]["text"].startswith("Enough?")
    assert os.path.lexists(folder.parent / "link")
    leaks = model.asked["coder"][-1].text.count("DUMMY-PRIVATE-TEXT")
    assert (leaks, list(outside.glob("new-*"))) == (0, [])
