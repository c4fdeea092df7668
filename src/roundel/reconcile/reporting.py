"""A month as JSON. Signed and sealed, it is the file that the next month starts from."""

import datetime
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from roundel import UsageError
from roundel.reconcile.checks import Totals
from roundel.reconcile.matching.parsing import UNNUMBERED, ParsedItem
from roundel.reconcile.month import BROUGHT_FORWARD, CASHBOOK, FORMAT, STATEMENT, Act, Item, Month
from roundel.reconcile.notices import Notice, Option
from roundel.reconcile.reviewing import Outstanding, Review, review

_KEYS = {STATEMENT: "statement", CASHBOOK: "cashbook", BROUGHT_FORWARD: "forward"}


class Previous(Struct, frozen=True):
    """The part of a report that the next month needs."""

    format: int
    name: str
    account: str
    currency: str
    as_of: datetime.date
    balances: Totals
    outstanding: list[Item]
    aliases: list[tuple[str, str]]
    signed: Act | None
    seal: str = ""
    file: str = ""
    sha256: str = ""
    reopened: bool = False


def _numbers(lines: Sequence[str]) -> dict[str, Any]:
    """The lines' numbers in their files: B3 and C1 are 3 under `statement` and 1 under `cashbook`."""
    if len(lines) == 2 and lines[0][0] == STATEMENT and lines[1][0] == CASHBOOK:  # nearly every match, and quicker
        return {"statement": [int(lines[0][1:])], "cashbook": [int(lines[1][1:])], "forward": []}
    numbers: dict[str, list[int]] = {"statement": [], "cashbook": [], "forward": []}
    for line in lines:
        if key := _KEYS.get(line[0]):  # a difference is in no file
            numbers[key].append(int(line[1:]))
    for each in numbers.values():
        each.sort()
    return numbers


def _outstanding(each: Outstanding) -> dict[str, Any]:
    item = replace(each.item, cheque=each.item.cheque or each.cheque.strip(UNNUMBERED))
    facts = {"kind": each.kind, "days": each.days, "flag": each.flag, "decision": each.decision}
    return asdict(item) | _numbers([item.id]) | facts


def _accepted_names(month: Month) -> Iterator[tuple[str, str]]:
    """A person who accepts two names as one payee's need not be asked again next month."""
    pairs = [match.lines for match in month.matches if match.by and match.rule == "conflicting payees"]
    items = month.by_id() if pairs else {}
    for lines in pairs:
        names = {items[line].side: str(ParsedItem(items[line]).name) for line in lines}
        if names.get("bank") and names.get("cashbook"):
            yield names["bank"], names["cashbook"]


def report(month: Month, found: Review | None = None) -> dict[str, Any]:
    """Everything about a month, in plain JSON types. Amounts are decimal strings."""
    found = found or review(month)
    whole: dict[str, Any] = msgspec.to_builtins(
        {
            "format": FORMAT,
            "name": month.name,
            "account": month.account,
            "currency": month.currency,
            "as_of": month.as_of,
            "inputs": month.inputs,
            "preparers": month.preparers,
            "signed": month.signature,
            "checks": [replace(check, detail=str(check.detail)) for check in found.checks],
            "balances": found.totals,
            "suggestions": [_numbers(s.lines) | {"kind": s.kind, "reason": s.reason} for s in month.suggestions],
            "outstanding": list(map(_outstanding, found.outstanding)),
            "journals": found.journals,
            "acts": month.acts,
            "notes": month.notes,
            "aliases": sorted({*month.aliases, *_accepted_names(month)}),
        }
    )
    whole["matches"] = [{**_numbers(match.lines), "rule": match.rule, "by": match.by} for match in month.matches]
    if month.signature:
        whole["seal"] = _seal(whole)
    return whole


def _seal(whole: dict[str, Any]) -> str:
    """A hash that shows an edit by hand. It is no defence against someone who can run this code."""
    content = {key: value for key, value in whole.items() if key != "seal"}
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()


def check_format(version: object, where: object) -> None:
    """Refuse a file that a later release wrote."""
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(f"{where} is in format {version}, and this Roundel reads up to {FORMAT}. Upgrade Roundel.")


def read_previous(path: str | os.PathLike[str]) -> Previous:
    """Read a month's JSON report. One that was signed must still match its seal."""
    try:
        data = Path(path).read_bytes()
        whole = msgspec.json.decode(data.decode("utf-8-sig"), type=dict[str, Any])
        check_format(whole.get("format"), path)
        previous = msgspec.convert(whole, Previous)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        why = "it is not text" if isinstance(error, UnicodeError) else error
        problem = f"{path} is not a reconciliation ({why}). Give the JSON file that `roundel reconcile sign` wrote."
        otherwise = Notice(" In a first month, give a list of outstanding items with ", Option.opening_items, ".")
        raise UsageError(Notice(problem, otherwise)) from None
    if (previous.signed or previous.seal) and previous.seal != _seal(whole):
        raise UsageError(f"{path} was changed after it was signed. Use the file as sign-off wrote it.")
    return replace(previous, file=os.path.abspath(path), sha256=hashlib.sha256(data).hexdigest(), reopened=False)
