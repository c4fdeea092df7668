"""A workbook's size does not change what is read from it."""

import datetime
from decimal import Decimal

import openpyxl
import pytest

from roundel.reconcile import read_statement
from roundel.reconcile.readers.formats import grids


@pytest.mark.parametrize(
    ("formats", "amounts", "cheque"),
    [
        (['#,##0.00 "Dr"', '#,##0.00 "Cr"', "General"], ["-40", "25"], "4182"),
        (["0.00", "0.00", "000000"], ["40", "25"], "004182"),
    ],
)
def test_what_only_a_number_format_says_is_read_from_a_large_one(tmp_path, monkeypatch, formats, amounts, cheque):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Description", "Amount", "Cheque"])
    book.active.append([datetime.date(2026, 5, 20), "Rent", 40, 4182])
    book.active.append([datetime.date(2026, 5, 21), "Acme", 25])
    for cell, code in zip(("C2", "C3", "D2"), formats, strict=True):
        book.active[cell].number_format = code
    book.save(tmp_path / "bank.xlsx")
    monkeypatch.setattr(grids, "LARGE", 0)
    lines = read_statement(tmp_path / "bank.xlsx").accounts[0].lines
    assert ([line.amount for line in lines], lines[0].cheque) == (list(map(Decimal, amounts)), cheque)
