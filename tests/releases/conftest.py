import pytest
from releases.kept import RELEASES, command, restore_files, restore_postgres


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of a release's fixtures."""
    return request.param


@pytest.fixture
def restore(release, tmp_path, monkeypatch):
    """Gives a function that copies a part of the fixtures to the working folder, whose `home` is Roundel's."""

    def restore(part):
        restore_files(release / part, tmp_path)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("ROUNDEL_HOME", str(tmp_path / "home"))
        for name in ("ROUNDEL_CONFIG", "ROUNDEL_TOKEN", "ROUNDEL_COLLECTION"):
            monkeypatch.delenv(name, raising=False)
        return tmp_path

    return restore


@pytest.fixture
def restore_store(request, restore, monkeypatch):
    """Gives a function that restores a part with one kind of store, and makes that the default store."""

    def restore_store(part, kind, *, upgrade=True):
        folder = restore(part)
        if kind == "postgres":
            store = request.getfixturevalue("postgres").fresh()
            restore_postgres(folder, store)
            if upgrade:
                command("db", "upgrade", "--store", store)  # the others are migrated when they are opened
        else:
            store = f"jsonl:{folder / 'sessions'}" if kind == "jsonl" else str(folder / "home/sessions.db")
        monkeypatch.setenv("ROUNDEL_STORE", store)
        return store

    return restore_store
