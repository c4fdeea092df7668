"""Files and databases in forms that can be read in a diff."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

from support.servers import pg_ctl

PASSING = ("*-wal", "*-shm", "*lock", "*.pyc")


def keep_files(folder, target):
    """The reverse of `restore_files`. Python gets a suffix that keeps formatters and linters away."""
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or any(map(path.match, PASSING)):
            continue
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".db":
            copy.with_suffix(".db.sql").write_text(dump_sqlite(path), "utf-8")
        elif path.suffix == ".py":
            shutil.copyfile(path, copy.with_suffix(".py.txt"))
        else:
            shutil.copyfile(path, copy)


def keep_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return repr(value)


def dump_sqlite(path):
    """Unlike `iterdump`, it keeps the pragmas, and a full-text index as it is stored."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        pragmas = ("application_id", "user_version", "journal_mode")
        lines = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]}" for name in pragmas]
        lines.append("BEGIN")
        kinds = {name: kind for _, name, kind, *_ in db.execute("PRAGMA table_list")}
        schema = db.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        implied = [name for _, name, _ in schema if kinds.get(name) == "shadow" or name == "sqlite_sequence"]
        lines += [sql for _, name, sql in schema if name not in implied]
        tables = [name for _, name, _ in schema if kinds.get(name) == "table" and name not in implied]
        for name in tables + implied:
            if name in implied:
                lines.append(f"DELETE FROM {name}")
            for row in db.execute(f"SELECT * FROM {name}"):
                lines.append(f"INSERT INTO {name} VALUES ({', '.join(map(_literal, row))})")
    return ";\n".join([*lines, "COMMIT", ""])


def keep_postgres(url, target):
    """As plain statements, which need no psql."""
    command = [pg_ctl().with_name("pg_dump"), "--inserts", "--no-owner", "--no-privileges", "--no-comments", url]
    dump = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    # A setting that servers before 17 lack, and psql's own commands.
    unwanted = ("SET transaction_timeout", "\\restrict ", "\\unrestrict ", "-- Name: ", "-- Data for Name: ")
    lines = [line for line in dump.split("\n") if line != "--" and not line.startswith(unwanted)]
    (target / "postgres.sql").write_bytes("\n".join(lines).replace("\n\n\n", "\n").encode())
