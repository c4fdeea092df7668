"""Search says when no file is about the company or the period asked for, and otherwise stays quiet."""

import json

import pytest
from support.helpers import roundel

from roundel import Agent
from roundel.documents import Collection
from roundel.grounded import Grounded
from roundel.testing import ScriptedModel, call

FILES = {
    "General Marine 2025.md": """# General Marine Ltd

| £000 | 2025 | 2024 |
|---|---|---|
| Revenue | 900 | 800 |
| Salvage | 300 | 200 |

We met our target. Our product Skylark ships to Japan, as Ines Duarte has said. Our largest customer is Brill Ports Ltd.
Our competitors include Corvo. The loan is due in 2029. We were founded in 2009.
""",
    "Dunlin May 2026.md": """# Dunlin Foods plc

| £000 | May 2026 | April 2026 |
|---|---|---|
| Revenue | 70 | 60 |

Issued on 12 June 2026.
""",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    for name, text in FILES.items():
        (tmp_path / "files" / name).write_text(text, "utf-8")
    return tmp_path / "files"


@pytest.fixture
def documents(folder, database):
    with Collection(store=database) as collection:
        collection.add(folder, embed=False)
        yield collection


def test_another_company_is_named_with_those_that_the_files_are_about(documents):
    questions = {
        "What was Tesco's revenue in 2025?": "Tesco",
        "Tesco FY2025 net income": "Tesco",
        "what was tesco's revenue": "tesco",
        "How much did General Motors spend on capex?": "General Motors",
        "What was Target's revenue?": "Target",
        "Corvo revenue 2025": "Corvo",
        "Compare Dunlin and Tesco revenue": "Tesco",
        "Who audits Alder Devices Inc?": "Alder Devices",
    }
    for question, name in questions.items():
        notice = f"No file is about {name}. The files are about Dunlin Foods and General Marine."
        assert documents.lacks(question) == notice


def test_a_period_that_no_file_covers(documents):
    notice = "No file about Dunlin Foods covers Jun 2026. Those that give a period are for May 2026."
    assert documents.lacks("Dunlin revenue for June 2026") == notice
    assert documents.lacks("Dunlin revenue", period="June 2026") == notice
    for year in (2009, 2026, 2029):
        assert f"covers {year}" in documents.lacks(f"General Marine's revenue in {year}")


def test_it_is_quiet_about_what_the_files_have_and_about_ordinary_words(documents):
    questions = [
        "What was General Marine's revenue in 2024?",
        "DUNLIN REVENUE APRIL 2026",
        "What Was The Total Revenue In 2025?",
        "What was Salvage's revenue?",
        "Skylark revenue 2025",
        "What were the sales for Brill Ports Ltd?",
        "What is Ines Duarte's view of revenue?",
        "Japan revenue",
        "Revenue in Peru",
        "Summarise revenue for 2025",
        "Insurance costs 2025",
        "IFRS EBITDA in GBP for Q2 2025",
        "What is the Paternity policy?",
        "Dunlin revenue for Granola",
        "Which debt is due in 2029?",
        "What happened in 2009?",
        "Aa of " * 400,
    ]
    assert {question: notice for question in questions if (notice := documents.lacks(question))} == {}


def test_it_is_quiet_where_the_files_are_not_about_companies(tmp_path):
    (tmp_path / "travel.md").write_text("A hotel may cost 140.")
    with Collection() as documents:
        documents.add(tmp_path / "travel.md", embed=False)
        assert documents.lacks("What was Tesco's revenue in 2025?") == ""


def test_the_model_and_the_command_line_are_told(folder):
    roundel("docs", "add", folder, "--no-embed")
    done = roundel("docs", "search", "Tesco revenue", "--json")
    assert "No file is about Tesco" in done.stderr and len(json.loads(done.stdout)) == 2
    model = ScriptedModel([call("search_documents", query="Tesco revenue"), "No file is about it."])
    with Collection() as documents:
        Agent(model, hooks=[Grounded(documents)]).run("Tesco's revenue?")
    assert model.requests[1].messages[-1].text.startswith("No file is about Tesco.")
