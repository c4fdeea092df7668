"""A release's backups are restored, and so is a backup of its store that was taken before an upgrade."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest
from releases.kept import command

from roundel import Sessions
from roundel.journal.opening import open_database
from roundel.reconcile import Months


def contents(store):
    """Opening it migrates it."""
    command("db", "upgrade", "--store", store)
    with contextlib.closing(open_database(store)) as db:
        tables = [name for name in db.tables() if not name.startswith("procrastinate")]
        return {name: sorted(map(repr, db.rows(f"SELECT * FROM {name}"))) for name in tables}


def versions(store):
    with contextlib.closing(open_database(store)) as db:
        return db.rows("SELECT * FROM versions")


def test_a_bare_copy_of_the_store_is_restored(restore):
    restore("gateway")
    with (
        contextlib.closing(sqlite3.connect("home/sessions.db")) as db,
        contextlib.closing(sqlite3.connect("monday.db")) as copy,
    ):
        db.execute("PRAGMA journal_mode = WAL")
        db.backup(copy)  # all that `db backup` did in 0.1.0
    as_made = Path("monday.db").read_bytes()
    shutil.move("home/sessions.db", "original.db")
    assert "no documents" in command("db", "restore", "monday.db") and Path("monday.db").read_bytes() == as_made
    assert contents("home/sessions.db") == contents("original.db") and Sessions("home/sessions.db").list()


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize("part", ["gateway", "desktop"])
def test_a_backup_from_before_the_upgrade_is_restored(restore_store, request, monkeypatch, part, kind):
    old = restore_store(part, kind, upgrade=False)
    formats = versions(old)
    command("db", "backup", "all.zip")
    assert versions(old) == formats
    new = request.getfixturevalue("postgres").fresh() if kind == "postgres" else "new/sessions.db"
    monkeypatch.setenv("ROUNDEL_HOME", str(Path("new").absolute()))
    command("db", "restore", "all.zip", "--store", new)
    assert contents(new) == contents(old) and contents(new)["records"]
    assert Months(store=new).names() == Months("home/reconciliations").names()
