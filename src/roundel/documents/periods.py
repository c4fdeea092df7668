"""Names that belong to `roundel.grammar`, for the modules that import them from here."""

from roundel.grammar.months import MONTHS, SHORT_MONTH
from roundel.grammar.periods import Period, period_in

__all__ = ["MONTHS", "SHORT_MONTH", "Period", "period_in"]
