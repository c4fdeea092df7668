"""Answers from documents, with every figure checked."""

from typing import TYPE_CHECKING

from roundel.extend import lazy_exports
from roundel.grounded.figures import Check, Figure, check_figures
from roundel.grounded.hook import Grounded
from roundel.grounded.stamps import Source
from roundel.grounded.verdicts import Verdict, verdict_of

if TYPE_CHECKING:
    from roundel.grounded.ledger import Ledger

__all__ = ["Check", "Figure", "Grounded", "Ledger", "Source", "Verdict", "check_figures", "verdict_of"]

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name
    __getattr__ = lazy_exports(__name__, {"ledger": "Ledger"}, extra="grounded")
