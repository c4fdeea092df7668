"""ISO 20022 CAMT.053, in any version. pycamt is not used: it splits batches, and then its sums differ."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import count
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.reading import Part, Reading, first_reference, joined, tidy, total
from roundel.reconcile.statements import Account, Line

_STATEMENTS = {"Stmt": "", "Rpt": "an interim report (CAMT.052)", "Ntfctn": "a notification (CAMT.054)"}
_AMOUNT = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)")
_NOTHING = Element("")


def read(text: str, reading: Reading) -> list[Account]:
    parts: list[Part] = []
    lines: list[Line] = []
    unbooked: list[str] = []
    currencies: set[str] = set()
    numbers = count(1)
    try:
        for element in _elements(text):
            if element.tag == "Ntry":
                status = _text(element, "Sts") or _text(element, "Sts", "Cd") or _text(element, "Sts", "Prtry")
                if status.upper() in ("BOOK", "BOOKED", ""):
                    lines.append(_line(next(numbers), element))
                    currencies.add(_at(element, "Amt").get("Ccy", ""))
                else:
                    unbooked.append(f"{_amount(element):,} ({status})")
            else:
                parts.append(_part(element, lines, currencies - {""}, booked_only=not unbooked))
                lines, currencies = [], set()
                if kind := _STATEMENTS[element.tag]:
                    reading.notes.append(f"It is {kind}, which may not have all of the account's lines.")
            element.clear()
    except ValueError as error:
        if isinstance(error, Unreadable):
            raise
        place = sum(len(part.lines) for part in parts) + len(lines)
        raise Unreadable(f"{error}, after {place} entries. Download it again.") from None
    reading.left_out("entries that are not booked", unbooked)
    return joined(parts)


def _elements(text: str) -> Iterator[Element]:
    """Entries and statements, each as it ends. Namespaces are dropped, since they differ only by version."""
    if "<!ENTITY" in text:
        raise Unreadable("it declares XML entities, as an XML bomb does and no statement does. Download it again.")
    text = re.sub(r"""xmlns\s*=\s*["'][^"']*["']""", "", text.strip())
    if ":BkToCstmr" in text:
        text = re.sub(r"<(/?)[\w.-]+:", r"<\1", text)
    parser: XMLPullParser[Element] = XMLPullParser()
    wanted = {"Ntry", *_STATEMENTS}
    try:
        for at in range(0, len(text), 16_384):
            parser.feed(text[at : at + 16_384])
            for event in parser.read_events():
                if (element := event[-1]).tag in wanted:  # type: ignore[union-attr]
                    yield element  # type: ignore[misc]
        parser.close()
    except ParseError as error:
        raise Unreadable(f"its XML is damaged or cut short ({error}). Download it again.") from None


def _at(element: Element, *path: str) -> Element:
    """Several times as fast as `find` with a path."""
    for tag in path:
        if (child := element.find(tag)) is None:
            return _NOTHING
        element = child
    return element


def _text(element: Element, *path: str) -> str:
    return (_at(element, *path).text or "").strip()


def _amount(element: Element) -> Decimal:
    """A reversal's indicator already gives the way that the money went."""
    amount, side = _text(element, "Amt"), _text(element, "CdtDbtInd")
    if not _AMOUNT.fullmatch(amount) or side not in ("CRDT", "DBIT"):
        raise ValueError(f"{amount!r} with the indicator {side!r} is not an amount")
    return Decimal(amount) if side == "CRDT" else -Decimal(amount)


def _date(element: Element, *path: str) -> date | None:
    text = _text(element, *path) or _text(element, *path, "Dt") or _text(element, *path, "DtTm")
    try:
        return date.fromisoformat(text[:10]) if text else None
    except ValueError:
        raise ValueError(f"{text!r} is not a date") from None


def _line(n: int, entry: Element) -> Line:
    amount, day = _amount(entry), _date(entry, "BookgDt") or _date(entry, "ValDt")
    if not day:
        raise ValueError(f"an entry of {amount} has no date")
    details = list(entry.iter("TxDtls"))
    texts = [each.text or "" for tag in ("Ustrd", "AddtlRmtInf", "AddtlTxInf") for each in entry.iter(tag)]
    structured = [_text(each, "Ref") for each in entry.iter("CdtrRefInf")]
    structured += [_text(each, "Nb") for each in entry.iter("RfrdDocInf")]
    # No one payment's name or reference speaks for a batch.
    only = details[0] if len(details) == 1 else _NOTHING
    refs = _at(only, "Refs")
    reference = first_reference(
        _text(refs, "EndToEndId"),
        *(structured if len(details) == 1 else ()),
        _text(refs, "InstrId"),
        _text(entry, "NtryDtls", "Btch", "PmtInfId"),
        _text(refs, "PmtInfId"),
        _text(entry, "AcctSvcrRef"),
        _text(entry, "NtryRef"),
    )
    # A payment that comes back keeps the parties that it went out with.
    returned = _text(entry, "RvslInd") in ("true", "1") or _at(only, "RtrInf") is not _NOTHING
    other = _at(only, "RltdPties", "Dbtr" if (amount > 0) != returned else "Cdtr")
    party = tidy(_text(other, "Nm") or _text(other, "Pty", "Nm"))
    words = dict.fromkeys([*texts, *structured, _text(entry, "AddtlNtryInf")])
    return Line(n, day, amount, tidy(*words) or party, reference, party, _text(refs, "ChqNb"))


def _part(statement: Element, lines: list[Line], currencies: set[str], booked_only: bool) -> Part:
    balances: dict[str, list[Element]] = {}
    for each in statement.findall("Bal"):
        code = (
            _text(each, "Tp", "CdOrPrtry", "Cd") or _text(each, "Tp", "CdOrPrtry", "Prtry") or _text(each, "Tp", "Cd")
        )
        balances.setdefault(code, []).append(each)
    account = _at(statement, "Acct")
    name = _text(account, "Id", "IBAN") or _text(account, "Id", "Othr", "Id") or _text(account, "Id", "PrtryAcct", "Id")
    currency = _text(account, "Ccy") or _at(statement, "Bal", "Amt").get("Ccy") or min(currencies, default="")
    part = Part(name, currency, lines)
    if len(currencies) > 1:
        part.breaks.append(f"One statement has entries in {' and '.join(sorted(currencies))}, which do not add up.")
    # A statement that runs over several messages has interim balances at the joins.
    interim = balances.get("ITBD", [])
    opening = balances.get("OPBD") or balances.get("PRCD")
    closing = balances.get("CLBD")
    if not opening and len(interim) > (0 if closing else 1):
        opening, interim = interim[:1], interim[1:]
    if opening:
        part.opening, part.start = _amount(opening[0]), _date(opening[0], "Dt")
        if part.start and opening is balances.get("PRCD") and all(line.date > part.start for line in lines):
            part.start += timedelta(1)
    if closing := closing or interim:
        part.closing, part.end = _amount(closing[-1]), _date(closing[-1], "Dt")
    part.start = _date(statement, "FrToDt", "FrDtTm") or part.start
    part.end = _date(statement, "FrToDt", "ToDtTm") or part.end
    if booked_only and None in (part.opening, part.closing):
        _check_summary(part, _at(statement, "TxsSummry"))
    return part


def _check_summary(part: Part, summary: Element) -> None:
    for tag, sign, way in (("TtlCdtNtries", 1, "in"), ("TtlDbtNtries", -1, "out")):
        if _AMOUNT.fullmatch(stated := _text(summary, tag, "Sum")):
            part.proof = "its totals"
            found = abs(total([line for line in part.lines if line.amount * sign > 0]))
            if found != Decimal(stated):
                part.breaks.append(f"Its summary has {stated} paid {way}, but its entries come to {found}.")
