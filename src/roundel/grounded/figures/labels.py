"""Whether a figure stands in the row and the period that its sentence names."""

import re
from itertools import combinations, pairwise

from roundel.grammar.dates import YEAR
from roundel.grammar.months import MONTH
from roundel.grounded.figures import mislabels
from roundel.grounded.figures.amounts import Outcome
from roundel.grounded.figures.claims import Claim
from roundel.grounded.figures.facts import Fact, Line, period_of_cell
from roundel.grounded.figures.periods import Period, read_period
from roundel.grounded.figures.sources import Source
from roundel.grounded.figures.words import SOFT, label_terms, subject, terms

_PERIOD_TERM = re.compile(rf"{YEAR}|\d\d?|{MONTH}|q")


_TO_DATE = r"(?i)months|cumulative|so far|through|\b(?:to|by) (?:the end|[a-z]{3,9} 20|date)"


def _words(scope: str) -> frozenset[str]:
    words = terms(scope)
    # "Net loss" is how one names the row "Net income" in a bad year.
    return words | {"profit"} if "loss" in words and words & {"net", "operating", "before", "share"} else words


def _share(row: Line, words: frozenset[str]) -> float:
    """How much of a row's label the words cover. A record is named by any one of its fields."""
    return max(_cover(label_terms(label), words) for label in (row.label, *row.fields))


def _cover(label: frozenset[str], words: frozenset[str]) -> float:
    found = label & words
    return (len(found) - 0.7 * len(found & SOFT)) / (len(label) - 0.7 * len(label & SOFT)) if found else 0


def _is_named(row: Line, words: frozenset[str]) -> bool:
    label = label_terms(row.label)
    real = [term for term in (label & words) - SOFT if not _PERIOD_TERM.fullmatch(term)]
    return (bool(label) and label <= words and (bool(real) or label <= SOFT)) or (
        bool(real) and _share(row, words) >= 0.5
    )


def _beats(rival: Line, own: Line, words: frozenset[str], common: frozenset[str]) -> bool:
    """Whether the words name the rival rather than the figure's own row. `common` is true of every row."""
    mine, theirs = (words & terms(f"{row.label} {row.section}") for row in (own, rival))
    my_share, their_share = _share(own, words), _share(rival, words)
    extra = theirs - mine - common
    if my_share == 1:
        if label_terms(own.label) <= SOFT and their_share == 1 and extra - SOFT and "total" not in words:
            return True
        return (
            their_share == 1
            and bool(theirs - mine)
            and mine <= theirs
            and bool(extra or theirs - mine <= terms(rival.label))
        )
    if label_terms(rival.label) <= common | terms(own.section) and my_share > 0 and not label_terms(own.label) <= SOFT:
        return mine <= theirs and their_share == 1 and bool(label_terms(rival.label) & label_terms(own.label))
    if their_share == 1:
        return (
            not theirs < mine
            and (bool(extra) or mine == theirs or not my_share)
            and (my_share < 0.75 or mine <= theirs)
        )
    return bool(extra - SOFT) and their_share > my_share and (mine - SOFT - common) <= theirs


def _rivals(fact: Fact, words: frozenset[str], source: Source, whole: bool) -> list[Line]:
    tables = source.tables if len(source.tables) < 20 or not fact.table else [fact.table]
    rows = (row for table in tables for row in (table.rows_within if whole else table.rows_with)(words))
    return [row for row in rows if (row.percent if fact.unit.percent else row.amount) and _is_named(row, words)]


def row(claim: Claim, fact: Fact, source: Source) -> tuple[Outcome, str]:
    """The outcome and, for a failure, the label that the sentence names instead."""
    own, table, column = fact.row, fact.table, fact.column
    assert own and table and column
    common = terms(f"{column.label} {column.section}")
    paraphrased = False  # a nearer clause has a subject that is no row's label, so a farther one cannot overrule it
    for scope in dict.fromkeys(filter(str.strip, claim.scopes)):
        words = _words(_listed(scope, claim.place, fact, source) if claim.place else scope)
        # A row of another table is a rival only if the sentence does not name this one at all.
        named = _is_named(own, words)
        whole = _share(own, words) == 1  # then only a row that is also named in full can beat it
        rivals = (
            one for one in _rivals(fact, words, source, whole) if one is not own and (not named or one.table is table)
        )
        beaten = [one for one in rivals if _beats(one, own, words, common) and not _is_fragment(one, own, words, claim)]
        if beaten and paraphrased:
            break
        if beaten:
            best = max(beaten, key=lambda one: (_share(one, words), len(label_terms(one.label))))
            return False, f"{best.section} {best.label}" if best.label == own.label else best.label
        if named:
            other = _other_column(fact, words) or mislabels.other_kind(own, scope)
            other = other or mislabels.part_as_whole(own, scope, claim)
            return (False, other) if other else (True, "")
        paraphrased = paraphrased or bool(subject(scope)) or claim.tail.startswith(" total")
    other = _other_column(fact, _words(claim.scopes[0])) or mislabels.other_subject(claim, fact)
    return (False, other) if other else (None, "")


def is_named_in_full(claim: Claim, row: Line) -> bool:
    """A bare "revenue" may mean the row "Deferred revenue", but that does not prove it."""
    said = _words(" ".join([claim.sentence, *claim.scopes])) | SOFT
    if "profit" in said or "loss" in said:  # a label often has both, and a year only one
        said |= {"profit", "loss"}
    return any(
        all(term in said or _PERIOD_TERM.fullmatch(term) for term in label_terms(label))
        for label in (row.label, *row.fields)
        if label_terms(label) & said
    )


def _is_fragment(rival: Line, own: Line, words: frozenset[str], claim: Claim) -> bool:
    """A label with a comma or a figure in it is cut with the clause, and the part that is left may name another row."""
    if not re.search(r"[,:;\u2014\u2013]| - | \d|\b(?:with|including|which|than)\b", own.label):
        return False
    missing = [term for term in label_terms(own.label) - _words(claim.sentence) if not term[0].isdigit()]
    return not missing and label_terms(rival.label) & words <= terms(own.label)


def _listed(scope: str, place: tuple[int, int], fact: Fact, source: Source) -> str:
    """One figure's part of "A, B and C were…". Labels have commas and "and" too, so every split is tried."""
    at, count = place
    commas = [match.span() for match in re.finditer(r",? and |, ", scope)]
    if not count - 1 <= len(commas) <= count + 5 or count > 6:
        return scope
    scores: dict[str, float] = {}
    splits = []
    for chosen in combinations(commas, count - 1):
        parts = [scope[left[1] : right[0]] for left, right in pairwise([(0, 0), *chosen, (len(scope), 0)])]
        for part in set(parts) - scores.keys():
            words = _words(part)
            rows = (one for table in source.tables[:20] for one in table.rows_with(words) if _is_named(one, words))
            fits = (_share(one, words) + len(label_terms(one.label) & words) / 100 for one in rows)
            scores[part] = max(fits, default=0)
        if all(scores[part] for part in parts):
            ours = _share(fact.row, _words(parts[at])) if fact.row else 0
            splits.append((round(sum(scores[part] for part in parts), 1), ours, parts[at]))
    return max(splits)[2] if splits else scope


def _other_column(fact: Fact, words: frozenset[str]) -> str:
    """In a table whose columns are not periods, such as segments: the one that is named instead of the fact's."""
    assert fact.table and fact.row and fact.column
    own = label_terms(fact.column.label)
    words -= terms(f"{fact.row.label} {fact.row.section}")
    for column in (one for one in fact.table.columns if one.amount):
        theirs = {term for term in label_terms(column.label) - own if not _PERIOD_TERM.fullmatch(term)}
        mine = own - label_terms(column.label)
        periodic = read_period(column.label) != read_period(fact.column.label)
        if theirs - SOFT - {"percent"} and theirs <= words and mine and not mine & words and not periodic:
            return column.label
    return ""


def period(claim: Claim, fact: Fact, source: Source) -> tuple[Outcome, str]:
    """The outcome and, for a failure, the period that the sentence names."""
    assert fact.table and fact.row and fact.column
    found, heading = period_of_cell(fact), read_period(fact.column.label)
    in_label = read_period(f"{fact.row.section} {fact.row.label}")
    outcomes: list[Outcome] = []
    for kind, named in claim.period.items():
        if kind in heading and named - in_label.get(kind, frozenset()):
            named -= in_label.get(kind, frozenset()) - heading[kind]
        elif kind in heading and not named & heading[kind]:
            continue  # "notes due 2025" names the row, not the column
        if kind not in found:
            outcome = False if kind == "year" and _has_own_row(named, claim, fact) else _unmarked(kind, named, fact)
        elif named & found[kind]:
            outcome = True
        else:
            outcome = None if _may_differ(kind, named, found, fact, source) else False
        if outcome is False:
            return False, ", ".join(sorted(named))
        outcomes.append(outcome)
    if not claim.period.keys() & {"basis"} and found.get("basis", {"actual"}).isdisjoint({"actual"}):
        has_actual = any("actual" in read_period(column.label).get("basis", ()) for column in fact.table.columns)
        if has_actual and not re.search(
            r"(?i)budget|forecast|plan|target|expect|varian", " ".join([claim.sentence, *claim.scopes])
        ):
            return False, "the actual"
    if "to date" in heading and "month" in claim.period and not re.search(_TO_DATE, claim.sentence):
        months = (read_period(column.label) for column in fact.table.columns)
        if any("month" in one and "to date" not in one for one in months) and "to date" not in claim.period:
            return False, ", ".join(sorted(claim.period["month"])) + " alone"
    return (True if outcomes and all(outcomes) else None), ""


def _has_own_row(years: frozenset[str], claim: Claim, fact: Fact) -> bool:
    """In a table with a row for each year, "Total" and "Thereafter" are not the figure for one of them."""
    assert fact.table and fact.row
    dated = any(row.label in years for row in fact.table.rows_with(years))
    unnamed = not label_terms(fact.row.label) & terms(" ".join(claim.scopes))
    return (
        dated and unnamed and len(years) == 1 and not re.search(r"(?i)total|after|beyond|as (?:of|at)", claim.sentence)
    )


def _unmarked(kind: str, named: frozenset[str], fact: Fact) -> Outcome:
    """The cell has no mark of this kind, though another column or the title may."""
    assert fact.table and fact.column
    others = [read_period(column.label).get(kind, frozenset()) for column in fact.table.columns]
    if any(named & values for values in others):
        relative = re.search(
            r"(?i)change|var|%|percent|increase|decrease|growth|diff|\bvs\b|current|this", fact.column.label
        )
        placed = bool(fact.column.label) and not relative and not fact.unit.percent
        if kind == "basis" and named == {"actual"}:
            return None
        return (
            False
            if placed and (kind in ("basis", "to date") or re.search(r"(?i)prior|last|thereafter", fact.column.label))
            else None
        )
    titled = read_period(fact.table.title).get(kind)
    if kind == "year" and titled == named and re.search(r"(?i)^(?:prior|last|previous) year$", fact.column.label):
        return False
    spans = [min(read_period(column.label).get("span", {""})) for column in (fact.column, *fact.table.columns)]
    if kind == "quarter" and spans[0] not in ("", "3 months") and "3 months" in spans:
        return False
    if titled and not any(others) and not re.search(r"(?i)prior|last|previous|\bpy\b|\bly\b", fact.column.label):
        if named & titled:
            return True if len(titled) == 1 else None
        is_title = len(fact.table.title) < 100 and not re.search(r"[.:](?:\s|$)", fact.table.title)
        return False if is_title and kind in ("year", "month") and len(titled) == 1 else None
    return True if named == {"actual"} else None


def _may_differ(kind: str, named: frozenset[str], found: Period, fact: Fact, source: Source) -> bool:
    assert fact.table and fact.row and fact.column
    if kind == "year" and found.get("month", frozenset()) & {"jan", "feb"}:
        # Some companies name a year that ends in January after the one before, and then the source shows it.
        ends = max((year for one in fact.table.columns for year in read_period(one.label).get(kind, ())), default="0")
        return source.last_fiscal_year == int(ends) - 1 and any(str(int(year) + 1) in found[kind] for year in named)
    # A record's posting date need not be in the month that it is posted to.
    return kind == "month" and kind not in read_period(fact.column.label) and len(fact.row.fields) > 1


def in_prose(claim: Claim, said: Claim) -> tuple[Outcome, str]:
    """A period that the source's own sentence ties to the number."""
    outcomes: list[Outcome] = []
    for kind, named in claim.period.items():
        found = said.period.get(kind)
        if found and not named & found and kind in ("year", "quarter", "basis"):
            return False, ", ".join(sorted(named))
        outcomes.append(True if found and len(found) == 1 and named & found else None)
    return (True if outcomes and all(outcomes) else None), ""


def unsaid_row(claim: Claim, fact: Fact, said: Claim, source: Source) -> str:
    """A row that the sentence names and the prose around this number does not."""
    around = _words(said.sentence)
    for scope in claim.scopes:
        words = _words(scope)
        if whole := [one for one in _rivals(fact, words, source, whole=True) if _share(one, words) == 1]:
            best = max(whole, key=lambda one: len(label_terms(one.label)))
            return "" if _share(best, around) >= 0.7 else best.label
    return ""


def likeness(claim: Claim, fact: Fact) -> float:
    """A quick guess at which of many equal numbers is meant."""
    if not fact.row:
        return 0.5
    found = period_of_cell(fact)
    dated = sum(bool(named & found.get(kind, frozenset())) for kind, named in claim.period.items())
    return _share(fact.row, _words(claim.sentence)) + dated / 10
