"""On a simulated Mac, what a real agent's command leaves behind ends with the run."""

import pytest
from support.files import write
from support.machine import EVERY_AGENT
from support.macos import simulate_macos
from support.scripted_model import board, shell
from support.waiting import is_alive

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("agent", EVERY_AGENT)
def test_an_orphan_of_a_short_command_is_stopped(tasuki, model, agent):
    model.serve(agent)
    simulate_macos(tasuki)
    # On Linux an agent's own sandbox ends the processes too, which it does not do on macOS.
    write(tasuki.home, {"config.toml": '[sandbox]\nmode = "off"\n'})
    tasuki.profile("coder", runner=agent)
    leave = """
        setsid sleep 600 > /dev/null 2>&1 &
        echo $! > pid
        ls -l /proc/$!/fd > open-files
        until [ $(cat /proc/$!/comm) = sleep ]; do :; done
    """
    write(tasuki.folder, {"work/leave.sh": leave})
    model.script("coder", shell("sh leave.sh"), board("complete", summary="It runs."))

    task = tasuki.add("Start a server", "--to", "coder", "--workspace", "dir:work")
    tasuki.dispatch_until_idle()

    assert tasuki.outcomes(task) == ["completed"]
    assert not is_alive((tasuki.folder / "work/pid").read_text())
    # The worker may have seen it by chance. With the mark, it is found in any case.
    assert (tasuki.folder / "work/open-files").read_text().count("/processes/") >= 2
