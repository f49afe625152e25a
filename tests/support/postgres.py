"""Runs a real PostgreSQL server in a temporary folder."""

import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

from support.requirements import require_program

PASSWORD = "elephant"  # a plain word, which is the hardest kind to mask


class Postgres:
    """Listens on a Unix socket and, with `network`, on every address of the current network."""

    def __init__(self, network=False, parent=None):
        places = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])  # noqa: PTH207
        self._bin = require_program("pg_ctl", places, hint="").parent
        self.folder = Path(tempfile.mkdtemp(prefix="pg", dir=parent))
        self._user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
        self._names = (f"test{number}" for number in count())
        if self._user:
            shutil.chown(self.folder, "postgres")
        self._run(
            "initdb",
            "--no-sync",
            "--username=tasuki",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--auth=trust",
        )
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '{'*' * network}'\nunix_socket_directories = '{self.folder}'\n"
            )
            settings.write("max_connections = 300\n")
        (self.folder / "data/pg_hba.conf").write_text(
            "local all all trust\nhost all all all scram-sha-256\n"
        )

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
        """Stop the server at once, without a clean shutdown."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def ask(self, sql, database="postgres"):
        """Run one SQL statement and return its rows, if it has any."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def url(self, database):
        return f"postgresql://tasuki@/{database}?host={self.folder}"

    def new_database(self):
        """Create an empty database and return its address."""
        self.ask(f"CREATE DATABASE {(name := next(self._names))}")
        return self.url(name)

    @contextmanager
    def temporary_database(self):
        """Yield the address of an empty database, and then drop it, because each takes 8 MB."""
        name = next(self._names)
        self.ask(f"CREATE DATABASE {name}")
        yield self.url(name)
        self.ask(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, program, *args):
        env = {"PGDATA": str(self.folder / "data")}
        done = subprocess.run(
            [self._bin / program, *args], env=env, cwd="/", capture_output=True, **self._user
        )
        assert not done.returncode, done
