"""Where each part of a backup goes. Restored to another place, it shares nothing with the first."""

import os
import re
from pathlib import Path

from roundel import UsageError
from roundel.config.store import JSONL, find_config, find_store, named_store
from roundel.extend import home
from roundel.gateway.admin.backup.archive import Manifest, Part
from roundel.gateway.admin.backup.writing import path_of
from roundel.journal.database import is_postgres

ONLY_IN_HOME = ("documents", "reconciliations", "private-files")


class Places:
    def __init__(self, manifest: Manifest, config: str | None, store: str | None) -> None:
        self.manifest = manifest
        self.home = home().resolve()
        self.old_home = Path(manifest.home or self.home)
        self.config_file = self._config_target(config)
        self.folder = self.config_file.parent.resolve() if self.config_file else self.home
        self.old_folder = Path(manifest.folder or self.folder)
        self.has_moved = (self.home, self.folder) != (self.old_home, self.old_folder)
        # Format 1 has no config of its own, so the present one says where its store goes.
        self.named_store = find_store(store, config) if manifest.version == 1 else named_store(store)
        self.targets: dict[Path, Part] = {}
        for part in manifest.parts:
            path = self._target(part)
            # What a link leads to is replaced, so that a folder which is kept on another disk stays there.
            path = path.parent.resolve() / path.name if part.entries[0].link else path.resolve()
            if path in self.targets:
                raise UsageError(f"Two things in the backup would both go to {path}. Name another store or config.")
            self.targets[path] = part

    def _config_target(self, named: str | None) -> Path | None:
        """Where the config will be: where it is named now, or else where it was."""
        part = next((each for each in self.manifest.parts if each.role == "config"), None)
        is_named = named or os.environ.get("ROUNDEL_CONFIG")
        path = self.home / part.path if part and not is_named else find_config(named)
        if part and path and part.base == "config" and self.home != self.old_home and os.path.exists(part.path):
            is_chosen = is_named and path.resolve() == Path(part.path).resolve()
            if path.parent.resolve() == Path(part.path).parent.resolve() and not is_chosen:
                raise UsageError(
                    f"Nothing was restored. This is another home, and {part.path} with its files may still serve the "
                    "first. Name a place in another folder for the restored config, with --config FILE."
                )
        return path

    def _target(self, part: Part) -> Path:
        if part.role == "store" and self.named_store:
            return _store_target(part, self.named_store)
        if part.role == "config" and self.config_file:
            return self.config_file
        if part.base == "config":
            return self._by_name(part.path)
        is_the_configs = self.old_folder == self.old_home and part.path in self.manifest.named
        return (self.folder if is_the_configs and part.path not in ONLY_IN_HOME else self.home) / part.path

    def _by_name(self, name: str) -> Path:
        """A path from the config's folder moves with it. One that would stay behind goes into the new home."""
        old = _normal(self.old_folder, name)
        new = _normal(self.folder, name)
        if self.folder == self.old_folder:
            return new
        if old.is_relative_to(self.old_folder):
            return self.folder / old.relative_to(self.old_folder)
        if new != old:
            return new
        # With the backup's time, since a home that was itself restored has such a folder already.
        stamp = re.sub(r"\D", "", self.manifest.created[:19])
        return self.home / f"elsewhere-{stamp}" / old.relative_to(old.anchor)

    def now_at(self, name: str) -> Path | None:
        """Where the thing is that the old config would have called `name`. None if the backup does not cover it."""
        old = _normal(self.old_folder, name)
        real = Path(os.path.realpath(old))
        for target, part in self.targets.items():
            if part.origin and real.is_relative_to(part.origin):
                return target / real.relative_to(part.origin)
        if real.is_relative_to(self.old_home):
            return self.home / real.relative_to(self.old_home)
        is_named = any(old.is_relative_to(_normal(self.old_folder, each)) for each in self.manifest.named)
        return self._by_name(name) if is_named else None


def _normal(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(name)))


def _store_target(part: Part, store: str) -> Path:
    is_file = part.entries[0].is_store
    if is_postgres(store) or is_file == store.startswith(JSONL):
        cure = "Name a SQLite file with --store. To move that to PostgreSQL, run: roundel db copy"
        raise UsageError(f"This backup is of another kind of store. {cure if is_file else 'Name jsonl:FOLDER.'}")
    return path_of(store)
