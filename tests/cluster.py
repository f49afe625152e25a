"""A real PostgreSQL, and hosts with networks and homes of their own."""

import glob
import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg
from harness import Machine, need

PASSWORD = "elephant"  # a plain word, which is the hardest kind to mask


class Postgres:
    """On a Unix socket; with `network`, also on every address of the present network namespace."""

    def __init__(self, network=False):
        places = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])  # noqa: PTH207
        self._bin = need("pg_ctl", places, hint="").parent
        self.folder = Path(tempfile.mkdtemp(prefix="pg"))
        self._user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
        self._names = (f"test{number}" for number in count())
        if self._user:
            shutil.chown(self.folder, "postgres")
        self._run("initdb", "--no-sync", "--username=tasuki", "--encoding=UTF8", "--locale=C.UTF-8", "--auth=trust")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '{'*' * network}'\nunix_socket_directories = '{self.folder}'\n")
            settings.write("max_connections = 300\n")
        (self.folder / "data/pg_hba.conf").write_text("local all all trust\nhost all all all scram-sha-256\n")

    def __enter__(self):
        self.start()
        self.ask(f"ALTER USER tasuki PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def ask(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def url(self, database):
        return f"postgresql://tasuki@/{database}?host={self.folder}"

    def new_database(self):
        self.ask(f"CREATE DATABASE {(name := next(self._names))}")
        return self.url(name)

    def _run(self, program, *args):
        env = {"PGDATA": str(self.folder / "data")}
        done = subprocess.run([self._bin / program, *args], env=env, cwd="/", capture_output=True, **self._user)
        assert not done.returncode, done


class Host(Machine):
    """Joined by a cable of its own to the network that the test, and so the database, is in."""

    def __init__(self, folder, number):
        folder.mkdir()
        super().__init__(folder)
        self._cable, net = f"cable{number}", f"10.77.{number}"
        holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self._network = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._network.stdout.readline()
        inside = [need("nsenter"), f"--net=/proc/{self._network.pid}/ns/net"]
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
        self._ip(f"link set {self._cable} {'up' if plugged else 'down'}")

    def dismantle(self):
        self.shut_down()
        self._network.communicate()

    def _ip(self, command, inside=()):
        subprocess.run([*inside, need("ip", f"{os.defpath}:/usr/sbin:/sbin", hint=""), *command.split()], check=True)
