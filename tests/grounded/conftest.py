import pytest

from roundel.documents import Collection

ACCOUNTS = '£000,May 2026,April 2026\nTotal revenue,"21,063","20,238"\nCarrier costs,"4,832","4,547"\n'


@pytest.fixture
def accounts(tmp_path):
    """A file, alone in its folder."""
    path = tmp_path / "close" / "accounts.csv"
    path.parent.mkdir()
    path.write_text(ACCOUNTS)
    return path


@pytest.fixture
def close(accounts):
    """A collection with that file."""
    with Collection("close") as collection:
        collection.add(accounts.parent, embed=False)
        yield collection
