"""Word documents and PowerPoint slides."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from roundel.documents.pages import Document, Page
from roundel.documents.readers.limits import check_archive
from roundel.documents.readers.paging import Block, Heading, page_of
from roundel.documents.readers.prose import document_of
from roundel.documents.readers.sheets.cells import Span
from roundel.documents.readers.sheets.formats import shown
from roundel.documents.readers.sheets.grid import written_table

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Text that a tracked change took away, a text box's second copy, and settings.
_SKIPPED = {
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}


def read_docx(data: bytes) -> Document:
    check_archive(data)
    import docx
    from docx.oxml import parse_xml

    document = docx.Document(BytesIO(data))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    blocks: list[Block] = []
    for element in _within(document.element.body, "p", "tbl"):
        blocks += _word_table(element, blocks) if element.tag == f"{_W}tbl" else _paragraph(element, styles)
    # A unit or a "draft" is often stated only in a header, a footer or a footnote.
    for kind in ("footnotes", "endnotes", "header", "footer"):
        parts = [link.target_part for link in document.part.rels.values() if link.reltype.endswith(f"/{kind}")]
        texts = [_word_text(element) for part in parts for element in _within(parse_xml(part.blob), "p")]
        if text := "\n".join(dict.fromkeys(filter(None, texts))):
            blocks.append(f"{kind.capitalize()}: {text}")
    result = document_of(blocks, document.core_properties.title or "")
    if not result.pages and document.inline_shapes:
        result.warnings.append("It holds only pictures. Save it as a PDF, and read that with OCR.")
    return result


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags. python-docx misses those in content controls and tracked changes."""
    for child in parent:
        if str(child.tag).removeprefix(_W) in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _within(child, *tags)


def _word_text(element: Any) -> str:
    return "".join(_runs(element)).strip()


def _runs(element: Any) -> Iterator[str]:
    for child in element:
        if child.tag == f"{_W}t":
            text = child.text or ""
            # A raised 1 after 2,340 must not make 2,3401.
            yield f" ({text})" if text.isdigit() and _setting(element, "rPr/vertAlign") == "superscript" else text
        elif child.tag not in _SKIPPED:
            yield _MARKS.get(child.tag, "\n" if child.tag == f"{_W}p" else "")
            yield from _runs(child)


def _setting(element: Any, path: str) -> str | None:
    found = element.find("/".join(_W + step for step in path.split("/")))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _paragraph(element: Any, styles: dict[str, str]) -> list[Block]:
    text = _word_text(element)
    style = styles.get(_setting(element, "pPr/pStyle") or "", "")
    if not text:
        return []
    if level := re.fullmatch(r"title|heading ([1-6])", style):
        return [Heading(" ".join(text.split()), int(level[1] or 1))]
    return [f"- {text}" if style.startswith("list") or _setting(element, "pPr/numPr") is not None else text]


def _word_table(element: Any, before: list[Block]) -> list[Block]:
    rows: list[list[str]] = []
    spans: dict[int, Span] = {}  # the latest in each column
    merged: dict[tuple[int, int], Span] = {}
    for number, row in enumerate(_within(element, "tr"), 1):
        cells = [""] * min(int(_setting(row, "trPr/gridBefore") or 0), 63)
        for cell in _within(row, "tc"):
            column, width = len(cells) + 1, min(int(_setting(cell, "tcPr/gridSpan") or 1), 63)  # Word's own limit
            below = _setting(cell, "tcPr/vMerge") in ("", "continue") and column in spans
            top = spans[column][0] if below else number
            spans[column] = merged[top, column] = (top, column, number, column + width - 1)
            cells += [" ".join(_word_text(cell).split())] + [""] * (width - 1)
        rows.append(cells)
    return written_table(rows, before, [span for span in merged.values() if span[:2] != span[2:]])


def read_pptx(data: bytes) -> Document:
    check_archive(data)
    import pptx

    deck = pptx.Presentation(BytesIO(data))
    pages = [_slide(slide, number) for number, slide in enumerate(deck.slides, 1)]
    pictures = ", ".join(str(number) for number, page in enumerate(pages, 1) if page.scanned)
    warning = f"Slides that hold only pictures were not read: {pictures}. Save them as a PDF, and read that with OCR."
    title = next((heading for page in pages[:1] for heading in page.headings), deck.core_properties.title or "")
    return Document(pages, title, [warning] if pictures else [])


def _slide(slide: Any, number: int) -> Page:
    title = slide.shapes.title
    blocks: list[Block] = [Heading(" ".join(title.text.split()))] if title is not None and title.text.strip() else []
    shapes = list(_shapes(slide.shapes))
    for shape in shapes:
        if getattr(shape, "has_table", False):
            blocks += _slide_table(shape.table, blocks)
        elif getattr(shape, "has_chart", False):
            blocks += _chart(shape.chart, blocks)
        elif shape.has_text_frame and shape != title and (text := shape.text_frame.text.strip()):
            blocks.append(text.replace("\v", "\n"))
    scanned = not blocks and any(hasattr(type(shape), "image") for shape in shapes)
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        blocks.append("Speaker notes: " + notes.text.strip().replace("\v", "\n"))
    hidden = slide.element.get("show") in ("0", "false")
    page = page_of(["[hidden slide]", *blocks] if hidden else blocks, f"Slide {number}", hidden)
    return replace(page, scanned=scanned)


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        yield from _shapes(shape.shapes) if hasattr(shape, "shapes") else [shape]


def _slide_table(table: Any, before: list[Block]) -> list[Block]:
    rows = [list(row.cells) for row in table.rows]
    merged = [
        (top, left, top + cell.span_height - 1, left + cell.span_width - 1)
        for top, row in enumerate(rows, 1)
        for left, cell in enumerate(row, 1)
        if cell.is_merge_origin
    ]
    texts = [["" if cell.is_spanned else " ".join(cell.text.split()) for cell in row] for row in rows]
    return written_table(texts, before, merged)


def _chart(chart: Any, before: list[Block]) -> list[Block]:
    """The figures behind a chart, as a table."""
    titled = chart.has_title and chart.chart_title.has_text_frame
    blocks: list[Block] = [chart.chart_title.text_frame.text] if titled else []
    try:
        for plot in chart.plots:
            columns = [["Chart", *(" ".join(labels) for labels in plot.categories.flattened_labels)]]
            for series in plot.series:
                code = "".join(series._element.xpath("c:val//c:formatCode/text()")[:1])
                columns.append([series.name, *("" if each is None else shown(each, code)[0] for each in series.values)])
            blocks += written_table([list(row) for row in zip_longest(*columns, fillvalue="")], before[:1] + blocks[:1])
    except (ValueError, NotImplementedError):  # python-pptx does not know every kind
        blocks.append("[a chart that could not be read]")
    return blocks
