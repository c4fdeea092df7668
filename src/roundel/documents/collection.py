"""A named set of documents: add files to it, search it, and open what was found."""

import contextlib
import functools
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from msgspec import Struct

from roundel.base.errors import SessionBusy, StoreError, UsageError, nearest
from roundel.base.home import home
from roundel.base.text import clean
from roundel.documents.adding import Added, Progress, add_files, embed_pages
from roundel.documents.excerpts import excerpt
from roundel.documents.finder import GROUP_BITS, span
from roundel.documents.index import File, Index
from roundel.documents.pages import NoEmbedder, Page
from roundel.documents.periods import period_in
from roundel.documents.query import read_query
from roundel.documents.readers import read_page
from roundel.documents.search import Ranker
from roundel.journal.database import is_postgres
from roundel.journal.store import open_database


class Hit(Struct, frozen=True):
    file: str
    page: int  # from 1
    text: str  # the whole page
    excerpt: str
    label: str
    score: float
    version: str
    hidden: bool
    scanned: bool


class Collection:
    """Kept in `folder`, or by default under `ROUNDEL_HOME`, with a copy of each file. Any thread may use it.

    If `store`, or else `ROUNDEL_STORE`, is a PostgreSQL URL, it is kept there instead.
    """

    def __init__(
        self, name: str = "default", *, folder: str | os.PathLike[str] | None = None, store: str | None = None
    ) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise UsageError(f"A collection's name is letters, digits, dots and dashes, not {name!r}.")
        self.name, server = name, _server(store) if store or not folder else ""
        place = Path(folder or home() / ("document-copies" if server else "documents") / name.lower()).absolute()
        self.index = Index(open_database(server or str(place / "index.db")), name.lower(), place)
        self._lock = f"roundel: the collection {name.lower()}" if server else "write"
        self._known: tuple[object, dict[int, File], list[Ranker]] = (None, {}, [])

    def add(
        self, *paths: str | os.PathLike[str], ocr: bool = False, embed: bool = True, progress: Progress | None = None
    ) -> Added:
        """Read the files and folders that are new or changed. They can be found by keyword before they are embedded."""
        progress = progress or (lambda *_: None)
        self._take_lock()
        try:
            added = add_files(self.index, paths, ocr, progress)
            try:
                if embed:
                    embed_pages(self.index, progress)
            except NoEmbedder as error:
                added.warnings.append(f"{error} Until an `add` has it, search is by keyword alone.")
            return added
        finally:
            self.index.db.locks.release(self._lock)

    def remove(self, *names: str) -> list[str]:
        """Erase files, by name, pattern or folder, with every earlier version and copy of them."""
        self._take_lock()
        try:
            everything, current = self.index.files(retired=True), {file.id for file in self.files()}
            files = {file.id: file for name in names for file in _matching(name, everything, loosely=False)}
            removed = list(dict.fromkeys(file.name for file in files.values()))
            # Newest first, so that a file is followed back through its renames.
            for old in reversed([file for file in everything if file.id not in current]):
                if any(old.version == file.version or old.path == file.path for file in files.values()):
                    files[old.id] = old
            self.index.erase(list(files.values()))
            return removed
        finally:
            self.index.db.locks.release(self._lock)

    def files(self, name: str = "") -> list[File]:
        """All of them, or those that fit a name, a part of one or a pattern."""
        files = list(self._current()[0].values())
        return _fitting(name, files) if name else files

    def search(self, query: str, limit: int = 5, *, file: str = "", period: str = "", size: int = 600) -> list[Hit]:
        """The best pages.

        `file` narrows them by name or pattern, `period` says which to favour, and `size` is an excerpt's length.
        """
        if limit < 1 or not query.strip():
            raise UsageError("A search needs some words, and a limit of 1 or more.")
        files, rankers = self._current()
        if not rankers:
            rankers.append(Ranker(self.index))
        among = _matching(file, list(files.values())) if file else files.values()
        asked = read_query(clean(query), {each.id: each.about for each in among}, period_in(period) if period else None)
        hits = []
        for key, score in rankers[0].rank(asked, limit):
            found = files[key >> GROUP_BITS]
            number = key - span(found.id)[0]
            [page] = self.index.pages(found, number, number)
            shown = excerpt(page.text, asked.words + asked.phrases, size)
            marks = page.label, round(score, 3), found.version, page.hidden, page.scanned
            hits.append(Hit(found.name, number, page.text, shown, *marks))
        return hits

    def file(self, name: str, version: str = "") -> File:
        """One file, by its name or a part of it. With `version`, or the start of one, as it was then."""
        files = (
            [f for f in self.index.files(retired=True) if f.version.startswith(version)] if version else self.files()
        )
        found = {file.name: file for file in _matching(name, files)}
        if len(found) > 1:
            raise UsageError(f"{name!r} fits several files: {', '.join(list(found)[:20])}. Name one.")
        return next(iter(found.values()))

    def page(self, file: File | str, number: int, version: str = "") -> Page:
        """A page with its tables laid out."""
        file = self.file(file, version) if isinstance(file, str) else file
        if not 1 <= number <= file.pages:
            raise UsageError(f"{file.name} has pages 1 to {file.pages}.")
        [page] = self.index.pages(file, number, number)
        return (
            _laid_out(str(self.index.copy_of(file.version)), number, file.name)
            if page.rough and not page.scanned
            else page
        )

    def close(self) -> None:
        self.index.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self) -> tuple[dict[int, File], list[Ranker]]:
        if (state := self.index.state()) != self._known[0]:
            self._known = state, {file.id: file for file in self.index.files()}, []
        return self._known[1:]

    def _take_lock(self) -> None:
        try:
            self.index.db.locks.take(self._lock)
        except SessionBusy:
            raise StoreError(f"The collection {self.name} is being changed already. Wait for that to end.") from None


def _server(store: str | None) -> str:
    place = store or os.environ.get("ROUNDEL_STORE", "")
    return place if is_postgres(place) else ""


def collection_names(store: str | None = None) -> list[str]:
    if not (server := _server(store)):
        return sorted(path.parent.name for path in (home() / "documents").glob("*/index.db"))
    with contextlib.closing(open_database(server)) as db:
        return (
            [name for (name,) in db.rows("SELECT name FROM collections ORDER BY 1")] if db.version("documents") else []
        )


def _fitting(name: str, files: list[File], loosely: bool = True) -> list[File]:
    wanted, path = name.strip().lower(), os.path.join(os.path.abspath(os.path.expanduser(name)), "")
    found = [
        file for file in files if file.name.lower() == wanted or (wanted and (file.path + os.sep).startswith(path))
    ]
    found = found or [file for file in files if fnmatchcase(file.name.lower(), wanted)]
    if loosely and not found:
        found = [file for file in files if all(word in file.name.lower() for word in re.findall(r"[^\W_]+", wanted))]
    return found


def _matching(name: str, files: list[File], loosely: bool = True) -> list[File]:
    if found := _fitting(name, files, loosely):
        return found
    raise UsageError(f"No file in the collection fits {name!r}.{nearest(name, [file.name for file in files])}")


@functools.lru_cache(maxsize=256)
def _laid_out(copy: str, number: int, name: str) -> Page:
    return read_page(copy, number, name)
