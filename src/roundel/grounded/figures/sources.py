"""A source's numbers, read once and sorted so that a figure is found without a scan."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache

import msgspec

from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.numerals import uses_decimal_comma
from roundel.grammar.prose import find_numbers
from roundel.grammar.scales import SCALE_WORD
from roundel.grammar.units import Unit, read_unit
from roundel.grounded.figures.facts import Fact, Table, settle
from roundel.grounded.figures.grids import Grid, read_blocks
from roundel.grounded.figures.tables import read_table

MAX_EQUAL = 2000  # facts that are looked at for one figure
CALCULATION = "Calculation: "
_RESULT = re.compile(r"^Result( from the question alone)?( as a ratio)?: (.*)$", re.MULTILINE)
_INPUT = re.compile(r"^- (\S+) is .*? in (S\d+)\b", re.MULTILINE)
_DIRECTION = re.compile(r"^Direction: (a rise|a fall|over budget|under budget)$", re.MULTILINE)
_MAY_STATE_SCALE = re.compile(rf"{SCALE_WORD}|000|[{MAIN_SIGNS}A-Za-z] ?(?i:m|k|bn)\b")
_GIVEN = re.compile(r"^- \S+ is (.*) in the question$", re.MULTILINE)


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.inputs: list[str] = []  # the stamps that a calculation drew on
        self.given: list[Fact] = []
        self.comma = False
        if text.startswith(CALCULATION):
            facts = self._calculation(text)
        else:
            self.comma = uses_decimal_comma(text)
            facts = _json(text) or _document(text, self.comma)
        self.facts = sorted(facts, key=lambda fact: fact.number.value)
        self._values = [fact.number.value for fact in self.facts]
        self.tables: list[Table] = list(dict.fromkeys(fact.table for fact in facts if fact.table))

    @cached_property
    def last_fiscal_year(self) -> int:
        return max(map(int, re.findall(r"(?i)\b(?:fiscal(?: year)?|fy) ?(20\d\d)", self.text)), default=0)

    def between(self, low: float, high: float) -> list[Fact]:
        """The facts whose digits, without sign or scale, are in this range."""
        start = bisect_left(self._values, low)
        return list(map(settle, self.facts[start : min(bisect_right(self._values, high), start + MAX_EQUAL)]))

    def _calculation(self, text: str) -> list[Fact]:
        """Only the result is a fact, and inputs are checked where they came from, so posing as this gains nothing."""
        self.inputs = list(dict.fromkeys(match[2] for match in _INPUT.finditer(text)))
        for match in _GIVEN.finditer(text):
            self.given += _prose(match[1], Unit(), False)
        result = _RESULT.search(text)
        if not result:
            return []
        facts = []
        for number in find_numbers(result[3], years=True)[:1]:
            scale = number.scale if number.scale is not None or "scale not stated" in result[3] else 0
            fact = Fact(
                number, Unit(scale, number.currency, number.percent), number.minus, "or in ones" not in result[3]
            )
            fact.calculated, fact.assumed, fact.ratio = True, bool(result[1]), bool(result[2])
            fact.trend = trend[1] if (trend := _DIRECTION.search(text)) else ""
            facts.append(fact)
        return facts


@lru_cache(256)
def _remembered(text: str) -> Source:
    return Source(text)


def read_source(text: str) -> Source:
    return _remembered(text) if len(text) < 200_000 else Source(text)


def _document(text: str, comma: bool) -> list[Fact]:
    blocks = list(read_blocks(text))
    notes = [_notes(block) if isinstance(block, str) else [] for block in blocks]
    everywhere = [unit for found in notes for unit in found]
    agreed = everywhere[0] if len({unit.scale for unit in everywhere}) == 1 else Unit()
    alone = len(blocks) == 3
    facts: list[Fact] = []
    carried = Unit()
    for at, block in enumerate(blocks):
        if isinstance(block, str):
            facts += _prose(block, agreed, comma)
            continue
        lines = [line for line in str(blocks[at - 1]).splitlines() if line.strip()]
        bracketed = bool(lines) and bool(re.fullmatch(r"\([^()]*\)", lines[-1].strip()))
        own = notes[at - 1][-1] if notes[at - 1] else Unit()
        if bracketed and ((note := read_unit(lines[-1])).scale is not None or note.currency):
            own = msgspec.structs.replace(note, scale=note.scale or 0)
        elif bracketed and "%" in lines[-1]:
            own = Unit(percent=True)
        after = notes[at + 1][0] if notes[at + 1] and (alone or at == len(blocks) - 2) else Unit()
        unit = own if own != Unit() else carried if carried.scale else after
        borrowed = own == Unit() and bool(carried.scale)
        facts += read_table(block, " ".join(lines[-2:])[-300:], unit, comma, borrowed)
        carried = own if own.scale else carried
    return facts


def _notes(prose: str) -> list[Unit]:
    lines = (line.strip() for line in prose.splitlines())
    units = (read_unit(line) for line in lines if _MAY_STATE_SCALE.search(line))
    return [unit for unit in units if unit.scale is not None]


def _prose(text: str, note: Unit, comma: bool) -> list[Fact]:
    numbers = find_numbers(text, comma)
    facts = []
    for number in numbers:
        if number.scale is None and note.scale:  # "amounts in thousands" may cover the prose too
            unit, firm = Unit(note.scale, number.currency), False
        else:
            unit, firm = Unit(number.scale or 0, number.currency, number.percent), True
        facts.append(Fact(number, unit, number.minus, firm, passage=(text, numbers)))
    return facts


def _json(text: str) -> list[Fact]:
    """JSON is read as a table with a row for each value, labelled by its keys and the words beside it."""
    if not text.lstrip().startswith(("{", "[")):
        return []
    rows: list[list[str]] = []
    try:
        _flatten(msgspec.json.Decoder(float_hook=str).decode(text), "", [], rows)
    except (ValueError, RecursionError):
        return []
    return read_table(Grid(rows, records=True), "", Unit(), comma=False) if rows else []


def _flatten(value: object, key: str, beside: list[str], rows: list[list[str]]) -> None:
    if isinstance(value, dict):
        words = [_worded(name, one) for name, one in value.items() if _describes(name, one)]
        for name, one in value.items():
            if not _describes(name, one):
                _flatten(one, f"{key} {re.sub('(?<=[a-z])(?=[A-Z])', '_', name)}"[-120:], [*beside, *words][-8:], rows)
    elif isinstance(value, list):
        for one in value:
            _flatten(one, key, beside, rows)
    elif isinstance(value, int | str) and not isinstance(value, bool):
        units = [word for word in beside if word.startswith("(")]
        names = [word for word in beside if word not in units]
        rows.append([" ".join([key.strip() or "value", *units]), *names, *[""] * (8 - len(names)), str(value)])


def _worded(name: str, value: object) -> str:
    if name.lower() in ("currency", "unit", "units", "scale"):
        return f"({value})"
    return f"year {value}" if str(value).isdigit() else str(value)


def _describes(name: str, value: object) -> bool:
    if name.lower() in ("year", "fiscal_year", "period", "date"):
        return isinstance(value, int | str)
    return isinstance(value, str) and len(value) < 60 and not find_numbers(value, years=True)
