"""Words beside a figure that change what it states: "not", "at most", "excluding", "a month"."""

import re

from roundel.grounded.figures.text.mentions import Mention

_TIME = re.compile(
    r" *(?P<per>(?:per|an?|each|/) ?)?(?P<unit>second|minute|hour|day|night|week|month|quarter|year)s?\b"
    r"(?![ -](?:earlier|ago|before|later|over|on|to|end))"
)
_EVERY = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_DENIED = re.compile(r"(?:\bnot|n['\u2019]t)(?: been?)? *\Z")
_BOUND = r"exceed\w*|below|under|(?<!be )less than|up to|at most|no more than"
_LIMIT = r"limit|\bcap(?:s|ped)?\b|max|threshold|covenant|within|ceiling|allow|above|over|more than"
# If a source's clause has the first pattern, a claim needs the second.
_NEEDS = {
    rf"\b(?:{_BOUND}) *\Z": rf"{_BOUND}|{_LIMIT}",
    r"\b[Ee]xcluding\b": r"exclu|without|ex-|before|other than|adjusted|organic|constant|underlying",
}


def are_kept(claim: Mention, fact: Mention) -> bool:
    """Whether the claim has those of its fact, and adds none."""
    said = " ".join((claim.sentence, *claim.texts)).lower()
    is_dropped = any(re.search(has, fact.head) and not re.search(needs, said) for has, needs in _NEEDS.items())
    return not is_dropped and not _DENIED.search(claim.head) and _is_same_time(claim, fact, said)


def time_unit(claim: Mention) -> str:
    """The month of "£5 a month", of "monthly rent is £5", and of "5 months"."""
    after = _TIME.match(claim.tail)
    return after["unit"] if after else next((unit for word, unit in _EVERY.items() if word in claim.head.lower()), "")


def _is_same_time(claim: Mention, fact: Mention, said: str) -> bool:
    ours = time_unit(claim)
    if theirs := _TIME.match(fact.tail):
        return ours == theirs["unit"] if ours else not theirs["per"] or theirs["unit"] in said
    is_yearly = ours == "year" and (claim.unit.percent or (fact.column and fact.period.years))
    return bool(is_yearly or fact.inputs) or ours in " ".join(fact.texts).lower().replace("daily", "day")
