"""A real PostgreSQL server on loopback, for the tests and the benchmarks."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from support.helpers import free_port, missing

INSTALL = "micromamba create -p /opt/roundel-postgres -c conda-forge postgresql pgvector"


def pg_ctl():
    """One that has pgvector."""
    places = [Path("/opt/roundel-postgres/bin/pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    for path in (*places, Path(shutil.which("pg_ctl") or "/none/bin/pg_ctl").resolve()):
        if path.exists() and any(path.parent.parent.glob("lib/**/vector.*")):
            return path
    missing("PostgreSQL with pgvector", INSTALL)


class Postgres:
    def __init__(self, durable=False):
        self.program, self.port, self._names = pg_ctl(), free_port(), itertools.count()
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -N 300" + " -F" * (not durable)
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def control(self, *words):
        command = [self.program, "-sD", f"{self.folder}/data", *words]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True)

    def start(self):
        self.control("start", "-l", f"{self.folder}/log", "-o", self.options)

    def crash(self):
        self.control("stop", "-m", "immediate")

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def fresh(self):
        """The URL of a new, empty database."""
        name = f"test{next(self._names)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        self.folder = tempfile.mkdtemp()
        if self.user:
            shutil.chown(self.folder, self.user)
        self.control("init", "-o", "--no-sync -U postgres -A trust -E UTF8 --locale=C")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)
