"""A store that was cut to nothing is refused, and a new one is not."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from roundel import Agent, Sessions, StoreError
from roundel.documents import Collection
from roundel.journal import sqlite
from roundel.testing import ScriptedModel


@pytest.fixture
def no_wait(monkeypatch):
    monkeypatch.setattr(sqlite, "CREATION_SECONDS", 0)


def talk(store):
    with Agent(ScriptedModel(["Hello."]), store=store) as agent:
        return agent.run("Hi", session="s").text


@pytest.mark.parametrize("size", [0, 1])
def test_an_emptied_database_is_refused_until_it_is_deleted(tmp_path, no_wait, size):
    path = tmp_path / "s.db"
    talk(path)
    os.truncate(path, size)
    log = Path(f"{path}-wal")
    log.write_bytes(b"what a crash left")
    with pytest.raises(StoreError, match=r"is now empty.*backup, or delete it"):
        talk(path)
    assert (path.stat().st_size, log.read_bytes()) == (size, b"what a crash left")
    path.unlink()
    assert talk(path) == "Hello."


def test_an_emptied_collection_is_refused_and_keeps_its_copies(tmp_path, no_wait):
    (tmp_path / "a.md").write_text("Nine vans.")
    with Collection(folder=tmp_path / "c") as collection:
        collection.add(tmp_path / "a.md", embed=False)
    os.truncate(tmp_path / "c/index.db", 0)
    with pytest.raises(StoreError, match="is now empty"):
        Collection(folder=tmp_path / "c")
    assert [copy.read_text() for copy in (tmp_path / "c/files").iterdir()] == ["Nine vans."]


def test_a_temporary_file_is_a_new_store(tmp_path, no_wait):
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        assert talk(file.name) == "Hello."


def test_a_deleted_store_is_made_again_by_many_at_once(tmp_path):
    def count(path):
        sessions = Sessions(path)
        try:
            return len(sessions.list())
        finally:
            sessions.store.close()

    talk(tmp_path / "s.db")
    with ThreadPoolExecutor(6) as pool:
        for _ in range(5):
            (tmp_path / "s.db").unlink()
            assert list(pool.map(count, [tmp_path / "s.db"] * 6)) == [0] * 6


@pytest.mark.parametrize("left", ["nothing", "half a header", "the header", "half an entry"])
def test_an_emptied_jsonl_session_is_refused_and_listed_until_it_is_deleted(tmp_path, left):
    store = f"jsonl:{tmp_path}"
    talk(store)
    path = tmp_path / "s.jsonl"
    header = path.read_bytes().index(b"\n") + 1
    size = {"nothing": 0, "half a header": 20, "the header": header, "half an entry": header + 9}[left]
    os.truncate(path, size)
    with pytest.raises(StoreError, match=r"not one entry is left.*backup, or delete it"):
        talk(store)
    assert path.stat().st_size == size
    assert [(each.id, each.status) for each in Sessions(store).list()] == [("s", "unreadable")]
    Sessions(store).delete("s")
    assert talk(store) == "Hello."
