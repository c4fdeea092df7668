"""A file's bytes as text."""

import re

from charset_normalizer import from_bytes

from roundel.documents.pages import Unreadable

# With every code page to choose from, a short file's £ is often taken for another letter.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes, *others: str) -> str:
    """A file's text, with plain line ends. `others` are encodings to try after the usual ones."""
    names = [*_ENCODINGS, *others]
    # The first that fits, since by the library's own scores `-€1` in UTF-8 reads better as Windows-1252.
    found = from_bytes(data, cp_isolation=names, threshold=100.0, preemptive_behaviour=False)
    best = min(found, key=lambda each: min(map(names.index, each.could_be_from_charset)), default=None)
    if best is None or "\0" in str(best).rstrip("\0"):
        raise Unreadable("it is not text in UTF-8 or Windows-1252, or it has NUL bytes. Save it as UTF-8.")
    return str(best).lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")


def tidy_mail(data: bytes) -> bytes:
    """Python misses an encoding or a soft line break that has spaces after it, or CR alone, and so splits a figure."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    data = re.sub(rb"(?i)(\nContent-Transfer-Encoding: *[\w-]+)[ \t]+(?=\r?\n)", rb"\1", data)
    return re.sub(rb"=[ \t]++(?=\r?\n)", b"=", data) if b"quoted-printable" in data.lower() else data
