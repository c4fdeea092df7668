"""Filling a home in the working folder, and looking into it."""

import contextlib
import os
from pathlib import Path

from roundel import Agent, Sessions
from roundel.documents import Collection
from roundel.reconcile import Months, acts, reconcile
from roundel.testing import ScriptedModel


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def talk(store="home/sessions.db", session="s", reply="Hello."):
    with Agent(ScriptedModel([reply]), store=store) as agent:
        agent.run("Hi", session=session)


def sessions_in(store):
    sessions = Sessions(store)
    with contextlib.closing(sessions.store):
        return [each.id for each in sessions.list()]


def fill(store=None):
    """A collection, a signed month and someone's file."""
    write("fleet.md", "# Fleet\nThere are nine vans.")
    with Collection("fleet", store=store) as collection:
        collection.add("fleet.md", embed=False)
    text = "Date,Description,Amount,Balance\n2026-04-20,Quokka,9.00,109.00\n"
    write("bank.csv", text)
    write("book.csv", text + "\n")
    months = Months(store=store)
    with months.editing(months.keep(reconcile("bank.csv", "book.csv", preparer="Ana")).name) as month:
        acts.sign(month, by="Dana", comment="First.")
    write("home/workspace/files/ann/list.txt", "milk")


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def use_home(monkeypatch, name):
    monkeypatch.setenv("ROUNDEL_HOME", os.path.abspath(name))
