"""Shell commands that keep a run busy, or that leave a process behind."""

import sys

HIDDEN = "env -i setsid" if sys.platform == "linux" else ""


def held_at(gate):
    """Return a command that writes its pid to this file, and waits until the file is removed."""
    return f"echo $$ > {gate}; while [ -e {gate} ]; do sleep 0.05; done"


def leaves_a_child(pid_file):
    """Return a command that leaves a hidden process, which ignores SIGTERM."""
    stubborn = f"sh -c 'trap \"\" TERM; echo $$ > {pid_file}; exec sleep 600'"
    return f"({HIDDEN} {stubborn} &); until [ -s {pid_file} ]; do sleep 0.01; done"
