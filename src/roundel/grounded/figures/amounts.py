"""Whether a figure and a fact are the same amount: in digits, scale, currency and sign."""

import re

from roundel.grammar.currencies import same_currency
from roundel.grounded.figures.claims import Claim
from roundel.grounded.figures.facts import Fact, may_be_percent
from roundel.grounded.figures.sources import Source

# Each test gives True if it is proved, None if the source does not say, and False if the source says otherwise.
Outcome = bool | None
_HEDGE = re.compile(
    r"(?:\b(?:(?P<over>over|more than|above|at least)|(?P<under>nearly|almost|under|less than|below)"
    r"|about|around|approximately|approx\.?|roughly|some|circa|c\.|close to)|[~\u2248])\W*\Z",
    re.IGNORECASE,
)
_SHIFTS = (0, 3, -3, 6, -6, 9, -9, 2, -2, 4, -4, 12, -12, 5, -5, 7, -7, 1, -1)


def spread(claim: Claim, value: float, places: int) -> tuple[float, float]:
    """The values that round to the figure as it is written."""
    step = 10.0**-places
    hedge = _HEDGE.search(claim.head[-24:])
    if not places and 0 < value < 1e18:
        digits = str(int(value))
        zeros = len(digits) - len(digits.rstrip("0"))
        # Zeros at the end are digits like any other, unless the sentence says that it rounds or they stand for a scale.
        if hedge:
            step = 10.0 ** min(zeros, max(len(digits) - 2, 0))
        elif zeros >= 3 and claim.number.scale is None and len(digits) > 5:
            step = 10.0 ** min(zeros, len(digits) - 3)
    slack = value * 1e-14
    low, high = value - step / 2, value + step / 2
    if hedge and hedge["over"]:
        high = value + step
    elif hedge and hedge["under"]:
        low = value - step
    return (low - slack, high + slack) if value else (0, high if places else 0)


def candidates(claim: Claim, source: Source) -> list[tuple[Fact, Outcome, bool]]:
    """The facts with the figure's digits: each with whether its scale agrees, and whether the digits are exact."""
    number = claim.number
    readings = [(number.value, number.places), *([number.local] if number.local and source.comma else [])]
    found = []
    for value, places in readings:
        low, high = spread(claim, value, places)
        for shift in _SHIFTS if value else (0, -2) if number.percent else (0,):
            factor = 10.0**shift
            for fact in source.between(low * factor, high * factor):
                exact = abs(fact.number.value - value * factor) <= value * factor * 1e-12
                scale = _scale(claim, fact, shift, exact)
                if scale is not False or (shift % 3 == 0 and (exact or value >= 10 or places)):
                    found.append((fact, scale, exact))
    return found


def _scale(claim: Claim, fact: Fact, shift: int, exact: bool) -> Outcome:
    """`shift` is the power of ten by which the fact's digits exceed the figure's."""
    number, unit = claim.number, fact.unit
    bare = number.scale is None and not number.currency
    if number.percent or (bare and claim.unit.percent and (unit.percent or fact.ratio)):
        scale = number.scale or -2
        if unit.percent or fact.ratio:
            return scale - shift == (unit.scale or 0)
        if fact.number.currency or fact.number.scale is not None:
            return False
        unscaled = not unit.scale and not unit.currency
        if scale - shift == -2 and (may_be_percent(fact) or (unscaled and fact.calculated and unit.scale is None)):
            return None
        return None if scale == shift and unscaled and fact.number.places and fact.number.value < 10 else False
    if unit.percent:
        return None if not shift and (bare or not fact.firm) else False
    stated = number.scale if number.scale is not None else claim.unit.scale if not claim.unit.percent else None
    if unit.scale is None:
        # With no scale in the source, the figure is taken at face value, or with the very same digits.
        if (stated or 0) == shift:
            return None
        whole = fact.number.places == 2 and fact.number.value >= 1000  # pounds and pence
        return None if not shift and not whole and (fact.table or fact.calculated) else False
    if (stated or 0) - shift == unit.scale:
        return True if fact.firm else None
    if not fact.firm and (stated or 0) == shift:
        return None
    if (
        number.scale is None
        and not shift
        and (exact or number.value > 99)
        and (not unit.scale or (bare and (stated is None or unit.scale < 0)))
    ):
        return None
    return False


def currency(claim: Claim, fact: Fact) -> Outcome:
    stated = claim.number.currency or ("" if claim.number.percent else claim.unit.currency)
    if stated and fact.column and fact.column.label.endswith("(number of rows)"):
        return False
    if not stated or not fact.unit.currency:
        return None
    return same_currency(stated, fact.unit.currency)


_LOSS = re.compile(r"\b(?:loss(?:es)?|lost|deficit|negative|shortfall)\b")
_PROFIT = re.compile(r"\b(?:profits?|income|earnings|earned|gains?|surplus|positive)\b(?! tax)")
_DOWN = re.compile(
    r"\b(?:decreas\w+|declin\w+|f[ae]ll\w*|drop\w*|down|lower|reduc\w+|less|below|shr[aiu]nk|contract(?:ed|ion)|under"
    r"|behind|adverse|unfavou?rable|outflows?|used|spent|paid|smaller|short|slipped|dipped|narrowed|cut|worse)\b"
)
_UP = re.compile(r"\b(?:increas\w+|r[io]se[ns]?|gr[eo]w\w*|up|higher|climbed|jumped|inflows?|generated|provided)\b")
_TREND = re.compile(
    r"\b(?:(?P<rise>increas\w+|r[io]se[ns]?|gr[eo]w\w*|up|climbed|jumped)"
    r"|(?P<fall>decreas\w+|declin\w+|f[ae]ll\w*|drop\w*|down))\b"
)
_RESULT = re.compile(
    r"\b(?:profit|earnings|ebit|ebitda|eps|margin|results?|surplus|(?:net|operating|comprehensive) income"
    r"|income (?:before|from|after)|cash flows?|provided|generated|growth|return|net assets|total equity)\b"
)
_DEDUCTION = re.compile(
    r"^\W*(?:less|deduct)|\b(?:costs?|expenses?|charges?|paid|payments?|purchases?|non-?controlling)\b"
)
_PAIR = re.compile(r"\(\s*((?:loss|gain|benefit|expense|income|used|decrease|increase|deficit|profit|credit)[a-z ]*)\)")
_VERB = re.compile(
    r"(?:\b(?:was|were|is|are|of|to|at|from|by|reached|totall?ed"
    r"|reported|recorded|shows?|equal\w*|be|been)|[:=])[ *]*\Z"
)


def is_negative(claim: Claim) -> Outcome:
    """None where brackets may only make an aside, as in "revenue (£5m) rose"."""
    number = claim.number
    if number.minus or (number.brackets and (claim.alone or _VERB.search(claim.head[-20:]))):
        return True
    return None if number.brackets else False


def sign(claim: Claim, fact: Fact, described: str) -> Outcome:
    """`described` is the fact's label, or its clause in prose."""
    written = is_negative(claim)
    if not fact.number.value:
        return True
    if written or (written is None and (fact.negative or fact.number.brackets)):
        return fact.negative or fact.number.brackets
    label = described.lower()
    said = _said(claim)
    loss, profit = bool(_LOSS.search(said)), bool(_PROFIT.search(said))
    if re.search(r"\ba (?:net )?loss of \Z", claim.head[-20:]):  # "net income was a loss of 5"
        profit = False
    if fact.negative and claim.head.endswith("positive "):
        return False
    if fact.trend.startswith("a ") and len(ways := {f"a {match.lastgroup}" for match in _TREND.finditer(said)}) == 1:
        return ways == {fact.trend}
    pair = _PAIR.search(label)
    plain = _PAIR.sub(" ", label)
    if fact.negative:
        return _stated_as_positive(fact, said, plain, pair[1] if pair else "")
    if _LOSS.search(plain) and not _PROFIT.search(plain):
        return not (profit and not loss)
    if loss and not profit and not _LOSS.search(plain) and (_PROFIT.search(plain) or _RESULT.search(plain)):
        return False
    if fact.calculated:
        return None if loss or _DOWN.search(said) else True
    changed = not re.search(r"\b(?:to|from|at|was|were|is|are)\W*\Z", claim.head)
    if changed and (fact.passage or _is_change(fact)):
        source_down = bool(_DOWN.search(plain)) and not _UP.search(plain)
        source_up = (bool(_UP.search(plain)) and not _DOWN.search(plain)) if fact.passage else fact.unit.percent
        up, down = bool(_UP.search(said)), bool(_DOWN.search(said))
        if (source_down and up and not down) or (source_up and down and not up and not _DOWN.search(plain)):
            return False
    return True


def _said(claim: Claim) -> str:
    """The figure's clause, or the nearest one before it that has a direction, as in "a loss of 5, against 3"."""
    own = _PAIR.sub(" ", f"{claim.head} {claim.tail}".lower())
    for scope in (own, *(_PAIR.sub(" ", scope.lower()) for scope in claim.scopes)):
        if _LOSS.search(scope) or _PROFIT.search(scope) or (scope is own and (_UP.search(own) or _DOWN.search(own))):
            return re.sub(r"\b(?:up|down) (?=from)", "", scope) if scope is own else f"{own} {_UP.sub('', scope)}"
    return own


def _is_change(fact: Fact) -> bool:
    return bool(fact.column and re.search(r"(?i)change|growth|increase|\bvar|movement", fact.column.label))


def _stated_as_positive(fact: Fact, said: str, label: str, bracketed: str) -> Outcome:
    """A cost may lose its brackets. A loss or a fall may only if the sentence says that it is one."""
    if bracketed and bracketed.split()[0][:4] in said:
        return True
    # "Profit fell to 5" does not say that it is a loss.
    level = _RESULT.search(label) and not fact.calculated and not _is_change(fact) and not fact.passage
    if _LOSS.search(said) or re.search(r"\b(?:outflows?|used)\b", said) or (_DOWN.search(said) and not level):
        return True
    if fact.calculated:
        return False if _UP.search(said) or re.search(r"\b(?:change[ds]?|profit of|gain of)\b", said) else None
    if bracketed:
        return None if re.match("expense|income|benefit|credit", bracketed) and _DEDUCTION.search(said) else False
    if (_is_change(fact) and not _DEDUCTION.search(label)) or (_LOSS.search(label) and _PROFIT.search(said)):
        return False
    if _DEDUCTION.search(label):
        return True
    if _RESULT.search(label) or (
        not _PROFIT.search(label) and re.search(r"\b(?:profit|gain|inflow|increase) of", said)
    ):
        return False
    return None
