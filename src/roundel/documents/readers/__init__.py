"""Files as pages of Markdown. A format's libraries are imported when a file first needs them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path, PurePath

from roundel.documents.pages import Document, Page, Unreadable
from roundel.documents.readers.limits import check_size

# For each suffix, the module and the function in it that takes the file's bytes.
_READERS = {
    ".pdf": ("pdf.reader", "read_pdf"),
    ".xlsx": ("sheets.workbooks", "read_workbook"),
    ".xlsm": ("sheets.workbooks", "read_workbook"),
    ".xls": ("sheets.workbooks", "read_workbook"),
    ".csv": ("sheets.delimited", "read_csv"),
    ".tsv": ("sheets.delimited", "read_csv"),
    ".docx": ("office", "read_docx"),
    ".pptx": ("office", "read_pptx"),
    ".md": ("prose", "read_markdown"),
    ".markdown": ("prose", "read_markdown"),
    ".html": ("prose", "read_html"),
    ".htm": ("prose", "read_html"),
    ".txt": ("prose", "read_text"),
    ".eml": ("mail", "read_mail"),
}
SUFFIXES = frozenset(_READERS)


def read(path: str | os.PathLike[str], name: str | None = None, *, ocr: bool = False) -> Document:
    """Read a whole file. A PDF's pages are rough: see `read_page`.

    Args:
        name: Gives the suffix, and the name for messages, when `path` is a stored copy.
        ocr: Read scanned pages, which takes seconds for each.

    Raises:
        Unreadable: Whatever went wrong.
    """
    name = name or os.path.basename(path)
    with explained(name):
        _reader(name)
        check_size(path)
        data = Path(path).read_bytes()
    return read_bytes(data, name, ocr=ocr)


def read_bytes(data: bytes, name: str, *, ocr: bool = False, rough: bool = True) -> Document:
    """As `read`, for a file in memory. Without `rough`, every page of a PDF is laid out."""
    with explained(name):
        module, function = _reader(name)
        reader = getattr(import_module(f"{__name__}.{module}"), function)
        document: Document = reader(data, *{"pdf.reader": (ocr, rough), "mail": (ocr,)}.get(module, ()))
    if not document.warnings and not any(page.text for page in document.pages):
        document.warnings.append("It holds no text.")
    return document


def read_page(path: str | os.PathLike[str], number: int, name: str | None = None) -> Page:
    """One page of a PDF, counted from 1, with its tables laid out. A scanned page is marked, and not read."""
    with explained(name or os.path.basename(path)):
        from roundel.documents.readers.pdf.reader import laid_out

        check_size(path)
        return laid_out(path, number)


def _reader(name: str) -> tuple[str, str]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in _READERS:
        kind = f"{suffix} files" if suffix else "files with no suffix"
        raise Unreadable(f"there is no reader for {kind}. Save it as one of {', '.join(sorted(SUFFIXES))}.")
    return _READERS[suffix]


@contextmanager
def explained(name: str, extra: str = "grounded") -> Iterator[None]:
    """Whatever goes wrong inside becomes `Unreadable`, with the file's name."""
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"Cannot read {name}: {error}") from None
    except ImportError as error:
        raise Unreadable(f"Cannot read {name}: {error}. In Roundel's folder, run: pip install '.[{extra}]'") from None
    except Exception as error:  # parsers raise anything at all on a damaged file
        if isinstance(error, OSError) and error.filename:
            raise Unreadable(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from None
        raise Unreadable(
            f"Cannot read {name}: it is damaged, or is not what its suffix says "
            f"({type(error).__name__}: {str(error)[:200]}). Open it, and save a new copy."
        ) from error
