"""Reads a whole text: prose, Markdown, the plain text of a page, JSON or CSV."""

import csv
import re
from functools import partial

import msgspec
from msgspec.structs import replace

from roundel.grammar.currencies import currencies_in
from roundel.grammar.notes import groups_with_points
from roundel.grammar.numerals import uses_decimal_comma
from roundel.grammar.prose import Number, find_numbers
from roundel.grammar.units import Unit, read_unit
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.layout import Block, Line, read_blocks
from roundel.grounded.figures.text.mentions import Mention, Setting
from roundel.grounded.figures.text.periods import fiscal_year, read_period
from roundel.grounded.figures.text.sentences import REACH, read_sentence, sentences
from roundel.grounded.figures.text.tables import TableReader

_MAY_HAVE_NUMBER = re.compile(r"\d|(?i:illion|thousand|lakh|crore|cent|point|dollars|pounds|euros)")
MAX_FIELDS = 8  # that describe a value in JSON


def read_text(setting: Setting, question: str = "") -> list[Mention]:
    """Every number in the setting's text. The question that it answers stands over it, as a heading does."""
    text = setting.source.text.replace("\u200b", " ")
    setting.comma = uses_decimal_comma(text) or groups_with_points(text)
    currencies = currencies_in(text)
    setting.currency = min(currencies) if len(currencies) == 1 else ""
    mentions: list[Mention] = []
    is_source = not setting.beside
    blocks = (_json(text) or _delimited(text) if is_source else []) or list(
        read_blocks(text, setting.source.headings, is_source)
    )
    carried = Unit()
    for block in blocks:
        block.headings = (*block.headings, question)
        if not block.rows and len(blocks) > 2 and is_source and block.lines[0].text.strip().isdigit():
            continue  # the page's number
        if not block.rows:
            start = block.lines[0].start
            paragraph = text[start : block.lines[-1].start + len(block.lines[-1].text)]
            mentions += _read_prose(setting, Line(paragraph.replace("\n", " "), start), block.headings)
            continue
        own = _note(block.headings[:2])
        unit = own or (carried if carried.scale else _only_note(blocks))
        mentions += TableReader(block, setting, unit, not own, partial(_read_prose, setting)).read()
        carried = own or carried
    setting.spells_scales = any(one.sentence and (one.number.scale or 0) > 0 for one in mentions)
    columns = {f"{one.row.corner} {one.column}" for one in mentions if isinstance(one, Cell)}
    setting.fiscal = fiscal_year(columns, text, read_period(setting.source.period))
    return mentions


def _note(texts: tuple[str, ...]) -> Unit | None:
    """The unit that the lines just above a table give it."""
    for text in texts:
        unit = read_unit(text)
        if unit.scale is not None or (unit.currency and text.startswith("(")):
            return unit
        if re.fullmatch(r"\(.*%.*\)", text):
            return Unit(percent=True)
    return None


def _only_note(blocks: list[Block]) -> Unit:
    """A note that stands elsewhere, as under the table, if there is no other."""
    notes = {read_unit(line.text.strip()) for block in blocks[:200] if not block.rows for line in block.lines}
    scales = {note.scale for note in notes} - {None}
    return min((note for note in notes if note.scale is not None), key=str) if len(scales) == 1 else Unit()


def _read_prose(setting: Setting, paragraph: Line, headings: tuple[str, ...]) -> list[Mention]:
    numbers = find_numbers(paragraph.text, setting.comma) if _MAY_HAVE_NUMBER.search(paragraph.text) else []
    numbers = [number for number in numbers if not _is_name(number, paragraph.text, setting)]
    mentions: list[Mention] = []
    before = ""
    at = 0
    for start, end in sentences(paragraph.text) if numbers else ():
        sentence = paragraph.text[start:end]
        inside = []
        while at < len(numbers) and numbers[at].start < end:
            inside.append(replace(numbers[at], start=numbers[at].start - start, end=numbers[at].end - start))
            at += 1
        figures = read_sentence(sentence, inside, setting, headings, before) if inside else []
        for figure in figures:
            figure.offset = paragraph.start + start
        mentions += figures
        before = figures[0].labels[0] if figures else sentence[:REACH]
    return mentions


def _is_name(number: Number, text: str, setting: Setting) -> bool:
    """As in "(£000)" and "Year 2". So is "Office 365" or "the 787", if a source uses it again."""
    name = re.search(r"\b(?:[A-Z]\w+|the) \Z", text[max(0, number.start - 20) : number.start])
    if not name or not number.text.isdigit() or re.match(r" [a-z]+s\b", text[number.end :]):
        return bool(re.fullmatch(r"\W*000\W*", number.text))
    uses = sum(other.count(name[0] + number.text) for other in setting.beside or (setting.source.text,))
    return name[0] == "Year " or uses > (0 if setting.beside else 1)


def _delimited(text: str) -> list[Block]:
    """CSV: a line of names, and then lines with as many fields."""
    header = re.match(r"[^\W\d][\w %()]*([,;\t])\S[^.|\n]*\n", text)
    try:
        rows = list(filter(None, csv.reader(text.splitlines(), delimiter=header[1]))) if header else []
    except csv.Error:
        return []
    is_table = len(rows) > 1 and len(set(map(len, rows))) == 1
    return [Block([], (), [[Line(cell, 0) for cell in row] for row in rows], headed=True)] if is_table else []


def _json(text: str) -> list[Block]:
    """JSON is read as a table with a row for each value, labelled by its keys and the words beside it."""
    if not text.lstrip().startswith(("{", "[")):
        return []
    rows: list[list[str]] = [[""] * (MAX_FIELDS + 1) + ["value"]]
    try:
        _flatten(msgspec.json.Decoder(float_hook=str).decode(text), "", [], rows)
    except (ValueError, RecursionError):
        return []
    return [Block([], (), [[Line(cell, 0) for cell in row] for row in rows], headed=True)]


def _flatten(value: object, key: str, beside: list[str], rows: list[list[str]]) -> None:
    if isinstance(value, dict):
        words = [*beside, *(_worded(name, one) for name, one in value.items() if _describes(name, one))][-MAX_FIELDS:]
        for name, one in value.items():
            if not _describes(name, one):
                _flatten(one, f"{key} {re.sub('(?<=[a-z])(?=[A-Z])', '_', name)}"[-120:], words, rows)
    elif isinstance(value, list):
        for one in value:
            _flatten(one, key, beside, rows)
    elif isinstance(value, int | str) and not isinstance(value, bool):
        units = [word for word in beside if word.startswith("(")]
        names = [word for word in beside if word not in units]
        rows.append([" ".join([key.strip() or "value", *units]), *names, *[""] * (MAX_FIELDS - len(names)), str(value)])


def _worded(name: str, value: object) -> str:
    if name.lower() in ("currency", "unit", "units", "scale"):
        return f"({value})"
    return f"year {value}" if str(value).isdigit() else str(value)


def _describes(name: str, value: object) -> bool:
    if name.lower() in ("year", "fiscal_year", "period", "date"):
        return isinstance(value, int | str)
    return isinstance(value, str) and len(value) < 60 and not find_numbers(value, years=True)
