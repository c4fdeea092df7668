"""What is refused before it can use up the machine."""

import os
import stat
from contextlib import suppress
from io import BytesIO
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from roundel.documents.pages import Unreadable

MAX_BYTES = 200_000_000
MAX_UNPACKED = 500_000_000
MAX_RATIO = 100  # real workbooks pack by 5 to 30 times
ALWAYS_UNPACKED = 20_000_000  # up to this size, the ratio does not matter
MAX_PARTS = 20_000
MAX_CELLS = 5_000_000
MAX_PAGES = 20_000
OLE = b"\xd0\xcf\x11\xe0"  # starts the old Office formats, and new ones that have a password


def check_size(path: str | os.PathLike[str]) -> None:
    """Refuse a file that is too large, and a pipe or a device, which may never end."""
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode):
        raise Unreadable("it is not an ordinary file. Give the path of a document.")
    if found.st_size > MAX_BYTES:
        raise Unreadable(f"it is {found.st_size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. Split it.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"it has more than {MAX_CELLS:,} cells, which is the limit. Split it.")


def check_archive(data: bytes) -> None:
    """Check an Office file. Its stated sizes can be trusted, because `zipfile` stops reading at them."""
    if data.startswith(OLE):
        raise Unreadable("it has a password, or is in an old Office format. Save a new copy without a password.")
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        allowed = min(MAX_UNPACKED, max(ALWAYS_UNPACKED, MAX_RATIO * len(data)))
        if len(parts) > MAX_PARTS or size > allowed:
            raise Unreadable(
                f"it unpacks to {size / 1e6:,.0f} MB in {len(parts):,} parts, and may be an archive bomb. The limits "
                f"are {MAX_UNPACKED / 1e6:.0f} MB, {MAX_RATIO} times its own size and {MAX_PARTS:,} parts. "
                "If you trust it, split it."
            )
        for part in parts:
            with archive.open(part) as file:
                _check_xml(file)


def _check_xml(file: IO[bytes]) -> None:
    """Entities can only be declared before the first element, so no more than that is parsed."""

    def refuse(*_: object) -> None:
        raise Unreadable("it declares XML entities, as an XML bomb does. If you trust it, save a new copy from Office.")

    def stop(*_: object) -> None:
        raise EOFError

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = stop
    with suppress(EOFError, expat.ExpatError):  # pictures are not XML
        while chunk := file.read(16_384):
            parser.Parse(chunk)
