"""A program that draws one page of a PDF, and finds a figure on it."""

import io
import re
import sys
from typing import Any, NamedTuple

import msgspec
import pypdfium2 as pdfium

LONG_SIDE = 1800  # pixels
MAX_FINDS = 200


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Drawn:
    def __init__(self, page: Any) -> None:
        self._bitmap = page.render(scale=LONG_SIDE / max(page.get_size()))
        self._places, self._characters = self._bitmap.get_posconv(page), page.get_textpage()
        self._text = "".join(
            chr(pdfium.raw.FPDFText_GetUnicode(self._characters, n)) for n in range(self._characters.count_chars())
        )

    def png(self) -> bytes:
        out = io.BytesIO()
        self._bitmap.to_pil().save(out, "PNG", compress_level=3)
        return out.getvalue()

    def figure(self, found: str, row: str, column: str) -> list[Box]:
        """Of several places with that number, those that lie best beside its row and under its column."""
        digits = re.search(r"\d(.*\d)?", found)
        boxes = self._find(rf"(?<!\d)(?<!\d[.,])\(?{_loosely(digits[0])}(?![.,]?\d)%?\)?") if digits else []
        if rows := self._label(row):
            boxes = _nearest(boxes, [min(abs(box.top - each.top) for each in rows) for box in boxes], 0.004)
        if columns := self._label(column):
            boxes = _nearest(boxes, [min(abs(_middle(box) - _middle(c)) for c in columns) for box in boxes], 0.01)
        return boxes

    def _label(self, label: str) -> list[Box]:
        """A label may be joined from several lines or headers, so the longest run of its words stands for it."""
        words = label.split()[:12]
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length, -1, -1):
                if boxes := self._find(rf"(?<!\w){_loosely(' '.join(words[start : start + length]))}(?!\w)"):
                    return boxes
        return []

    def _find(self, pattern: str) -> list[Box]:
        return [self._box(*found.span()) for found in list(re.finditer(pattern, self._text))[:MAX_FINDS]]

    def _box(self, start: int, end: int) -> Box:
        edges = [self._characters.get_charbox(n, loose=True) for n in range(start, end) if self._text[n].strip()]
        corners = [self._places.to_bitmap(*corner) for edge in edges for corner in (edge[:2], edge[2:])]
        xs, ys = [x / self._bitmap.width for x, _ in corners], [y / self._bitmap.height for _, y in corners]
        return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _loosely(text: str) -> str:
    return r"\s*".join(map(re.escape, text.split()))


def _middle(box: Box) -> float:
    return box.left + box.width / 2


def _nearest(boxes: list[Box], distances: list[float], slack: float) -> list[Box]:
    return [box for box, distance in zip(boxes, distances, strict=True) if distance <= min(distances) + slack]


def _main() -> None:
    path, number, *figure = msgspec.msgpack.decode(sys.stdin.buffer.read())
    drawn = Drawn(pdfium.PdfDocument(path)[number - 1])
    sys.stdout.buffer.write(msgspec.msgpack.encode({"png": drawn.png(), "boxes": drawn.figure(*figure)}))


if __name__ == "__main__":
    _main()
