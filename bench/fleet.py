"""Times a fleet of command workers from `add --each` to its end, and samples its memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from harness import Machine

SUBJECTS = 1000

with tempfile.TemporaryDirectory() as folder:
    tasuki = Machine(Path(folder))
    Path(folder, "accounts.csv").write_text("account\n" + "".join(f"顧客 {number}\n" for number in range(SUBJECTS)))
    began = time.monotonic()
    tasuki(
        "add", "Check {account}", "--each=accounts.csv", "--workspace=dir:out/{account}", "--run=echo {account} > seen"
    )
    added = time.monotonic()
    dispatcher = tasuki.start("dispatch", "--until-idle")
    own = together = 0
    while dispatcher.returncode is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            top = psutil.Process(dispatcher.pid)
            sizes = [process.memory_info().rss for process in [top, *top.children(recursive=True)]]
            own, together = max(own, sizes[0]), max(together, sum(sizes))
            dispatcher.wait(0.5)
        dispatcher.poll()
    ended = time.monotonic()
    done = len(tasuki.json("list", "--status=done", "--all"))
    right = sum(path.read_text() == f"{path.parent.name}\n" for path in Path(folder).glob("out/*/seen"))
    tasuki.shut_down()

print(f"{done} of {SUBJECTS} subjects done, {right} with the right file in their own folder")
print(f"add: {added - began:.1f} s; run: {ended - added:.0f} s")
print(f"resident memory at most: dispatcher {own / 1e6:.0f} MB; with its workers {together / 1e6:.0f} MB")
