"""A PostgreSQL store's rows, out of a server and into one, with no need for pg_dump.

Only rows are kept. The tables are made again by Roundel's own migrations, in the formats that they had.
"""

import contextlib
from collections.abc import Iterator

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from roundel import StoreError, UsageError
from roundel.gateway.admin.backup.archive import Reader, Server, Table, Writer
from roundel.gateway.admin.stores import prepare
from roundel.journal.postgres import SCHEMA, Postgres

# Procrastinate's jobs only say what to look at next, and a gateway makes them again from the inbox and the outbox.
JOBS = "procrastinate_"
BOOKKEEPING = ("versions", "facts")
COLUMNS = """
SELECT attname FROM pg_attribute
WHERE attrelid = quote_ident(?)::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
"""
SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = ? AND last_value IS NOT NULL"
OTHERS = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'roundel' AND pid != pg_backend_pid()
"""
EXTENSIONS = "SELECT quote_ident(extname) FROM pg_extension WHERE extnamespace = ?::regnamespace"


@contextlib.contextmanager
def _transaction(url: str, mode: str) -> Iterator[Postgres]:
    db = Postgres(url)
    db.upgrades = True  # so a long statement is not taken for a frozen server
    try:
        with db.transaction():
            db.run(f"SET TRANSACTION {mode}")
            db.run("SET LOCAL idle_in_transaction_session_timeout = 0")  # it may wait for a slow disk
            yield db
    except psycopg.Error as error:
        raise db.explain(error) from None
    finally:
        db.close()


def _tables(db: Postgres) -> list[str]:
    return sorted(name for name in db.tables() if not name.startswith(JOBS))


def _copy(table: str, columns: list[str], direction: SQL) -> Composed:
    names = SQL(", ").join(map(Identifier, columns))
    return SQL("COPY {} ({}) {}").format(Identifier(SCHEMA, table), names, direction)


def dump(url: str, archive: Writer) -> Server:
    """Every table as it is at one moment, while others go on writing."""
    with _transaction(url, "ISOLATION LEVEL REPEATABLE READ, READ ONLY") as db:
        names = _tables(db)
        if "versions" not in names:
            raise UsageError(f"{db.where} has no store in it. Check the URL.")
        tables = []
        for name in names:
            columns = [column for (column,) in db.rows(COLUMNS, name)]
            with db.connection().cursor() as cursor, cursor.copy(_copy(name, columns, SQL("TO STDOUT"))) as rows:
                tables.append(Table(name, columns, archive.add(f"postgresql/{name}", map(bytes, rows))))
        sequences = {name: last for name, last in db.rows(SEQUENCES, SCHEMA) if not name.startswith(JOBS)}
        return Server(dict(db.rows("SELECT part, version FROM versions")), tables, sequences)


@contextlib.contextmanager
def loading(url: str, server: Server, archive: Reader, aside: str) -> Iterator[list[str]]:
    """Fill a database, in a transaction that lasts as long as the block. Gives what was done, as sentences.

    A store that is there goes to the schema that ends in `aside`; with no `aside`, it is refused.
    """
    with _transaction(url, "READ WRITE") as db:
        done = _make_way(db, aside) if db.tables() else []
        db.formats = server.versions
        prepare(db)
        for table in server.tables:
            if table.name != "versions":
                _fill(db, table, archive)
        for name, last in server.sequences.items():
            db.rows("SELECT setval(quote_ident(?), ?)", name, last)
        db.formats = None
        prepare(db)
        yield [*done, f"Restored the store in {db.where}"]


def _make_way(db: Postgres, aside: str) -> list[str]:
    has_data = any(db.row(f'SELECT 1 FROM "{name}" LIMIT 1') for name in _tables(db) if name not in BOOKKEEPING)
    if has_data and not aside:
        raise UsageError(f"{db.where} has a store in it already. Use an empty database, or add --replace.")
    if db.value(OTHERS):
        raise StoreError(f"Roundel is running on {db.where}. Stop every gateway and worker first.")
    old = f"{SCHEMA}_{aside or 'empty'}".replace("-", "_")
    db.run(f"ALTER SCHEMA {SCHEMA} RENAME TO {old}")
    db.run(f"CREATE SCHEMA {SCHEMA}")
    for (extension,) in db.rows(EXTENSIONS, old):  # pgvector, which a database has only once
        db.run(f"ALTER EXTENSION {extension} SET SCHEMA {SCHEMA}")
    if has_data:
        return [f"Moved the store that was there to the schema {old}"]
    db.run(f"DROP SCHEMA {old} CASCADE")
    return []


def _fill(db: Postgres, table: Table, archive: Reader) -> None:
    with db.connection().cursor() as cursor:
        cursor.execute(SQL("TRUNCATE {}").format(Identifier(SCHEMA, table.name)))  # a migration may have added rows
        with cursor.copy(_copy(table.name, table.columns, SQL("FROM STDIN"))) as rows:
            for chunk in archive.chunks(table.content):
                rows.write(chunk)
