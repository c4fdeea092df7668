"""Word documents."""

import re
from collections.abc import Iterator
from copy import deepcopy
from io import BytesIO
from typing import Any

import docx
from docx.oxml import parse_xml

from roundel.documents.pages import Document
from roundel.documents.readers.cuts import embedded, with_warning
from roundel.documents.readers.limits import check_archive
from roundel.documents.readers.paging import Block, Heading
from roundel.documents.readers.prose import document_of
from roundel.documents.readers.runs import Style, TextRun, text_of
from roundel.documents.readers.sheets.cells import Span
from roundel.documents.readers.sheets.grid import written_table

MAX_COLUMNS = 63  # Word's own limit

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ON = ("", "1", "true", "on")
# What stands in the text for each of these elements. A paragraph inside another is in a text box.
_MARKS = {f"{_W}p": "\n", f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Text that a tracked change took away, a text box's second copy, and settings.
_SKIPPED = {
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}


def read_docx(data: bytes) -> Document:
    check_archive(data)
    document = docx.Document(BytesIO(data))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    _spell_out_character_styles(document)
    blocks: list[Block] = []
    for element in _within(document.element.body, "p", "tbl"):
        blocks += _table(element, blocks) if element.tag == f"{_W}tbl" else _paragraph(element, styles)
    blocks += _marginal_text(document)
    result = document_of(blocks, document.core_properties.title or "")
    if not result.pages and document.inline_shapes:
        result.warnings.append("It holds only pictures. Save it as a PDF, and read that with OCR.")
    if unread := embedded(document.part.rels.values()):
        return with_warning(result, f"These were not read: {unread}. Save it as a PDF to have them read.")
    return result


def _spell_out_character_styles(document: Any) -> None:
    """Copy each style's settings to its runs. They go last, so that a run's own are found first."""
    settings = {style.style_id: style.element.findall(f"{_W}rPr/*") for style in document.styles}
    for named in list(document.element.body.iter(f"{_W}rStyle")):
        named.getparent().extend(map(deepcopy, settings.get(named.get(f"{_W}val"), [])))


def _marginal_text(document: Any) -> Iterator[str]:
    """A unit or a "draft" is often stated only in a header, a footer or a footnote."""
    for kind in ("footnotes", "endnotes", "header", "footer"):
        parts = [link.target_part for link in document.part.rels.values() if link.reltype.endswith(f"/{kind}")]
        texts = [_text(element) for part in parts for element in _within(parse_xml(part.blob), "p")]
        if text := "\n".join(dict.fromkeys(filter(None, texts))):
            yield f"{kind.capitalize()}: {text}"


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags. python-docx misses those in content controls and tracked changes."""
    for child in parent:
        if str(child.tag).removeprefix(_W) in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _within(child, *tags)


def _text(element: Any) -> str:
    return text_of(_runs(element)).strip()


def _runs(element: Any) -> Iterator[TextRun]:
    for child in element:
        if child.tag == f"{_W}t":
            yield TextRun(child.text or "", _style(element))
        elif child.tag not in _SKIPPED:
            yield TextRun(_MARKS.get(child.tag, ""))
            yield from _runs(child)


def _style(run: Any) -> Style:
    if run.find(f"{_W}rPr") is None:
        return Style.PLAIN
    if _setting(run, "rPr/vanish") in _ON:
        return Style.HIDDEN
    if _setting(run, "rPr/strike") in _ON or _setting(run, "rPr/dstrike") in _ON:
        return Style.STRUCK
    return Style.RAISED if _setting(run, "rPr/vertAlign") in ("superscript", "subscript") else Style.PLAIN


def _setting(element: Any, path: str) -> str | None:
    """The value of the property at a path such as `pPr/pStyle`. It is "" if it is there with no value."""
    found = element.find("/".join(_W + step for step in path.split("/")))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _paragraph(element: Any, styles: dict[str, str]) -> list[Block]:
    text = _text(element)
    style = styles.get(_setting(element, "pPr/pStyle") or "", "")
    if not text:
        return []
    if level := re.fullmatch(r"title|heading ([1-6])", style):
        return [Heading(" ".join(text.split()), int(level[1] or 1))]
    is_list_item = style.startswith("list") or _setting(element, "pPr/numPr") is not None
    return [f"- {text}" if is_list_item else text]


def _table(element: Any, before: list[Block]) -> list[Block]:
    rows: list[list[str]] = []
    tops: dict[int, int] = {}  # the row in which each column's latest cell starts
    spans: dict[tuple[int, int], Span] = {}  # by their top and left
    for number, row in enumerate(_within(element, "tr"), 1):
        cells = [""] * min(int(_setting(row, "trPr/gridBefore") or 0), MAX_COLUMNS)
        for cell in _within(row, "tc"):
            column = len(cells) + 1
            width = min(int(_setting(cell, "tcPr/gridSpan") or 1), MAX_COLUMNS)
            continues_above = _setting(cell, "tcPr/vMerge") in ("", "continue") and column in tops
            if not continues_above:
                tops[column] = number
            spans[tops[column], column] = Span(tops[column], column, number, column + width - 1)
            cells += [" ".join(_text(cell).split())] + [""] * (width - 1)
        rows.append(cells)
    merged = [span for span in spans.values() if span.top != span.bottom or span.left != span.right]
    return written_table(rows, before, merged)
