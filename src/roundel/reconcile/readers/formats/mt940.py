"""SWIFT MT940. The mt-940 package is not used: it rejects some banks' files unless told which bank wrote them."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.dates import full_year, nearest
from roundel.reconcile.readers.reading import Part, Reading, first_reference, joined, tidy
from roundel.reconcile.statements import Account, Line

# Only real tags: a wrapped time of day, such as `:12:30`, can start a line too.
_TAG = re.compile(r"(?:^|(?<=\{4:))[ \t\x01]*:(2[0158][CP]?|6[0-5][FM]?|86|NS|13D?|34F|90[CD]):", re.MULTILINE)
_END = re.compile(r"\n(?:-(?:\}.*|XXX|\x03.*)?|\}.*|\$)[ \t]*$", re.MULTILINE)
_BALANCE = re.compile(r"([CD]) ?(\d{6}) ?([A-Z]{3})? ?(-?\d+(?:[,.]\d*)?)\s*(?:$|\n|-|\})")
_ENTRY = re.compile(
    r"(\d{6})(\d{4}| {4})?\s?([RE]?[CD]|[CD]R(?=[A-Z]))[A-Z]?\s?(\d[\d\n]*(?:[,.]\n?\d*)?)\n?(?![\d,.])"
    r"([A-Z][A-Z\d ]{3})?(.*)\n?((?s:.*))"
)
_NUMBERED = re.compile(r"\d{3}\s*([?>~<^])\d\d")
_SEPA = re.compile(r"(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|IBAN|BIC|COAM|OAMT|MTLG(?=:))[+:]")
_SLASHED = re.compile(
    r"/(EREF|PREF|MARF|CSID|CNTP|REMI|NAME|BENM|ORDP|TRTP|IBAN|BIC|ISDT|PURP|RTRN|ADDR|ULT[BCD]|ID|SVCL|ACCW)/"
)
_NAMED = re.compile(r"\b(?:NAAM|NAME|OD|DLA): *(.+?)(?:;|  |\n|$| \w+:)", re.IGNORECASE)


def read(text: str, reading: Reading) -> list[Account]:
    pieces = _TAG.split(text)
    fields = list(zip(pieces[1::2], pieces[2::2], strict=True))
    parts = [Part()]
    n = 0
    for at, (tag, value) in enumerate(fields):
        part = parts[-1]
        try:
            if tag == "20" or (tag[:2] in ("25", "60") and (part.lines or part.opening is not None)):
                parts.append(part := Part(part.id, part.currency))
            if tag[:2] == "25":
                part.id = tidy(_body(value))
            elif tag[:2] == "60":
                part.opening, part.start = _balance(value, part)
            elif tag[:2] == "62":
                part.closing, part.end = _balance(value, part)
            elif tag == "34F":
                part.currency = value[:3]
            elif tag == "61":
                part.lines.append(_line(n := n + 1, _body(value), _narrative(fields, at + 1)))
        except ValueError:
            shown = value.strip().partition("\n")[0]
            raise Unreadable(f"the field :{tag}:{shown} is damaged, after {n} lines. Download it again.") from None
    parts = [part for part in parts if part.lines or part.opening is not None or part.closing is not None]
    for part in parts:
        if part.opening is not None and part.closing is None:
            part.breaks.append("A statement has no closing balance (:62F:), so it may be cut short.")
    return joined(parts)


def _body(value: str) -> str:
    """Without what stands between one message and the next."""
    end = _END.search(value)
    return value[: end.start() if end else None].strip()


def _narrative(fields: list[tuple[str, str]], at: int) -> str:
    texts = []
    while at < len(fields) and fields[at][0] in ("86", "NS"):
        tag, value = fields[at]
        texts.append(_body(value) if tag == "86" else re.sub(r"(?m)^\d\d", "", _body(value)))
        at += 1
    return "\n".join(texts)


@lru_cache(4096)
def _day(text: str) -> date:
    year, month, day = full_year(text[:2]), int(text[2:4]), int(text[4:])
    if month == 2 and day in (29, 30):  # banks that count 30 days in every month date interest so
        return date.fromordinal(date(year, 3, 1).toordinal() - 1)
    return date(year, month, day)


@lru_cache(4096)
def _booked(value: str, entry: str | None) -> date:
    """The entry date has no year, and can be on the other side of New Year from the value date."""
    if not entry or not entry.strip("0 ") or entry == value[2:]:
        return _day(value)
    return nearest(int(entry[:2]), int(entry[2:]), _day(value))


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", ".").replace("\n", ""))


def _balance(value: str, part: Part) -> tuple[Decimal, date | None]:
    if not (found := _BALANCE.match(value.strip())):
        raise ValueError
    side, day, currency, amount = found.groups()
    part.currency = currency or part.currency
    return -abs(_number(amount)) if side == "D" else _number(amount), _day(day) if day.strip("0") else None


def _line(n: int, value: str, narrative: str) -> Line:
    if not (found := _ENTRY.match(value)):
        raise ValueError
    valued, entered, side, digits, kind, references, extra = found.groups()
    amount = _number(digits) if side in ("C", "RD", "EC", "DR") else -_number(digits)
    own, _, banks = references.partition("//")
    own, _, name = own.partition("  ")  # some banks put a name after the reference's 16 characters
    description, reference, party = _details(narrative)
    own = "" if own.strip() in ("EREF", "KREF+", "PREF", "MARF", "N", "X") else first_reference(own)
    cheque = own if kind and kind[1:] == "CHK" and own.isdigit() else ""
    party = tidy(party or name)
    return Line(
        n,
        _booked(valued, entered),
        amount,
        tidy(description) or tidy(extra) or party,
        first_reference(reference, own, banks),
        party,
        cheque,
    )


def _details(narrative: str) -> tuple[str, str, str]:
    """The description, reference and party in field 86. Where it has subfields, lines wrap in mid-word."""
    flat = narrative.replace("\n", "")
    if numbered := _NUMBERED.match(flat):
        pieces = re.split(rf"{re.escape(numbered[1])}(\d\d)", flat)
        fields = list(zip(pieces[1::2], pieces[2::2], strict=True))
        kind, party = ("".join(text for code, text in fields if code in codes) for codes in (("00",), ("32", "33")))
        # A subfield holds 27 characters, so a shorter one ends at a word's end.
        purpose = "".join(text.ljust(min(27, len(text) + 1)) for code, text in fields if code[0] in "26")
        before, sepa = _keyed(_SEPA, purpose)
        reference = first_reference(sepa.get("EREF", ""), sepa.get("KREF", ""))
        return tidy(kind, before, sepa.get("SVWZ", ""), sepa.get("MTLG", "")) or purpose, reference, party
    if _SLASHED.search(flat):
        before, keyed = _keyed(_SLASHED, flat)
        party = keyed.get("NAME") or [*keyed.get("CNTP", "").split("/"), "", ""][2]
        purpose = re.sub(r"^(?:USTD|STRD/\w*)/+", "", keyed.get("REMI", ""))
        reference = first_reference(keyed.get("EREF", ""), keyed.get("PREF", ""))
        return tidy(before, keyed.get("TRTP", ""), purpose) or party or flat, reference, party
    named = _NAMED.search(narrative) if ":" in narrative else None
    return narrative, "", named[1] if named else ""


def _keyed(keys: re.Pattern[str], text: str) -> tuple[str, dict[str, str]]:
    before, *pieces = keys.split(text)
    return before, {key: value.rstrip("/ ") for key, value in zip(pieces[-2::-2], pieces[::-2], strict=True)}
