"""One collection's documents and their pages: in a SQLite file of its own, or in PostgreSQL beside the others."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from roundel.documents.finder import IN_SPAN, Finder, finder_of, span, text_id
from roundel.documents.pages import Document, Page
from roundel.documents.profile import Outline
from roundel.documents.subjects.about import EDITION, TELLING_PAGES, About, about
from roundel.documents.workers import Reading
from roundel.journal.database import Database

SCHEMA = """
CREATE TABLE collections (name TEXT PRIMARY KEY, changes INTEGER NOT NULL);
CREATE TABLE documents (
    id SERIAL,
    collection TEXT NOT NULL,
    path TEXT,  -- NULL once the file has changed or gone; that version stays, for what cited it
    json TEXT NOT NULL,
    UNIQUE (collection, path)
);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, statement TEXT, certainty REAL, hidden INTEGER,
    gist TEXT, headings TEXT, text TEXT, rest BLOB
);
CREATE INDEX marked_pages ON pages (id, statement, certainty, hidden) WHERE statement != '' OR hidden = 1;
CREATE TABLE copies (collection TEXT, version TEXT, data BLOB NOT NULL, PRIMARY KEY (collection, version));
"""
CHANGE = """
INSERT INTO collections VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET changes = collections.changes + 1
"""


class File(Struct, frozen=True):
    """One version of a file."""

    name: str  # from the folder that was added
    path: str
    version: str  # the SHA-256 of its bytes
    stamp: tuple[int, ...]  # its size and times, which tell an unchanged file without reading it
    ocr: bool = False
    id: int = 0
    title: str = ""
    pages: int = 0
    scanned: int = 0
    about: About = About()
    warnings: list[str] = []
    added: float = 0
    uploaded: bool = False  # the collection's copy is the only one, so it is never missed at `path`
    readers: int = 0  # the edition of the readers that made its pages


def prepare(db: Database) -> Finder:
    """Make the tables if they are not there, and give the finder of pages."""
    finder = finder_of(db, "pages")
    db.migrate("documents", [SCHEMA + finder.schema()])
    return finder


class Index:
    """`folder` has a copy of each file. With PostgreSQL the copies are in the database, and it is only a cache."""

    def __init__(self, db: Database, name: str, folder: Path) -> None:
        self.db = db
        self.folder = folder
        self.finder = prepare(db)
        self.name = name if db.is_shared else ""  # a folder can be renamed
        (folder / "files").mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)

    @contextlib.contextmanager
    def changing(self) -> Iterator[Database]:
        """A transaction that changes `state`."""
        with self.db.transaction():
            self.db.run(CHANGE, self.name)
            yield self.db

    def state(self) -> object:
        """Differs after any write, by this process or another."""
        return self.db.value("SELECT changes FROM collections WHERE name = ?", self.name) or 0

    def files(self, retired: bool = False) -> list[File]:
        """Oldest first. With `retired`, also the versions that have since changed or gone."""
        only_current = "" if retired else "AND path IS NOT NULL"
        query = f"SELECT id, json FROM documents WHERE collection = ? {only_current} ORDER BY id"
        return [replace(msgspec.json.decode(text, type=File), id=key) for key, text in self.db.rows(query, self.name)]

    def reconsidered(self, file: File) -> File:
        """A file with what this release makes of its stored pages, if an earlier one added it."""
        if file.about.edition >= EDITION:
            return file
        document = Document(self.pages(file, 1, TELLING_PAGES), file.title)
        return replace(file, about=about(document, file.name))

    def copy_of(self, version: str) -> Path:
        """Where a version's bytes are kept. From PostgreSQL they are fetched there first."""
        path = self.folder / "files" / version
        if self.db.is_shared and not path.exists():
            data = self.db.value("SELECT data FROM copies WHERE collection = ? AND version = ?", self.name, version)
            if data is not None:
                partial = path.with_name(f"{os.urandom(8).hex()}.partial")
                partial.write_bytes(data)
                partial.replace(path)
        return path

    def put(self, file: File, reading: Reading) -> File:
        """A whole document in one transaction, in the place of any earlier version, and an upload of any namesake."""
        document = reading.document
        file = replace(
            file,
            title=document.title,
            pages=len(document.pages),
            scanned=sum(page.scanned for page in document.pages),
            about=reading.about,
            warnings=document.warnings,
            added=time.time(),
        )
        rows = [_page_row(page, outline) for page, outline in zip(document.pages, reading.outlines, strict=True)]
        with self.changing() as db:
            for (old,) in db.rows("SELECT id FROM documents WHERE collection = ? AND path = ?", self.name, file.path):
                self._retire(old)
            if file.uploaded:
                for namesake in (each for each in self.files() if each.name == file.name):
                    self._retire(namesake.id)
            add = "INSERT INTO documents (collection, path, json) VALUES (?, ?, ?) RETURNING id"
            key = db.value(add, self.name, file.path, _json(file))
            numbered = ((text_id(key, number), *row) for number, row in enumerate(rows, 1))
            db.many("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", numbered)
            self.finder.add(span(key))
            self.share(file.version)
        return replace(file, id=key)

    def share(self, version: str) -> None:
        """With PostgreSQL, put a version's copy where other machines can fetch it."""
        if self.db.is_shared:
            data = self.copy_of(version).read_bytes()
            self.db.run("INSERT INTO copies VALUES (?, ?, ?) ON CONFLICT DO NOTHING", self.name, version, data)

    def update(self, file: File) -> None:
        with self.changing() as db:
            db.run("UPDATE documents SET path = ?, json = ? WHERE id = ?", file.path, _json(file), file.id)

    def retire(self, file: File) -> None:
        """Stop searching a version. Its pages and its copy stay, for what cited it."""
        with self.changing():
            self._retire(file.id)

    def _retire(self, key: int) -> None:
        if self.db.run("UPDATE documents SET path = NULL WHERE id = ? AND path IS NOT NULL", key):
            self.finder.remove(span(key))

    def erase(self, files: list[File]) -> None:
        """Delete versions, with their pages and copies."""
        with self.changing() as db:
            for file in files:
                self._retire(file.id)
                db.run(f"DELETE FROM pages WHERE {IN_SPAN}", *span(file.id))
                db.run("DELETE FROM documents WHERE id = ?", file.id)
        self.sweep()

    def sweep(self) -> None:
        """Delete the copies that no document needs, such as those of an interrupted run."""
        needed = {file.version for file in self.files(retired=True)}
        for copy in (self.folder / "files").iterdir():
            if copy.name not in needed:
                copy.unlink()
        for (version,) in self.db.rows("SELECT version FROM copies WHERE collection = ?", self.name):
            if version not in needed:
                self.db.run("DELETE FROM copies WHERE collection = ? AND version = ?", self.name, version)

    def pages(self, file: File, first: int = 1, last: int | None = None) -> list[Page]:
        """The pages from `first` to `last`, counted from 1, as they were read."""
        query = f"SELECT text, rest FROM pages WHERE {IN_SPAN} ORDER BY id"
        rows = self.db.rows(query, text_id(file.id, first), text_id(file.id, last or file.pages))
        return [replace(msgspec.msgpack.decode(rest, type=Page), text=text) for text, rest in rows]

    def headings(self, file: File) -> list[list[str]]:
        """The headings of each page."""
        rows = self.db.rows(f"SELECT headings FROM pages WHERE {IN_SPAN} ORDER BY id", *span(file.id))
        return [text.splitlines() for (text,) in rows]


def _page_row(page: Page, outline: Outline) -> tuple[object, ...]:
    """The columns of `pages` after its id."""
    headings = "\n".join(outline.headings)
    rest = msgspec.msgpack.encode(replace(page, text=""))
    return outline.statement, outline.certainty, int(page.hidden), outline.gist, headings, page.text, rest


def _json(file: File) -> str:
    return msgspec.json.encode(file).decode()
