"""PDFs: every page quickly as plain text, or one page with its tables."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import reduce
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from msgspec.structs import replace

from roundel.documents.pages import Document, Page, Table, Unreadable
from roundel.documents.readers.limits import MAX_PAGES
from roundel.documents.readers.paging import Block, page_of
from roundel.documents.readers.pdf import breaks, glyphs, layout
from roundel.documents.readers.pdf.lines import Line, lines_of
from roundel.documents.readers.pdf.ocr import LONG_SIDE, recognise

MAX_PAGES_BACK = 40  # in search of a long table's header
_ODD = re.compile("[" + "".join(chr(code) for code in glyphs.PLAIN) + "]")

_lock = threading.RLock()  # PDFium is not thread-safe, even across documents
if hasattr(os, "register_at_fork"):  # a worker must not inherit the lock, or PDFium, in mid-call
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@contextmanager
def _opened(source: bytes | str | os.PathLike[str]) -> Iterator[Any]:
    with _lock:
        try:
            document = pdfium.PdfDocument(source if isinstance(source, bytes) else os.fspath(source))
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise Unreadable("it is locked with a password. Save a copy without one.") from None
            raise
        with closing(document):
            yield document


def read_pdf(data: bytes, ocr: bool, rough: bool) -> Document:
    with _opened(data) as document:
        _check_pages(document)
        pages: list[Page] = []
        damaged, unread = [], []
        before: list[Block] = []
        for at in range(len(document)):
            try:
                page = _rough(document, at)
            except pdfium.PdfiumError:
                page = Page("")
                damaged.append(at + 1)
            blocks: list[Block] = []
            if page.scanned and not page.rough:
                blocks = _joined(_recognised(document, at), before) if ocr else []
                if blocks:
                    page = replace(page_of(blocks), scanned=True)
                else:
                    unread.append(at + 1)
            elif not rough:
                blocks = _joined(_blocks(document, at)[1], before)
                page = replace(page_of(blocks), scanned=page.scanned)
            pages.append(page)
            before = blocks
        title = document.get_metadata_value("Title").strip() if len(document) else ""
    cure = "OCR found no text there." if ocr else "Turn on OCR, which needs the `ocr` extra."
    warnings = [f"Scanned pages were not read: {_ranges(unread)}. {cure}"] if unread else []
    warnings += [f"Damaged pages were not read: {_ranges(damaged)}. Get another copy."] if damaged else []
    return Document(pages, "" if title.lower() in ("untitled", "(anonymous)") else title, warnings)


def page_lines(data: bytes) -> list[list[Line]]:
    """Each page's lines of positioned text, for a reader that knows what table to expect."""
    pages = []
    with _opened(data) as document:
        _check_pages(document)
        for at in range(len(document)):
            with closing(document[at]) as page, closing(page.get_textpage()) as characters:
                pages.append(lines_of(glyphs.words_of(characters.raw, glyphs.quarter_turns(characters.raw))))
    return pages


def _check_pages(document: Any) -> None:
    if len(document) > MAX_PAGES:
        raise Unreadable(f"it has {len(document):,} pages, and the limit is {MAX_PAGES:,}. Split it.")


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _rough(document: Any, at: int) -> Page:
    with closing(document[at]) as page, closing(page.get_textpage()) as characters:
        return _plain(page, characters)


def _plain(page: Any, characters: Any) -> Page:
    """A page that needs OCR is scanned and not rough, since there is nothing to lay out."""
    text = characters.get_text_range().replace("\r\n", "\n")
    text = _ODD.sub(lambda found: found[0].translate(glyphs.PLAIN), text).strip()
    sample = "".join(text[:400].split())
    if sum(not character.isprintable() for character in sample) > 0.4 * len(sample) > 8:
        return Page("", scanned=True)  # its fonts do not say which letters they draw
    # A scanner that does its own OCR lays invisible text over the picture.
    middle = raw.FPDFText_GetTextObject(characters, characters.count_chars() // 2)
    if middle and raw.FPDFTextObj_GetTextRenderMode(middle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return Page(text, scanned=True, rough=True)
    if len(text) < 150 and _is_picture(page, bool(text)):
        return Page(text, scanned=True)
    return Page(text, rough=True)


def _is_picture(page: Any, has_text: bool) -> bool:
    """A scan may carry a stamp or a page number as real text, and may be stored in strips or as outlines."""
    things = list(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]))
    if not any(thing.type == raw.FPDF_PAGEOBJ_IMAGE for thing in things):
        return not has_text and len(things) > 50
    kinds = raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM
    area = sum((box[2] - box[0]) * (box[3] - box[1]) for kind in kinds for box in glyphs.boxes_of(page, kind))
    return not has_text or bool(area > 0.3 * page.get_width() * page.get_height())


def _recognised(document: Any, at: int) -> list[Block]:
    with closing(document[at]) as page:
        scale = LONG_SIDE / max(page.get_size())
        with closing(page.render(scale=scale)) as bitmap:
            pixels = bitmap.to_numpy().copy()
    return layout.blocks_of(lines_of(recognise(pixels, scale)), [])


def laid_out(path: str | os.PathLike[str], number: int) -> Page:
    with _opened(path) as document:
        if not 1 <= number <= len(document):
            raise Unreadable(f"it has no page {number}. Ask for one from 1 to {len(document)}.")
        plain, blocks = _blocks(document, number - 1)
        if not plain.rough:
            return plain
        chain = [blocks]
        # Go back to the page where the table starts.
        while len(chain) < min(number, MAX_PAGES_BACK) and (at := breaks.opening_table(chain[-1])) is not None:
            earlier = _blocks(document, number - 1 - len(chain))[1]
            table, before = chain[-1][at], breaks.closing_table(earlier)
            if not before or not isinstance(table, Table):
                break
            if any(before.header) and not breaks.continues(table, before):
                break
            chain.append(earlier)
            if sum(isinstance(block, Table) for block in earlier) > 1:
                break
    return replace(
        page_of(reduce(lambda before, after: _joined(after, before), reversed(chain))), scanned=plain.scanned
    )


def _blocks(document: Any, at: int) -> tuple[Page, list[Block]]:
    try:
        page = document[at]
    except pdfium.PdfiumError:  # `read` reports it, and its neighbours must still open
        return Page(""), []
    with closing(page), closing(page.get_textpage()) as characters:
        turns = glyphs.quarter_turns(characters.raw)
        lines = lines_of(glyphs.words_of(characters.raw, turns))
        rules = glyphs.rules_of(page.raw, turns) if any(line.is_row for line in lines) else []
        return _plain(page, characters), layout.blocks_of(lines, rules)


def _joined(blocks: list[Block], earlier: list[Block]) -> list[Block]:
    """A page's blocks, with what its first table takes from the page before."""
    at, before = breaks.opening_table(blocks), breaks.closing_table(earlier)
    if at is not None and before and isinstance(table := blocks[at], Table) and breaks.continues(table, before):
        return [*blocks[:at], breaks.continued(table, before), *blocks[at + 1 :]]
    return blocks
