"""What else finance people call a thing, and which statement holds it. The terms are in `glossary.toml`."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import Literal

import msgspec
from msgspec import Struct

Statement = Literal["income", "balance", "cash", "equity", ""]
# Patterns for the names of the statements, as a question or a heading has them in lower case.
STATEMENT_NAMES: dict[Statement, str] = {
    "income": r"statements? of (?:consolidated )?(?:comprehensive )?(?:income|operations|earnings|profit)"
    r"|(?:income|earnings) statements?|profit (?:and|&|or) loss|p ?& ?l\b|pnl\b",
    "balance": r"balance sheets?|statements? of (?:consolidated )?financial (?:position|condition)",
    "cash": r"cash ?flows? statements?|statements? of (?:consolidated )?cash ?flows?",
    "equity": r"statements? of (?:changes in )?(?:(?:share|stock)(?:hold|own)ers.? )?equity",
}


class Term(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """One thing and its wordings. `glossary.toml` describes the fields."""

    name: str
    same: str = ""
    labels: str = ""
    questions: str = ""
    statements: tuple[Statement, ...] = ()
    phrases: tuple[str, ...] = ()

    @cached_property
    def asked(self) -> re.Pattern[str]:
        """Matches wherever a question in lower case asks about it."""
        return re.compile(rf"(?<![\w&])(?:{_either(self.same, self.questions)})(?![\w&])")


def _either(*patterns: str) -> str:
    return "|".join(filter(None, patterns)) or "(?!)"


def read_glossary(toml: str) -> tuple[Term, ...]:
    """The terms of a text in the form of `glossary.toml`, in its order.

    Raises:
        msgspec.DecodeError: It is not in that form.
    """
    entries = msgspec.toml.decode(toml)
    return tuple(msgspec.convert({"name": name, **entry}, Term) for name, entry in entries.items())


@cache
def glossary() -> tuple[Term, ...]:
    """The terms that come with Roundel."""
    # pathlib and importlib.resources each take longer to import than this takes to read.
    with open(os.path.join(os.path.dirname(__file__), "glossary.toml"), encoding="utf-8") as file:
        return read_glossary(file.read())


def terms_in(question: str, terms: Iterable[Term]) -> list[Term]:
    """The terms that a question in lower case asks about. This is generous, since it only widens a search."""
    return [term for term in terms if term.asked.search(question)]


def renamer(terms: Iterable[Term]) -> Callable[[str], str]:
    """A function that puts each term's name in place of its exact synonyms: `cost of sales` becomes `cogs`.

    It takes a label in lower case, with `and` in place of `&`. Where two terms fit at one place, the first is taken.
    """
    named = [term for term in terms if term.same or term.labels]
    # Only the group around each term may capture, since its number says which term it is.
    wordings = (re.sub(r"(?<!\\)\((?!\?)", "(?:", _either(term.same, term.labels)) for term in named)
    choices = _either(*(f"({wording})" for wording in wordings)).replace("&", " ?and ?")
    pattern = re.compile(rf"\b(?:{choices})(?![a-z])")
    return partial(pattern.sub, lambda match: named[(match.lastindex or 1) - 1].name)
