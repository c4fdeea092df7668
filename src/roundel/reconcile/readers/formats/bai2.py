"""BAI2. The bai2 package is not used: it rejects files whose records share a line or run over several."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from babel.numbers import get_currency_precision

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.dates import full_year
from roundel.reconcile.readers.reading import Part, Reading, first_reference, joined, tidy
from roundel.reconcile.statements import Account, Line

_RECORD = re.compile(r"(?:^[ \t]*|(?<=/)[ \t]+|(?<=/)(?=16,\d{3},|88,|49,[-+\d]+,\d+/))(0[123]|16|49|88|9[89]),", re.M)
_LABELLED = re.compile(r"\b(EREF|CRNM|DBNM|CHKN|BNF NAME|ORG):=? *(.*)")
_CHEQUES = {474, 475, 395}


def read(text: str, reading: Reading) -> list[Account]:
    parts: list[Part] = []
    unread: list[str] = []
    day, currency, control, n, kind, places = None, "", 0, 0, "", 2
    part = None
    for kind, pieces in _records(text):
        fields = ",".join(pieces).split(",")
        try:
            if kind == "02":
                day = date(full_year(fields[3][:-4]), int(fields[3][-4:-2]), int(fields[3][-2:]))
                currency = "".join(fields[5:6]).strip()
            elif kind == "03":
                part = Part(fields[0].strip(), "".join(fields[1:2]).strip() or currency or "USD", start=day, end=day)
                parts.append(part)
                places = get_currency_precision(part.currency)
                figures = list(_summary(fields[2:]))
                control = sum(amount for _, amount in figures)
                stated = {code: Decimal(amount).scaleb(-places) for code, amount in figures}
                part.opening, part.closing = stated.get(10), stated.get(15)
            elif kind == "16":
                if not part or not day:
                    raise ValueError
                code, units = int(fields[0]), int(fields[1].strip() or 0)
                control += units
                if sign := _sign(code):
                    amount = Decimal(sign * units).scaleb(-places)
                    part.lines.append(_line(n := n + 1, day, amount, code, fields, pieces))
                elif units and code != 890:
                    raise Unreadable(
                        f"the type code {code}, on an amount of {units}, is neither a credit nor a debit. "
                        "Ask the bank for CAMT.053 or CSV."
                    )
                else:
                    unread.append(f"type {code}")
            elif kind == "49" and part:
                _check_control(part, fields[0].strip(), control, reading)
                part = None
        except Unreadable:
            raise
        except (ValueError, IndexError, OverflowError):
            raise Unreadable(f"the record {kind},{pieces[0][:60]} is damaged. Download it again.") from None
    if kind not in ("49", "98", "99"):
        raise Unreadable("it is cut short: its last account has no trailer (record 49). Download it again.")
    reading.left_out("records that move no money", unread)
    return joined(parts)


def _records(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each record's code, and its text with that of each continuation."""
    found = _RECORD.split(text)
    kind, pieces = "", [""]
    for code, body in zip(found[1::2], found[2::2], strict=True):
        body = body.strip().removesuffix("/")
        if code == "88":
            pieces.append(body)
        else:
            yield kind, pieces
            kind, pieces = code, [body]
    yield kind, pieces


def _sign(code: int) -> int:
    if 100 <= code < 400 or 920 <= code < 960:
        return 1
    return -1 if 400 <= code < 700 or code >= 960 else 0


def _after_funds(fields: list[str], at: int) -> int:
    """The funds type says how many fields follow it."""
    kind = "".join(fields[at : at + 1]).strip().upper()
    return at + 1 + (1 + 2 * int(fields[at + 1]) if kind == "D" else {"S": 3, "V": 2}.get(kind, 0))


def _summary(fields: list[str]) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 1 < len(fields):
        if not fields[at].strip():  # banks differ in how many empty fields they leave
            at += 1
            continue
        if fields[at + 1].strip():
            yield int(fields[at]), int(fields[at + 1])
        # A continuation can start where the count and the funds type were left off.
        at = _after_funds(fields, at + 3) if len("".join(fields[at + 3 : at + 4]).strip()) < 2 else at + 2


def _line(n: int, day: date, amount: Decimal, code: int, fields: list[str], pieces: list[str]) -> Line:
    at = _after_funds(fields, 2)
    banks, own = [*fields[at : at + 2], "", ""][:2]
    labelled = {found[1]: found[2] for piece in pieces[1:] if (found := _LABELLED.match(piece))}
    party = (
        labelled.get("DBNM") or labelled.get("ORG") if amount > 0 else labelled.get("CRNM", labelled.get("BNF NAME"))
    )
    cheque = labelled.get("CHKN") or (own.strip() if code in _CHEQUES and own.strip().isdigit() else "")
    description = tidy(", ".join(filter(None, fields[at + 2 :])))
    reference = first_reference(labelled.get("EREF", ""), own, banks)
    return Line(n, day, amount, description, reference, tidy(party or ""), first_reference(cheque))


def _check_control(part: Part, stated: str, found: int, reading: Reading) -> None:
    """Banks differ over what a control total covers, so one that differs is noted, and is not a break."""
    if not stated or not part.lines:
        return
    if int(stated) == found:
        part.proof = "its control totals"
    elif None in (part.opening, part.closing):
        reading.notes.append(f"Account {part.id} has the control total {stated}, but its records come to {found}.")
