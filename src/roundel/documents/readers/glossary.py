"""A collection's own glossary, which is kept as one of its files."""

from roundel.documents.pages import Document, Page, Unreadable
from roundel.documents.readers.decoding import decode
from roundel.grammar.synonyms import Term, read_plain_glossary


def is_glossary(name: str) -> bool:
    """`glossary.toml` is one, and so is `Sales glossary.toml`."""
    return name.lower().endswith("glossary.toml")


def glossary_terms(data: bytes) -> tuple[Term, ...]:
    try:
        return read_plain_glossary(decode(data))
    except ValueError as error:
        raise Unreadable(str(error)) from None


def glossary_document(data: bytes) -> Document:
    """One page, which lists the terms."""
    lines = [" = ".join(term.phrases) for term in glossary_terms(data)]
    return Document([Page("\n".join(lines))], "Glossary")
