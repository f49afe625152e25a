"""Hosts that each have a network and a home of their own."""

import os
import subprocess

from support.machine import Machine
from support.postgres import PASSWORD
from support.requirements import require_program


class Host(Machine):
    """A machine with a network of its own, which a virtual cable joins to the database's."""

    def __init__(self, folder, number):
        folder.mkdir()
        super().__init__(folder)
        self._cable, net = f"cable{number}", f"10.77.{number}"
        holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self._network = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._network.stdout.readline()
        inside = [require_program("nsenter"), f"--net=/proc/{self._network.pid}/ns/net"]
        self._ip(f"link add {self._cable} type veth peer name eth0 netns {self._network.pid}")
        self._ip(f"addr add {net}.1/24 dev {self._cable}")
        for command in (f"addr add {net}.2/24 dev eth0", "link set eth0 up", "link set lo up"):
            self._ip(command, inside)
        self.plug(True)
        self.program = [*inside, *self.program]
        self.env["TASUKI_DATABASE_URL"] = f"postgresql://tasuki:{PASSWORD}@{net}.1/postgres"

    @property
    def name(self):
        return (self.home / "host").read_text().strip()

    def plug(self, plugged):
        """Connect the host's cable, or disconnect it."""
        self._ip(f"link set {self._cable} {'up' if plugged else 'down'}")

    def dismantle(self):
        """Kill the host's processes and remove its network."""
        self.shut_down()
        self._network.communicate()

    def _ip(self, command, inside=()):
        subprocess.run(
            [
                *inside,
                require_program("ip", f"{os.defpath}:/usr/sbin:/sbin", hint=""),
                *command.split(),
            ],
            check=True,
        )
