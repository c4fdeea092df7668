"""The English names of the months and of the days of the week."""

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
SHORT_MONTHS = tuple(name[:3].lower() for name in MONTHS)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NUMBERS = {name.lower(): n for names in (MONTHS, SHORT_MONTHS) for n, name in enumerate(names, 1)} | {"sept": 9}


def _spellings(short: str) -> str:
    """A pattern for one month: `sep(?:tember|t)?`."""
    endings = [name.removeprefix(short) for name in _NUMBERS if name.startswith(short) and name != short]
    return f"{short}(?:{'|'.join(endings)})?" if endings else short


# Patterns, for use with re.IGNORECASE or on text in lower case.
SHORT_MONTH = f"(?:{'|'.join(SHORT_MONTHS)})"
MONTH = f"(?:{'|'.join(map(_spellings, SHORT_MONTHS))})"
MONTH_IN_PROSE = MONTH.replace("|may|", r"|(?-i:May|MAY)|may(?=[ ]20\d\d)|")  # "may" is more often a verb


def month_of(name: str) -> int:
    """From 1 to 12 for `September`, `sept` or `SEP`, and 0 for a word that is no month."""
    return _NUMBERS.get(name.lower(), 0)
