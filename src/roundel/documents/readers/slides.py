"""PowerPoint slides, with a page for each."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import zip_longest
from typing import Any

import pptx
from msgspec.structs import replace

from roundel.documents.pages import Document, Page
from roundel.documents.readers.cuts import embedded
from roundel.documents.readers.limits import check_archive
from roundel.documents.readers.paging import Block, Heading, page_of
from roundel.documents.readers.runs import Style, TextRun, text_of
from roundel.documents.readers.sheets.cells import Span
from roundel.documents.readers.sheets.formats import shown
from roundel.documents.readers.sheets.grid import written_table

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read_pptx(data: bytes) -> Document:
    check_archive(data)
    deck = pptx.Presentation(BytesIO(data))
    pages = [_slide(slide, number) for number, slide in enumerate(deck.slides, 1)]
    title = pages[0].headings[0] if pages and pages[0].headings else deck.core_properties.title
    warnings = _warnings(pages)
    for number, slide in enumerate(deck.slides, 1):
        if unread := _unread(slide):
            warnings.append(f"On slide {number}, these were not read: {unread}. Save it as a PDF to have them read.")
    return Document(pages, title or "", warnings)


def _unread(slide: Any) -> str:
    return embedded(slide.part.rels.values(), read="chart")


def _warnings(pages: list[Page]) -> list[str]:
    pictures = ", ".join(str(number) for number, page in enumerate(pages, 1) if page.scanned)
    if not pictures:
        return []
    return [f"Slides that hold only pictures were not read: {pictures}. Save them as a PDF, and read that with OCR."]


def _slide(slide: Any, number: int) -> Page:
    title = slide.shapes.title
    heading = "" if title is None else _line(title.text_frame)
    blocks: list[Block] = [Heading(heading)] if heading else []
    shapes = list(_shapes(slide.shapes))
    for shape in shapes:
        if getattr(shape, "has_table", False):
            blocks += _table(shape.table, blocks)
        elif getattr(shape, "has_chart", False):
            blocks += _chart(shape.chart, blocks)
        elif shape.has_text_frame and shape != title and (text := _text(shape.text_frame)):
            blocks.append(text)
    scanned = not blocks and any(hasattr(type(shape), "image") for shape in shapes)
    if unread := _unread(slide):
        blocks.append(f"[not read: {unread}]")
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and (text := _text(notes)):
        blocks.append(f"Speaker notes: {text}")
    hidden = slide.element.get("show") in ("0", "false")
    page = page_of(["[hidden slide]", *blocks] if hidden else blocks, f"Slide {number}", hidden)
    return replace(page, scanned=scanned)


def _text(frame: Any) -> str:
    return "\n".join(text_of(map(_run, paragraph._p.content_children)) for paragraph in frame.paragraphs).strip()


def _line(frame: Any) -> str:
    return " ".join(_text(frame).split())


def _run(element: Any) -> TextRun:
    """A run, a field or a line break."""
    text = element.text.replace("\v", "\n")
    font = element.find(f"{_A}rPr")
    if font is None:
        return TextRun(text)
    if font.get("strike", "noStrike") != "noStrike":
        return TextRun(text, Style.STRUCK)
    return TextRun(text, Style.PLAIN if font.get("baseline", "0") in ("0", "0%") else Style.RAISED)


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    """From the top down, with each group's shapes in its place."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        else:
            yield shape


def _table(table: Any, before: list[Block]) -> list[Block]:
    rows = [list(row.cells) for row in table.rows]
    merged = [
        Span(top, left, top + cell.span_height - 1, left + cell.span_width - 1)
        for top, row in enumerate(rows, 1)
        for left, cell in enumerate(row, 1)
        if cell.is_merge_origin
    ]
    texts = [["" if cell.is_spanned else _line(cell.text_frame) for cell in row] for row in rows]
    return written_table(texts, before, merged)


def _chart(chart: Any, before: list[Block]) -> list[Block]:
    """The figures behind a chart, as a table."""
    titled = chart.has_title and chart.chart_title.has_text_frame
    blocks: list[Block] = [_text(chart.chart_title.text_frame)] if titled else []
    try:
        for plot in chart.plots:
            titles = before[:1] + blocks[:1]  # the slide's and the chart's
            blocks += written_table(_plot_rows(plot), titles)
    except (ValueError, NotImplementedError):  # python-pptx does not know every kind
        blocks.append("[a chart that could not be read]")
    return blocks


def _plot_rows(plot: Any) -> list[list[str]]:
    """A row for each category, and a column for each series, with its values as the chart formats them."""
    columns = [["Chart", *(" ".join(labels) for labels in plot.categories.flattened_labels)]]
    for series in plot.series:
        code = "".join(series._element.xpath("c:val//c:formatCode/text()")[:1])
        columns.append([series.name, *("" if value is None else shown(value, code)[0] for value in series.values)])
    return [list(row) for row in zip_longest(*columns, fillvalue="")]
