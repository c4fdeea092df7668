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
from roundel.gateway.admin.backup.archive import Entry, Manifest, Part, Reader
from roundel.gateway.admin.backup.packing import SCRATCH
from roundel.gateway.admin.backup.sqlite_files import LOGS, beside, is_in_use, is_sqlite
from roundel.gateway.admin.backup.writing import find_store, opened, path_of
from roundel.gateway.config import Config, find_config, read_config
from roundel.gateway.db.tables import GATEWAY_LOCK
from roundel.journal.database import is_postgres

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
        config_file = _config_target(manifest, config)
        targets = _targets(manifest, config_file, _named_store(manifest, config, store))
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
        staged = {path: _unpack(archive, part, path, stack) for path, part in changing.items()}
        with contextlib.ExitStack() as undo:
            with _loading(archive, config_file, staged, store, aside if replace else "") as loaded:
                moved = [line for path in staged for line in _put_in_place(staged[path], path, aside, undo)]
            undo.pop_all()
        for path, part in targets.items():
            _mark_stores(part, path)
    return Restored([*moved, *loaded, *(f"Restored {path}" for path in targets)], manifest.notes)


def _config_target(manifest: Manifest, named: str | None) -> Path | None:
    """Where the config will be: where it is named now, or else where it was."""
    part = next((each for each in manifest.parts if each.role == "config"), None)
    if named or os.environ.get("ROUNDEL_CONFIG") or not part:
        return find_config(named)
    return home() / part.path


def _named_store(manifest: Manifest, config: str | None, store: str | None) -> str:
    """Format 1 has no config of its own, so the present one says where its store goes."""
    if manifest.version == 1:
        config_file = find_config(config)
        return find_store(read_config(config_file), config_file, store)
    return store or os.environ.get("ROUNDEL_STORE", "")


def _targets(manifest: Manifest, config_file: Path | None, store: str) -> dict[Path, Part]:
    targets: dict[Path, Part] = {}
    for part in manifest.parts:
        if part.role == "store" and store:
            path = _store_target(part, store)
        elif part.role == "config" and config_file:
            path = config_file
        elif part.base == "config" and config_file:
            path = config_file.parent / os.path.expanduser(part.path)
        else:
            path = home() / part.path
        # What a link leads to is replaced, so that a folder which is kept on another disk stays there.
        path = path.parent.resolve() / path.name if part.entries[0].link else path.resolve()
        if path in targets:
            raise UsageError(f"Two things in the backup would both go to {path}. Name another store or config.")
        targets[path] = part
    return targets


def _store_target(part: Part, store: str) -> Path:
    is_file = part.entries[0].is_store
    if is_postgres(store) or is_file == store.startswith("jsonl:"):
        cure = "Name a SQLite file with --store. To move that to PostgreSQL, run: roundel db copy"
        raise UsageError(f"This backup is of another kind of store. {cure if is_file else 'Name jsonl:FOLDER.'}")
    return path_of(store)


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


def _unpack(archive: Reader, part: Part, target: Path, stack: contextlib.ExitStack) -> Path:
    """Unpack beside the target, so that a rename will put it there."""
    try:
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=UNPACKING, dir=target.parent)), "new")
        plain = [entry for entry in part.entries if not entry.link]
        for entry in plain:
            _make(archive, entry, root / entry.name)
        for link in (entry for entry in part.entries if entry.link):  # last, so that no file is written through one
            (root / link.name).symlink_to(link.link)
        for entry in reversed(plain):
            os.utime(root / entry.name, ns=(entry.modified, entry.modified))
            (root / entry.name).chmod(entry.mode & 0o777 | (0o600 if entry.content else 0o700))
    except OSError as error:
        cure = "Check the permissions, and that there is room."
        raise StoreError(f"Nothing was restored. Cannot write {target}: {error.strerror}. {cure}") from None
    return root


def _make(archive: Reader, entry: Entry, path: Path) -> None:
    if not entry.content:
        return path.mkdir()
    with open(path, "xb") as file:
        file.writelines(archive.chunks(entry.content))
        file.flush()
        return os.fsync(file.fileno())


def _loading(
    archive: Reader, config_file: Path | None, staged: dict[Path, Path], named: str | None, aside: str
) -> contextlib.AbstractContextManager[list[str]]:
    """The transaction that fills a PostgreSQL store, if the backup has one."""
    if not archive.manifest.server:
        return contextlib.nullcontext([])
    with needs_extra("postgres"):
        from roundel.gateway.admin.backup import server

    config = Config()
    if config_file and not (named or os.environ.get("ROUNDEL_STORE")):
        config = read_config(staged.get(config_file.resolve(), config_file))
    url = find_store(config, config_file, named)
    if not is_postgres(url):
        raise UsageError("This backup is of a PostgreSQL store. Name a database for it, with --store URL.")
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
