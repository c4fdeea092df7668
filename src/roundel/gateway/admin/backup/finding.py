"""What there is to back up: all that is in the home, the store, the config, and what the config points at."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from msgspec import Struct

from roundel.base.home import cache, home
from roundel.config.agents import AgentFile
from roundel.config.reading import read_toml
from roundel.gateway.admin.backup.archive import Part
from roundel.gateway.config import Config
from roundel.reconcile.keeping.shelves import COPIES

TOKEN = "token"


class Found(Struct, frozen=True):
    part: Part
    path: Path  # where it is now


def find_parts(config: Config, config_file: Path | None, store: Path | None) -> list[Found]:
    """Each file once. `store` is the SQLite file or the JSONL folder, if it is either."""
    finder = _Finder(config_file, store)
    finder.add_within(Part("home", "."), home())
    if config_file:
        folder = config_file.parent
        finder.add(Part("config", str(config_file)), config_file)
        for name in _named_in(config, folder):
            finder.add_within(Part("config", name), folder / os.path.expanduser(name))
    if store:
        finder.add(Part("config", _name_of_store(config, config_file, store)), store)
    return finder.found


def _name_of_store(config: Config, config_file: Path | None, store: Path) -> str:
    """As the config writes it, so that it moves with the config; or else its whole path."""
    is_configured = config_file and (config_file.parent / os.path.expanduser(config.store)).resolve() == store
    return config.store if is_configured else str(store)


class _Finder:
    def __init__(self, config_file: Path | None, store: Path | None) -> None:
        self.found: list[Found] = []
        self._home = home().resolve()
        self._config = config_file.resolve() if config_file else None
        self._store = store
        # The owner's token is a key, and the rest are copies that are fetched again.
        self._done = {self._home / name for name in (TOKEN, COPIES, "document-copies")}
        if not self._home.is_relative_to(cache().resolve()):
            self._done.add(cache().resolve())

    def add_within(self, part: Part, path: Path) -> None:
        """A folder's children are parts of their own, so the folder itself, which may be a volume, need never move."""
        if not path.is_dir():
            return self.add(part, path)
        if self._is_done(path.resolve()):
            return None
        for child in sorted(path.iterdir(), key=lambda each: (each.is_symlink(), each.name)):
            self.add(Part(part.base, PurePath(part.path, child.name).as_posix()), child)
        self._done.add(path.resolve())
        return None

    def add(self, part: Part, path: Path) -> None:
        """A link is followed, unless it leads nowhere, to what is taken already, or back round to the home."""
        real = Path(os.path.realpath(path))
        if path.is_symlink() and (not real.exists() or self._is_done(real) or self._home.is_relative_to(real)):
            if not self._is_done(path.parent.resolve() / path.name):
                self._take(part, path.parent.resolve() / path.name)
        elif any(each and real in each.parents for each in (self._home, self._config, self._store, *self._done)):
            self.add_within(part, real)
        elif real.exists() and not self._is_done(real):
            self._take(part, real)

    def _take(self, part: Part, path: Path) -> None:
        if path == self._store:
            part.role = "store"
        elif path == self._config:
            part.role = "config"
        self._done.add(path)
        self.found.append(Found(part, path))

    def _is_done(self, path: Path) -> bool:
        return not self._done.isdisjoint([path, *path.parents])


def _named_in(config: Config, folder: Path) -> Iterator[str]:
    """Paths as the config writes them, from its folder. Some may not exist."""
    # An agent that is made in Python has a workspace, though the config may not name it.
    yield from sorted(path.name for pattern in ("workspace", "workspace-*") for path in folder.glob(pattern))
    for entry in config.agents.values():
        yield from filter(None, [entry.workspace, *_files_of(entry, folder)])
        if entry.source.lower().endswith(".toml"):
            yield from _agent_file(entry.source, folder)
        elif entry.source:
            yield from _python_files(entry.source)
    yield from (str(table["ca_file"]) for table in config.channels.values() if table.get("ca_file"))


def _agent_file(name: str, folder: Path) -> Iterator[str]:
    yield name
    path = folder / os.path.expanduser(name)
    if path.exists():
        agent = read_toml(path, AgentFile)
        has_workspace = agent.workspace != "." or not {"files", "shell"}.isdisjoint(agent.tools)
        for each in filter(None, [agent.workspace if has_workspace else "", *_files_of(agent, path.parent)]):
            yield each if each.startswith("~") else str(PurePath(name).parent / each)


def _files_of(agent: AgentFile, folder: Path) -> Iterator[str]:
    yield agent.prompt_file
    yield from agent.skills
    yield from (name for name in agent.tools if name.endswith(".py"))
    for hook, options in agent.hooks.items():
        yield from _python_files(hook)
        # A hook's options are its own, so any that names a file or a folder counts, such as where months are kept.
        texts = [value for value in options.values() if isinstance(value, str) and value.strip("./~")]
        yield from (text for text in texts if os.path.exists(folder / os.path.expanduser(text)))


def _python_files(spec: str) -> list[str]:
    """Where `FILE.py:NAME` or `MODULE:NAME` may be, beside the config. An installed package is not backed up."""
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        source = spec
    package = source.partition(".")[0]
    return [source] if source.endswith(".py") else [f"{package}.py", package]
