"""Where the releases' fixtures are, and how a copy of one is put back to work."""

import contextlib
import io
import runpy
import shutil
import sqlite3
import sys
from pathlib import Path
from unittest import mock

import psycopg

RELEASES = sorted(path for path in Path(__file__).parent.glob("[0-9]*") if path.is_dir())
ROOT = Path("/srv/example")  # where they were made


def moved(path, folder):
    """A file's text, as if it had been made in `folder`."""
    return path.read_bytes().decode().replace(str(ROOT), str(folder))


def restore_files(kept, folder):
    """Copy a fixture's files. NAME.db.sql becomes a SQLite file again, and NAME.py.txt a Python file.

    Months and signed files keep their paths, since a seal covers them.
    """
    for path in (each for each in kept.rglob("*") if each.is_file()):
        copy = folder / path.relative_to(kept)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.name.endswith(".db.sql"):
            with contextlib.closing(sqlite3.connect(copy.with_suffix(""))) as db:
                db.executescript("PRAGMA synchronous = OFF;\n" + moved(path, folder))
        elif path.name.endswith(".py.txt"):
            shutil.copyfile(path, copy.with_suffix(""))
        elif path.suffix == ".jsonl":
            copy.write_bytes(moved(path, folder).encode())
        else:
            shutil.copyfile(path, copy)


def restore_postgres(folder, url):
    """Fill an empty database from the dump among the restored files."""
    with psycopg.connect(url) as db:
        db.execute(moved(folder / "postgres.sql", folder).encode(), prepare=False)


def command(*words):
    """What `python -m roundel` prints. It runs in this process, which is quicker."""
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with mock.patch.object(sys, "argv", ["roundel", *map(str, words)]), contextlib.redirect_stdout(printed):
        try:
            runpy.run_module("roundel", run_name="__main__")
        except SystemExit as ending:
            assert not ending.code, words
    return printed.buffer.getvalue().decode()


def lost(then, today, place=""):
    """The places where `today` lacks or has changed something in `then`. It may have new keys.

    lost({"a": [1, 2]}, {"a": [1, 3], "b": 4}) is ["/a/1: 2 is now 3"].
    """
    if isinstance(then, dict) and isinstance(today, dict):
        gone = [f"{place}/{key} is gone" for key in then if key not in today]
        return gone + [each for key in then if key in today for each in lost(then[key], today[key], f"{place}/{key}")]
    if isinstance(then, list) and isinstance(today, list) and len(then) == len(today):
        return [each for n, item in enumerate(then) for each in lost(item, today[n], f"{place}/{n}")]
    return [] if then == today else [f"{place}: {then!r} is now {today!r}"]
