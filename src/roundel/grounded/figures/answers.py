"""Reads an answer: its claims, in prose, lists and tables, and the stamps that each one cites."""

import re
from collections.abc import Container, Iterator

from msgspec import Struct

from roundel.grammar.numerals import uses_decimal_comma
from roundel.grammar.prose import Number, find_numbers
from roundel.grammar.units import Unit, read_unit
from roundel.grounded.figures.claims import REACH, Claim, read_sentence, sentences, within
from roundel.grounded.figures.periods import read_period

_CITATION = re.compile(r"( ?)\[ ?(S\d+(?: ?(?:[,;]|and) ?S\d+)*) ?\]")
_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\d+[.)])\s")


class Piece(Struct):
    """A sentence, or a row of a table."""

    start: int
    end: int

    block: int  # a paragraph, a list or a table
    claims: list[Claim]
    stamps: list[str] = []


def strip_unissued(answer: str, issued: Container[str]) -> tuple[str, list[str]]:
    stripped: dict[str, None] = {}

    def keep(match: re.Match[str]) -> str:
        stamps = re.findall(r"S\d+", match[2])
        kept = [stamp for stamp in stamps if stamp in issued]
        stripped.update(dict.fromkeys(stamp for stamp in stamps if stamp not in issued))
        return match[0] if kept == stamps else f"{match[1]}[{', '.join(kept)}]" if kept else ""

    # Taking one out can join the text around it into another.
    for _ in range(3):
        answer = _CITATION.sub(keep, answer)
    return _CITATION.sub(lambda match: keep(match) or " ?", answer), list(stripped)


def _stamps(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"S\d+", " ".join(match[2] for match in _CITATION.finditer(text)))))


def read_answer(text: str) -> Iterator[tuple[Claim, list[str]]]:
    """Each claim with the stamps that it cites."""
    plain = re.sub(r"[*`]|(?<!\w)_|_(?!\w)", " ", _CITATION.sub(lambda match: " " * len(match[0]), text))
    pieces = list(_pieces(text, find_numbers(plain, uses_decimal_comma(plain))))
    for piece in pieces:
        piece.stamps = _stamps(text[piece.start : piece.end])
    _share_stamps(text, pieces)
    for piece in pieces:
        ends = [*(claim.number.start for claim in piece.claims[1:]), piece.end]
        for claim, end in zip(piece.claims, ends, strict=False):
            # A stamp that follows the figure, before any other figure, is the one that it cites.
            yield claim, _stamps(text[claim.number.end : end]) or piece.stamps


def _share_stamps(text: str, pieces: list[Piece]) -> None:
    """A piece without a stamp takes the next in its block, or the one before, or that of a line such as "Source:"."""
    blocks: dict[int, list[Piece]] = {}
    for piece in pieces:
        blocks.setdefault(piece.block, []).append(piece)
    for at, block in blocks.items():
        for order in (reversed(block), iter(block)):
            stamps: list[str] = []
            for piece in order:
                stamps = piece.stamps = piece.stamps or stamps
        if block[0].stamps:
            continue
        lead, note = blocks.get(at - 1, [])[-1:], blocks.get(at + 1, [])[:1]
        shared = [
            piece for piece in note if re.match(r"[\W_]*(?:S\d|(?i:sources?|from)\b)", text[piece.start : piece.end])
        ]
        if _is_listing(text[block[0].start : block[0].end]):
            shared += [*lead, *(piece for piece in note if not piece.claims)]
        for piece in block:
            piece.stamps = [stamp for other in shared for stamp in other.stamps]


def _is_listing(line: str) -> bool:
    return bool(_ITEM.match(line)) or line.lstrip().startswith("|")


def _pieces(text: str, numbers: list[Number]) -> Iterator[Piece]:
    block, lead, parent, unit = 0, "", "", Unit()
    header: list[str] = []
    last = 0
    for line in re.finditer(r"(?m)^[^\S\n]*\S.*", text):
        block += text.count("\n", last, line.start()) > 1
        last = line.end()
        if line[0].count("|") > 1:
            cells = [(cell.start() + line.start(), cell.end() + line.start()) for cell in _cells(line[0])]
            is_header = not header and bool(re.match(r"\n[ |:]*-[-| :]*(?:\n|$)", text[last : last + REACH]))
            claims = _row(text, cells, numbers, header, lead, unit)
            header = [text[start:end].strip() for start, end in cells] if is_header else header
            yield Piece(*line.span(), block, claims)
            continue
        header = []
        item = bool(_ITEM.match(line[0]))
        context = [parent if line[0][0].isspace() else "", lead] if item else [lead]
        subjects: list[str] = []
        for start, end in sentences(text, *line.span()):
            claims = read_sentence(text, start, end, within(numbers, start, end))
            stated = read_unit(text[start:end])
            unit = stated if stated.scale is not None else unit
            for claim in claims:
                claim.scopes += subjects  # "It was…" goes on from the sentence before
                _inherit(claim, context, unit)
            subjects = [*(claims[0].scopes[:1] if claims else [text[start:end][:REACH]]), *subjects[:2]]
            yield Piece(start, end, block, claims)
            if not claims and item:
                parent = text[start:end][:REACH]
            elif not item:
                lead = "" if claims else text[start:end][:REACH]
        if not item and not re.search(r"^\s*(?:#|\*\*)|:\W*(?:\[S.*)?$", line[0]):
            lead = lead if text.startswith(("|", "- ", "* ", "1."), min(last + 2, len(text))) else ""


def _cells(line: str) -> list[re.Match[str]]:
    return list(re.finditer(r"(?<=\|)[^|]*(?=\|)|^[^|]*[^|\s][^|]*|(?<=\|)[^|]+$", line))


def _inherit(claim: Claim, context: list[str], unit: Unit) -> None:
    claim.unit = unit
    claim.scopes += context
    if not re.search(
        r"\b(?:from\W+$|(?:prior|previous|last) year|earlier|compared|against|vs|versus)", claim.head + claim.tail
    ):
        for text in filter(None, context):
            claim.period = read_period(text) | claim.period


def _row(
    text: str, cells: list[tuple[int, int]], numbers: list[Number], header: list[str], lead: str, unit: Unit
) -> list[Claim]:
    found = [within(numbers, *cell) for cell in cells]
    label = " ".join(text[start:end] for (start, end), has in zip(cells, found, strict=True) if not has)[:REACH]
    claims = []
    for at, (cell, has) in enumerate(zip(cells, found, strict=True)):
        column = header[at] if at < len(header) else ""
        if column.lower() in ("#", "no.", "rank", "note", "page", "row", "account", "code", "id", "ref"):
            continue
        units = (read_unit(words) for words in (column, label, *header[:1]))
        stated = next((one for one in units if one.scale is not None), unit)
        for claim in read_sentence(text, *cell, has):
            claim.alone = not (claim.head + claim.tail).strip(" *")
            claim.head = f"{label} {column} {claim.head}"
            claim.scopes.insert(0, f"{claim.head} {claim.tail}")
            claim.period = read_period(label) | read_period(column) | claim.period
            claim.sentence = f"{label} {column} {claim.sentence}"
            _inherit(claim, [lead], Unit(-2, percent=True) if "%" in column else stated)
            claims.append(claim)
    return claims
