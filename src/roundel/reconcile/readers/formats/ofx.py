"""OFX and QFX, as SGML or XML. ofxparse is not used: it is no longer kept, and builds a slow tree of the whole file."""

import html
import re
from datetime import date
from decimal import Decimal

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.money import decimal_mark, number
from roundel.reconcile.readers.reading import Part, Reading, first_reference, joined, tidy
from roundel.reconcile.statements import Account, Line

_STATEMENT = re.compile(r"<(?:CC|INV)?STMTRS>", re.IGNORECASE)
_TRANSACTION = re.compile(r"<STMTTRN>", re.IGNORECASE)
_LIST_END = re.compile(r"</(?:STMTTRN|BANKTRANLIST)>", re.IGNORECASE)
_VALUE = re.compile(r"<([\w.]+)>([^<]*(?:<(?![\w/.]+ ?/?>)[^<]*)*)")
_OUT = {"DEBIT", "CHECK", "PAYMENT", "FEE", "SRVCHG", "DIRECTDEBIT"}
Fields = dict[str, str]


def read(text: str, reading: Reading) -> list[Account]:
    if not re.search(r"</(?:OFX|(?:CC|INV)?STMTRS)\s*>", text[-5000:], re.IGNORECASE):
        raise Unreadable("it is cut short: it does not end with </OFX>. Download it again.")
    text = re.sub(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)", lambda found: html.escape(found[1]), text)
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
    before, *statements = _STATEMENT.split(text)
    if not statements and not _TRANSACTION.search(before):
        said = _fields(before).get("MESSAGE")
        raise Unreadable(f"it holds no statement{f' (the bank says: {said})' if said else ''}. Download it again.")
    if re.search(r"<(?:INVBUY|INVSELL|INCOME|INVEXPENSE|REINVEST)>", text):
        raise Unreadable("it is an investment statement, whose trades are not read. Export the cash account as CSV.")
    parts: list[Part] = []
    n = 1
    for statement in statements or [before]:
        parts.append(_part(statement, n, reading))
        n += len(parts[-1].lines)
    if pending := text.count("<STMTTRNP>"):
        reading.notes.append(f"Left out pending transactions: {pending}.")
    return joined(parts)


def _fields(text: str) -> Fields:
    """The first value of each tag. SGML leaves closing tags out, so nesting is no guide."""
    return {tag.upper(): value.strip() for tag, value in reversed(_VALUE.findall(text))}


def _part(text: str, first: int, reading: Reading) -> Part:
    head, *pieces = _TRANSACTION.split(text)
    found = [_fields(_LIST_END.split(piece, 1)[0]) for piece in pieces]
    about = _fields(head)
    ledger = re.search(r"(?is)<LEDGERBAL>(.*?)(?:</LEDGERBAL>|<AVAILBAL>|\Z)", pieces[-1] if pieces else head)
    balance = _fields(ledger[1]) if ledger else {}
    # The standard has no thousands marks, so a lone mark is the decimal one.
    amounts = [each.get("TRNAMT", "") for each in found]
    mark = reading.layout.decimal or decimal_mark(amounts) or ("," if "," in "".join(amounts) else ".")
    part = Part(about.get("ACCTID", ""), about.get("CURDEF", "").upper())
    part.start, part.end = _date(about.get("DTSTART", "")), _date(about.get("DTEND", ""))
    flip = -1 if reading.layout.money_in == "negative" else 1
    unsigned = not any("-" in amount for amount in amounts) and not reading.layout.money_in
    for n, fields in enumerate(found, first):
        sign = -1 if unsigned and fields.get("TRNTYPE", "").upper() in _OUT else flip
        part.lines.append(_line(n, fields, mark, sign))
    if unsigned and any(line.amount < 0 for line in part.lines):
        reading.notes.append("No amount has a sign, so each transaction's type says which way it went.")
    if foreign := sum("CURRENCY" in each and each.get("CURSYM", part.currency) != part.currency for each in found):
        part.breaks.append(f"{foreign} of its lines are in another currency than {part.currency}, and do not add up.")
    if (closing := _amount(balance.get("BALAMT", ""), mark)) is not None:
        stated = _date(balance.get("DTASOF", ""))
        if stated and part.end and (stated - part.end).days > 1:
            reading.notes.append(f"Its balance is that of {stated}, and may include lines from after its period.")
        part.closing = closing * flip
    return part


def _amount(text: str, mark: str) -> Decimal | None:
    return next((found for each in (mark, ".", ",") if (found := number(text, each)) is not None), None)


def _date(text: str) -> date | None:
    """The day as the bank wrote it, in the bank's own time zone."""
    try:
        return date.fromisoformat(text.replace("-", "")[:8])
    except ValueError:
        return None


def _line(n: int, fields: Fields, mark: str, sign: int) -> Line:
    figure, when = fields.get("TRNAMT", ""), fields.get("DTPOSTED") or fields.get("DTUSER", "")
    amount, day = _amount(figure, mark), _date(when)
    if amount is None or day is None:
        wrong = f"the amount {figure!r}" if day else f"the date {when!r}"
        raise Unreadable(f"transaction {n} has {wrong}, which cannot be read. Download it again, or as CSV.")
    name, memo = (tidy(html.unescape(fields.get(tag, ""))) for tag in ("NAME", "MEMO"))
    cheque = first_reference(fields.get("CHECKNUM", ""))
    reference = first_reference(fields.get("REFNUM", ""), cheque, fields.get("FITID", ""))
    return Line(n, day, amount * sign, memo if name in memo else tidy(name, memo), reference, name, cheque)
