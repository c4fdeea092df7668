"""What a tool returns reaches the model whole, or as an error, or with the cut stated."""

import dataclasses
import json
import sqlite3
from collections import deque
from email.message import Message
from itertools import count
from types import MappingProxyType

import msgspec
import numpy
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from roundel import Agent, Attachment, Change, ToolOutput, after_tool, tool
from roundel.testing import ScriptedModel, call


def read(function, **options):
    """The result as the model got it."""
    model = ScriptedModel([call("f"), "ok"])
    Agent(model, [tool(function, name="f")], **options).run("go")
    return model.requests[-1].messages[-1]


@dataclasses.dataclass
class Box:
    held: object


class Model(BaseModel):
    held: object


class Struct(msgspec.Struct):
    held: object


class Plain:
    def __init__(self, held):
        self.held = held


class Pages:
    def __init__(self, pages):
        self._pages = pages

    def __iter__(self):
        return iter(self._pages)


class Unprintable:
    def __init__(self, held):
        self._held = held

    def __str__(self):
        raise RuntimeError("no text")


class Closed:
    def __init__(self, held):
        self._held = held


def breaks_at_the_end(items):
    yield from items
    raise ConnectionError("the cursor is gone")


def cells(items):
    array = numpy.empty(len(items), object)
    for place, item in enumerate(items):
        array[place] = item
    return array


def joined_row(a, b):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("SELECT ? AS id, ? AS id", (a, b)).fetchone()


def headers(a, b):
    message = Message()
    message["Received"] = str(a)
    message["Received"] = str(b)
    return message


DAY = pandas.Timestamp("2027-01-04")
# Each is made from two numbers, which must both be read.
LEAVES = {
    "numbers": lambda a, b: [a, b],
    "surrogate": lambda a, b: f"{a} \ud83d {b}",
    "array": lambda a, b: numpy.array([0] * 600 + [a, b] + [0] * 600),
    "row": joined_row,
    "headers": headers,
    "series": lambda a, b: pandas.Series([a, b], index=[DAY, DAY]),
    "labels": lambda a, b: pandas.Series([1.5, None], index=[a, b]),
    "concat": lambda a, b: pandas.concat([pandas.DataFrame({"n": [n]}) for n in (a, b)]),
    "columns": lambda a, b: pandas.DataFrame([[a, b]], columns=["n", "n"]),
    "missing": lambda a, b: pandas.DataFrame({"n": [a, b], "on": [DAY, None], "m": pandas.array([1, None])}),
    "records": lambda a, b: pandas.DataFrame({"n": [a, b], "on": [DAY, None]}).to_dict("records"),
    "grouped": lambda a, b: pandas.DataFrame({"k": [1, 1], "j": [a, b], "n": 1}).groupby(["k", "j"]).agg(["sum"]),
}
HOLDERS = {
    "list": list,
    "deque": deque,
    "keys that read alike": lambda items: dict(zip([1, "1", (1,)], items, strict=False)),
    "mapping": lambda items: MappingProxyType(dict(zip([1, "1", None], items, strict=False))),
    "frame": lambda items: pandas.DataFrame({"n": cells(items)}, index=["same"] * len(items)),
    "dataclass": Box,
    "pydantic": lambda items: Model(held=items),
    "struct": Struct,
    "object": Plain,
    "iterable": Pages,
}
MAY_FAIL = {"generator": iter, "broken": breaks_at_the_end, "unprintable": Unprintable, "closed": Closed}


def shapes(holders):
    return st.recursive(
        st.sampled_from(list(LEAVES)),
        lambda inner: st.tuples(st.sampled_from(list(holders)), st.lists(inner, min_size=1, max_size=3)),
        max_leaves=6,
    )


def build(shape, numbers):
    if isinstance(shape, str):
        return LEAVES[shape](next(numbers), next(numbers))
    return (HOLDERS | MAY_FAIL)[shape[0]]([build(inner, numbers) for inner in shape[1]])


def lost_from(shape):
    numbers = count(7_700_001)
    value = build(shape, numbers)
    result = read(lambda: value)
    return [n for n in range(7_700_001, next(numbers)) if str(n) not in result.text], result


@given(shapes(HOLDERS))
@settings(max_examples=200)
def test_every_number_in_a_result_is_read(shape):
    lost, result = lost_from(shape)
    assert (lost, result.is_error) == ([], False), result.text


@given(shapes(HOLDERS | MAY_FAIL))
@settings(max_examples=200)
def test_a_result_that_lost_anything_is_an_error(shape):
    lost, result = lost_from(shape)
    assert result.is_error or not (lost or "broken" in str(shape)), result.text


def test_a_table_is_read_as_rows_with_their_labels():
    table = pandas.DataFrame({"payee": ["Alder", "Birch"], "paid": [DAY, None]})
    rows = [{"payee": "Alder", "paid": "2027-01-04T00:00:00"}, {"payee": "Birch", "paid": None}]
    assert json.loads(read(lambda: table).text) == rows
    assert json.loads(read(lambda: table.set_index("payee")).text) == rows
    assert json.loads(read(lambda: table["paid"].to_numpy()).text)[0].startswith("2027-01-04")


def test_a_result_that_cannot_be_read_says_that_the_tool_ran():
    result = read(lambda: breaks_at_the_end([1]))
    assert result.is_error and "The tool ran" in result.text and "the cursor is gone" in result.text


def test_a_long_result_states_its_cut():
    assert "are left out" in read(lambda: list(range(100_000))).text


class Mute(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("error", "parts"),
    [
        (ValueError("start" + "x" * 30_000 + "end"), ["start", "characters left out", "end"]),
        (ExceptionGroup("both", [KeyError("one"), OSError("two")]), ["one", "two"]),
        (Mute(), ["Mute"]),
    ],
)
def test_an_error_is_read_whole_or_states_its_cut(error, parts):
    def fail():
        raise error

    result = read(fail)
    assert result.is_error and [part for part in parts if part not in result.text] == []


def test_files_that_a_hook_dropped_are_mentioned():
    scan = ToolOutput("Ana", attachments=[Attachment(b"png", "image/png")])
    result = read(lambda: scan, hooks=[after_tool(lambda call: Change("A person"))])
    assert result.attachments == () and "files are left out" in result.text
