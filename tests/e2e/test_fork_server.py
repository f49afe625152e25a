"""A process that the tests fork has the same surroundings as one that starts a new Python."""

import re
import resource

import pytest
from support.waiting import wait_until

from tasuki.cli.main import SECTIONS

pytestmark = pytest.mark.sqlite

# A run prints what it can see of its worker, which was started by a dispatcher, which was started
# by a command.
DESCRIBE_WORKER = r"""
tr '\0' '\n' < /proc/$PPID/environ | grep . | grep -v ^TASUKI_MARK= | sort
tr '\0' '\n' < /proc/$PPID/cmdline | head -n 7
grep -E '^(Umask|SigIgn)' /proc/$PPID/status
grep -v 'file locks' /proc/$PPID/limits
cd /proc/$PPID && readlink cwd ns/net fd/0 fd/1 fd/2
echo "The worker is $PPID, and its session is $(cut -d ' ' -f 6 stat)."
"""


@pytest.fixture(autouse=True)
def needs_forks(fork_server):
    if not fork_server:
        pytest.skip("Nothing is forked in this session.")


def describe_worker(tasuki):
    [run] = tasuki.json("wait", tasuki.add("t", "--run", DESCRIBE_WORKER))["runs"]
    wait_until(lambda: not tasuki.processes())
    description, _, session = run["report"].rpartition("\n")
    assert re.fullmatch(r"The worker is (\d+), and its session is \1\.", session)
    return description


def test_a_forked_worker_has_the_same_environment_limits_and_network(tasuki, offline):
    tasuki.resource_limits[resource.RLIMIT_CPU] = (123, 123)
    forked = describe_worker(tasuki)
    tasuki.fork_server = None
    assert forked == describe_worker(tasuki)
    assert f"TASUKI_HOME={tasuki.home}" in forked
    assert re.search(r"Max cpu time +123 +123", forked)


@pytest.mark.parametrize("command", [["--help"], ["no-such-command"], ["show", 9], ["context", 1]])
def test_a_forked_command_prints_the_same_and_exits_the_same(tasuki, command):
    tasuki.add("日本語")
    forked = tasuki(*command, status=None)
    tasuki.fork_server = None
    fresh = tasuki(*command, status=forked.returncode)
    assert (forked.stdout, forked.stderr) == (fresh.stdout, fresh.stderr)


@pytest.mark.trial
def test_every_command_loads_in_a_new_interpreter(tasuki):
    """A fork has loaded every module, so it would hide an import that works only after another."""
    tasuki.fork_server = None
    for section in SECTIONS.values():
        for names in section.values():
            assert "Usage:" in tasuki(names.split()[0], "--help").stdout
