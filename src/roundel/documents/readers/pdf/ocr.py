"""Words from a picture of a page."""

from functools import cache
from statistics import median_high
from typing import Any

from roundel.documents.pages import Unreadable
from roundel.documents.readers.pdf.lines import Word

LONG_SIDE = 2000  # pixels; the engine shrinks anything larger
MIN_RUN_POINTS = 60  # only a longer run of text shows how the page slopes


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError:
        cure = "In Roundel's folder, run: pip install '.[ocr]'"
        raise Unreadable(f"it has scanned pages, and OCR is not installed. {cure}") from None
    # The step that turns text over would make a 6 of a lone 9.
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})


def recognise(pixels: Any, scale: float) -> list[Word]:
    """Each run of text that the engine finds, placed in points. `scale` is pixels to the point."""
    result = _engine()(pixels)
    if not result.txts:
        return []
    boxes = result.boxes / scale
    slope = _slope(boxes)
    words = []
    for box, text in zip(boxes, result.txts, strict=True):
        xs = box[:, 0] + slope * box[:, 1]
        ys = box[:, 1] - slope * box[:, 0]
        if text.strip():
            words.append(Word(text.strip(), float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())))
    return words


def _slope(boxes: Any) -> Any:
    """A page is seldom scanned straight, and half a degree puts a figure on the next row."""
    top_edges = [top_right - top_left for top_left, top_right, *_ in boxes]
    slopes = [rise / run for run, rise in top_edges if run > MIN_RUN_POINTS]
    return median_high(slopes) if slopes else 0
