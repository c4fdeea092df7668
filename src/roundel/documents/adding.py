"""Bringing files into an index: only what has changed, on every core, and safely against an interruption."""

import contextlib
import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from roundel.base.errors import UsageError
from roundel.base.threads import usable_cores
from roundel.documents.index import File, Index
from roundel.documents.pages import Unreadable
from roundel.documents.periods import period_in
from roundel.documents.readers import SUFFIXES
from roundel.documents.readers.limits import check_size
from roundel.documents.workers import Workers

EMBED_BATCH = 32
Progress = Callable[[str, int, int], object]  # a stage, how much of it is done, and of how much


class Outcome(Struct, frozen=True, omit_defaults=True):
    file: str
    pages: int = 0
    reason: str = ""
    warnings: list[str] = []


class Added(Struct):
    read: list[Outcome] = []
    unchanged: list[str] = []
    skipped: list[Outcome] = []  # copies of other files, and kinds of file that are not read
    failed: list[Outcome] = []
    gone: list[str] = []  # no longer in their folder, and so no longer searched
    warnings: list[str] = []


def add_files(index: Index, paths: Iterable[str | os.PathLike[str]], ocr: bool, progress: Progress) -> Added:
    roots = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    for root in roots:
        if not root.exists():
            raise UsageError(f"There is no file or folder {root}. Check the path.")
    added, known = Added(), {file.path: file for file in index.files()}
    found = {str(path): name for root in roots for path, name in _walk(root, index.folder, added)}
    # A file from elsewhere may be on a drive that is not mounted, so it goes only if its name has turned up here.
    here = set(found.values())
    missing = [
        file
        for file in known.values()
        if not os.path.lexists(file.path) and (file.name in here or any(map(Path(file.path).is_relative_to, roots)))
    ]
    for file in missing:
        index.retire(known.pop(file.path))
        added.gone.append(file.name)
    names, todo = {file.name for file in known.values()}, []
    for path, name in found.items():
        old = known.get(path)
        if Path(path).suffix.lower() not in SUFFIXES:
            added.skipped.append(
                Outcome(name, reason=f"This kind of file is not read. These are: {' '.join(sorted(SUFFIXES))}")
            )
        elif old and old.stamp == _stamp(path) and not _wants_ocr(old, ocr):
            added.unchanged.append(old.name)
        else:
            todo.append(File(old.name if old else _unique(name, path, names), path, "", _stamp(path), ocr))
    if todo:
        _Batch(index, known, added).read_all(todo, progress)
        index.sweep()
    return added


def _walk(root: Path, own: Path, added: Added) -> Iterator[tuple[Path, str]]:
    def report(error: OSError) -> None:
        added.failed.append(Outcome(str(error.filename), reason=f"The folder cannot be read: {error.strerror}."))

    if not root.is_dir():
        yield root, root.name
        return
    for parent, folders, files in os.walk(root, onerror=report):
        # Names that start with ~$ are Office's lock files.
        folders[:] = sorted(name for name in folders if not name.startswith(".") and Path(parent, name) != own.parent)
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$"))):
            if str(path).isprintable():
                yield path, path.relative_to(root).as_posix()
            else:
                added.failed.append(Outcome(ascii(path.name), reason="Its name is not valid text. Rename it."))


def _stamp(path: str) -> tuple[int, ...]:
    with contextlib.suppress(OSError):
        facts = os.stat(path)
        return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    return (0,)


def _wants_ocr(file: File, ocr: bool) -> bool:
    return ocr and not file.ocr and file.scanned > 0


def _unique(name: str, path: str, names: set[str]) -> str:
    """Two files of one name are told apart by their folders."""
    parts = Path(path).parts
    for length in range(name.count("/") + 2, len(parts) + 1):
        if name in names:
            name = "/".join(parts[-length:])
    names.add(name)
    return name


class _Batch:
    def __init__(self, index: Index, known: dict[str, File], added: Added) -> None:
        self._index, self._known, self._added = index, known, added
        self._workers, self._lock = Workers(), threading.Lock()
        self._versions = {file.version: file for file in known.values()}

    def read_all(self, files: list[File], progress: Progress) -> None:
        done, total = 0, sum(file.stamp[0] + 1 for file in files)
        with ThreadPoolExecutor(usable_cores()) as pool:
            try:
                # The largest go first, so that no core is left alone with one at the end.
                futures = {
                    pool.submit(self._add, file): file for file in sorted(files, key=lambda file: -file.stamp[0])
                }
                progress("Reading", 0, total)
                for future in as_completed(futures):
                    future.result()
                    done += futures[future].stamp[0] + 1
                    progress("Reading", done, total)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                self._workers.close()

    def _add(self, file: File) -> None:
        old = self._known.get(file.path)
        try:
            file = replace(file, version=self._copy(file))
            with self._lock:
                twin = self._versions.setdefault(file.version, file)
            if old and old.version == file.version and not _wants_ocr(old, file.ocr):
                self._index.update(replace(old, stamp=file.stamp))
                return self._added.unchanged.append(old.name)
            is_copy = twin.path != file.path and period_in(twin.name) == period_in(file.name)
            if is_copy and _stamp(twin.path) == twin.stamp and not old:
                return self._added.skipped.append(Outcome(file.name, reason=f"It is the same as {twin.name}."))
            file = self._index.put(
                file, self._workers.read(str(self._index.copy_of(file.version)), file.name, file.ocr)
            )
            self._added.read.append(Outcome(file.name, file.pages, warnings=file.warnings))
        except (Unreadable, OSError) as error:
            reason = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
            reason = reason[:1].upper() + reason[1:]
            self._added.failed.append(
                Outcome(file.name, reason=reason + " Its earlier version is still searched." * bool(old))
            )

    def _copy(self, file: File) -> str:
        """The copy is what is read and what citations open, so it cannot change under either."""
        check_size(file.path)
        partial = self._index.copy_of(f"{os.urandom(8).hex()}.partial")
        shutil.copyfile(file.path, partial)
        with partial.open("rb") as copy:
            version = hashlib.file_digest(copy, "sha256").hexdigest()
        partial.replace(self._index.copy_of(version))
        return version


def embed_pages(index: Index, progress: Progress) -> None:
    """In small transactions, so that an interruption loses little and the next run goes on from there."""
    waiting = index.finder.unembedded([file.id for file in index.files()])
    try:
        for start in range(0, len(waiting), EMBED_BATCH):
            index.finder.embed(waiting[start : start + EMBED_BATCH])
            progress("Embedding", min(start + EMBED_BATCH, len(waiting)), len(waiting))
    finally:
        if waiting:
            with index.changing():  # so that whoever holds the vectors reads them again
                pass
