"""A collection's own glossary."""

import shutil

import pytest
from support.helpers import roundel, value

from roundel.documents import Collection
from roundel.grammar.synonyms import read_plain_glossary, renamer

GLOSSARY = """
# Our words
"contribution" = ["CM1", "contribution margin 1"]
"contribution margin 2" = "CM2"
"T&E" = ["travel and subsistence (UK)"]
capex = ["kit spend"]
"""


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "a.md").write_text("Contribution was 120.")
    (folder / "b.md").write_text("Purchases of property and equipment were 40.")
    (folder / "settings.toml").write_text("secret = 1")
    (folder / "Glossary.toml").write_text(GLOSSARY, "utf-8-sig")
    return folder


def found(documents, query):
    return [hit.file for hit in documents.search(query)]


def test_it_is_added_kept_changed_and_removed_with_the_documents(files, database, monkeypatch):
    monkeypatch.setenv("ROUNDEL_STORE", database)
    with Collection() as documents:
        assert [each.file for each in documents.add(files, embed=False).skipped] == ["settings.toml"]
        assert (found(documents, "What was CM1?"), found(documents, "kit spend")) == (["a.md"], ["b.md"])
        (files / "Glossary.toml").write_text('contribution = ["CM9"]')
        documents.add(files, embed=False)
        (files / "Glossary.toml").write_text("contribution = CM3")
        [failed] = documents.add(files, embed=False).failed
        assert "line 1" in failed.reason and "earlier version" in failed.reason
        if documents.index.db.is_shared:
            shutil.rmtree(documents.index.folder)  # as on another machine
    with Collection() as documents, Collection("other") as other:
        assert (found(documents, "CM1"), found(documents, "CM9"), other.glossary()) == ([], ["a.md"], ())
        documents.remove("glossary.toml")
        assert (found(documents, "CM9"), documents.glossary()) == ([], ())


def test_the_commands(files):
    roundel("docs", "add", files / "a.md", files / "Glossary.toml", "--no-embed")
    assert [hit["file"] for hit in value("docs", "search", "cm-1")] == ["a.md"]
    assert "contribution = cm1 = contribution margin 1" in roundel("docs", "open", "glossary").stdout


@pytest.mark.parametrize(
    ("label", "renamed"),
    [
        ("cm1 rose", "contribution rose"),
        ("cm 1", "contribution"),
        ("contribution margin 1", "contribution"),
        ("contributions", "contribution"),
        ("cm2", "contribution margin 2"),
        ("contribution margin 2", "contribution margin 2"),
        ("cm10", "cm10"),
        ("travel and subsistence, uk", "t and e"),
    ],
)
def test_its_terms_rename_labels(label, renamed):
    assert renamer(read_plain_glossary(GLOSSARY))(label) == renamed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('gross margin = ["GM"]', "line 1.*straight quotes"),
        ("a = [\u201cGM\u201d]", "straight quotes"),
        ("[margin]\nsame = 'gm'", '"margin" needs a list'),
        ("margin = [1]", '"margin" needs a list'),
        ("margin = []", '"margin" needs a list'),
        ("margin = ['']", "neither words"),
        ("margin = ['gm|gp']", "plain words"),
        ("margin = ['GM']\nmanager = ['gm']", 'under both "margin" and "manager"'),
    ],
)
def test_a_mistake_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        read_plain_glossary(text)
