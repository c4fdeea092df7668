"""Text, Markdown and HTML."""

import html
import re

from roundel.documents.pages import Document
from roundel.documents.readers.decoding import decode
from roundel.documents.readers.paging import Block, Heading, pages_of
from roundel.documents.readers.sheets.grid import written_table

TITLE_BLOCKS = 3  # a heading among this many first blocks is the document's title


def read_text(data: bytes) -> Document:
    return Document(pages_of(text_blocks(decode(data))))


def read_markdown(data: bytes) -> Document:
    return document_of(markdown_blocks(decode(data)))


def read_html(data: bytes) -> Document:
    text = decode(data)
    title = re.search(r"<title[^<>]*>([^<]*)</title>", text, re.IGNORECASE)
    return document_of(html_blocks(text), " ".join(html.unescape(title[1]).split()) if title else "")


def document_of(blocks: list[Block], title: str = "") -> Document:
    """The blocks as pages. With no `title`, an opening heading is the title."""
    first = next((block.text for block in blocks[:TITLE_BLOCKS] if isinstance(block, Heading)), "")
    return Document(pages_of(blocks), title or first)


def text_blocks(text: str) -> list[Block]:
    """The paragraphs, which empty lines part."""
    lines = "\n".join(line.rstrip() for line in text.splitlines())
    return [paragraph.strip("\n") for paragraph in lines.split("\n\n") if paragraph.strip()]


def html_blocks(text: str) -> list[Block]:
    from roundel.tools.fetch import readable

    return markdown_blocks(readable(text))


def markdown_blocks(text: str) -> list[Block]:
    """Headings and tables are picked out. Everything else stays as it was written."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(text)
    lines = text.split("\n")
    blocks: list[Block] = []
    done = 0
    for at, token in enumerate(tokens):
        if token.level or not token.map or token.type not in ("heading_open", "table_open"):
            continue
        start, end = token.map
        blocks += text_blocks("\n".join(lines[done:start]))
        if token.type == "heading_open":
            blocks.append(Heading(_plain(tokens[at + 1].content), level=int(token.tag.removeprefix("h"))))
        else:
            # From the lines, since the parser drops cells that have no header above them.
            header, _dashes, *body = lines[start:end]
            blocks += written_table([_cells(line) for line in (header, *body)], blocks)
        done = end
    return blocks + text_blocks("\n".join(lines[done:]))


def _cells(line: str) -> list[str]:
    return [_plain(cell.replace(r"\|", "|")) for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))]


def _plain(text: str) -> str:
    """On one line, and without the marks for bold."""
    return " ".join(re.sub(r"\*\*(.+?)\*\*", r"\1", re.sub(r"<br ?/?>", " ", text)).split())
