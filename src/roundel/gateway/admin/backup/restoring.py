"""Restoring a backup. Nothing is changed until all of it has been unpacked and checked, and nothing is deleted."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

from msgspec import Struct

from roundel import SessionBusy, StoreError, UsageError
from roundel.extend import home, locks_at, needs_extra
from roundel.gateway.admin.backup.archive import Entry, Part, Reader
from roundel.gateway.admin.backup.packing import SCRATCH
from roundel.gateway.admin.backup.places import Places
from roundel.gateway.admin.backup.repointing import Repointed
from roundel.gateway.admin.backup.sqlite_files import LOGS, beside, is_in_use, is_sqlite
from roundel.gateway.admin.backup.writing import opened
from roundel.gateway.db.tables import GATEWAY_LOCK

UNPACKING = f"{SCRATCH}restore-"


class Restored(Struct, frozen=True):
    done: list[str]
    notes: list[str]


def restore(file: str, config: str | None = None, store: str | None = None, *, replace: bool = False) -> Restored:
    """Put everything back, under the home, the config and the store that are named now.

    Whatever is in the way is refused; or with `replace`, moved aside.
    """
    aside = time.strftime("replaced-%Y%m%d-%H%M%S")
    with opened(file) as archive, contextlib.ExitStack() as stack:
        manifest = archive.manifest
        places = Places(manifest, config, store)
        targets = places.targets
        repointed = Repointed(archive, places)
        changing = {path: part for path, part in targets.items() if not _is_restored(part, path)}
        in_the_way = [path for path in changing if _has_data(path)]
        if in_the_way and not replace:
            raise UsageError(
                f"Nothing was restored, since these exist already: {', '.join(map(str, in_the_way))}. "
                "Restore to a new ROUNDEL_HOME, or add --replace to move them aside."
            )
        for path, part in targets.items():
            _require_idle(part, path, stack)
        home().mkdir(0o700, parents=True, exist_ok=True)
        _hold(home() / f"{SCRATCH}lock", "restore", StoreError("Another restore is running. Wait for it."), stack)
        for left in [each for path in targets for each in path.parent.glob(f"{UNPACKING}*")]:  # by one that was killed
            shutil.rmtree(left, ignore_errors=True)
        staged = {path: _unpack(repointed, part, path, stack) for path, part in changing.items()}
        with contextlib.ExitStack() as undo:
            with _loading(archive, repointed.store, aside if replace else "") as loaded:
                moved = [line for path in staged for line in _put_in_place(staged[path], path, aside, undo)]
            undo.pop_all()
        for path, part in targets.items():
            _mark_stores(part, path)
    done = [*moved, *loaded, *(f"Restored {path}" for path in targets), *repointed.done]
    return Restored(done, [*manifest.remarks(), *repointed.notes])


def _is_restored(part: Part, root: Path) -> bool:
    """Whether just these files are there already, as after a restore that was cut short."""
    wanted = {root / each.name: each for each in part.entries if each.link or (each.content and each.content.size)}
    if _files_with_data(root) != wanted.keys() or not all(os.path.lexists(root / each.name) for each in part.entries):
        return False
    return all(_is_same(entry, path) for path, entry in wanted.items())


def _is_same(entry: Entry, path: Path) -> bool:
    if path.is_symlink() or not entry.content:
        return path.is_symlink() and str(path.readlink()) == entry.link
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == entry.content.sha256


def _files_with_data(root: Path) -> set[Path]:
    """A SQLite file's log counts, since it may be all that is left of a store."""
    paths = [root, beside(root, "-wal"), *([] if root.is_symlink() else root.rglob("*"))]
    return {path for path in paths if path.is_symlink() or (path.is_file() and path.stat().st_size)}


def _has_data(root: Path) -> bool:
    return bool(_files_with_data(root))


def _require_idle(part: Part, root: Path, stack: contextlib.ExitStack) -> None:
    """A program that has a store open would go on writing to the one that is set aside."""
    busy = StoreError(f"{root} is in use. Stop the gateway, and any other program that has it open.")
    if part.entries[0].is_store and beside(root, "-lock").exists():
        _hold(beside(root, "-lock"), GATEWAY_LOCK, busy, stack)
    if any(is_in_use(root / entry.name) for entry in part.entries if entry.is_store):
        raise busy


def _hold(file: Path, name: str, busy: StoreError, stack: contextlib.ExitStack) -> None:
    locks = locks_at(str(file))
    try:
        locks.take(name)
    except SessionBusy:
        raise busy from None
    stack.callback(locks.release, name)


def _unpack(files: Repointed, part: Part, target: Path, stack: contextlib.ExitStack) -> Path:
    """Unpack beside the target, so that a rename will put it there."""
    try:
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=UNPACKING, dir=target.parent)), "new")
        plain = [entry for entry in part.entries if not entry.link]
        for entry in plain:
            _make(files, entry, root / entry.name)
        for link in (entry for entry in part.entries if entry.link):  # last, so that no file is written through one
            (root / link.name).symlink_to(link.link)
        for entry in reversed(plain):
            os.utime(root / entry.name, ns=(entry.modified, entry.modified))
            (root / entry.name).chmod(entry.mode & 0o777 | (0o600 if entry.content else 0o700))
    except OSError as error:
        cure = "Check the permissions, and that there is room."
        raise StoreError(f"Nothing was restored. Cannot write {target}: {error.strerror}. {cure}") from None
    return root


def _make(files: Repointed, entry: Entry, path: Path) -> None:
    if not entry.content:
        return path.mkdir()
    with open(path, "xb") as file:
        file.writelines(files.chunks(entry.content))
        file.flush()
        return os.fsync(file.fileno())


def _loading(archive: Reader, url: str, aside: str) -> contextlib.AbstractContextManager[list[str]]:
    """The transaction that fills a PostgreSQL store, if the backup has one."""
    if not archive.manifest.server:
        return contextlib.nullcontext([])
    with needs_extra("postgres"):
        from roundel.gateway.admin.backup import server

    return server.loading(url, archive.manifest.server, archive, aside)


def _put_in_place(staged: Path, target: Path, aside: str, undo: contextlib.ExitStack) -> list[str]:
    """A SQLite file's log goes aside with it. Left there, it would be played into the restored file."""
    has_data = _has_data(target)
    old = beside(target, f".{aside}") if has_data else staged.with_name("empty")
    if os.path.lexists(old):
        raise UsageError(f"{old} exists already. Try again in a moment.")
    for suffix in ("", *LOGS) if is_sqlite(staged) else ("",):
        if os.path.lexists(beside(target, suffix)):
            _move(beside(target, suffix), beside(old, suffix), undo)
    _move(staged, target, undo)
    return [f"Moved what was at {target} to {old.name}"] if has_data else []


def _move(source: Path, target: Path, undo: contextlib.ExitStack) -> None:
    source.rename(target)
    undo.callback(target.rename, source)


def _mark_stores(part: Part, root: Path) -> None:
    """Its lock file is how a store that is later cut to nothing is told from a new one."""
    for entry in part.entries:
        if entry.is_store:
            locks_at(f"{root / entry.name}-lock")
