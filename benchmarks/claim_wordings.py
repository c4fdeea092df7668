"""True and falsified claims about cells, in many wordings, for benchmarks/claims.py."""

import re
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

# a is the cell that may be falsified; b is the same row in another year; c is another row in the same year.
TUNING = [
    "{A} was {a} in {y} [S1].",
    "In {y}, {l} was {a} [S1].",
    "The company reported {l} of {a} for {y}. [S1]",
    "{A} ({y}): {a} [S1]",
    "For {y}, the figure for {l} came to {a} [S1].",
    "According to the table, {y} {l} stood at **{a}** [S1].",
    "{a} was recorded for {l} in {y} [S1].",
    "{A} went from {b} in {z} to {a} in {y} [S1].",
    "{A} was {a} in {y}, compared with {b} in {z} [S1].",
    "{A} was {a} and {b} in {y} and {z}, respectively [S1].",
    "In {z} and {y}, {l} amounted to {b} and {a} respectively [S1].",
    "{A} for {y} was {a} ({z}: {b}) [S1].",
    "In {y}, {l} was {a}, while {m} was {c} [S1].",
    "{M} and {l} were {c} and {a}, respectively, in {y} [S1].",
    "{A}:\n- {y}: {a}\n- {z}: {b}\n\nSource: [S1]",
    "The figures for {y} are [S1]:\n\n1. {M}: {c}\n2. {A}: {a}",
    "| Item | {y} | {z} |\n|---|---|---|\n| {A} | {a} | {b} |\n\n[S1]",
    "I looked at {l}. In {y} it was {a} [S1].",
    "{A} totalled {b} in {z} [S1]. In {y}, it was {a} [S1].",
    "The {y} accounts show {c} for {m} and {a} for {l} [S1].",
    "At {a}, {l} in {y} differed from the {b} of {z} [S1].",
]
HELD_OUT = [
    "During {y} the group booked {l} amounting to {a} [S1].",
    "{y}'s {l} came in at {a} [S1].",
    "Looking at {y}, we see {a} under {l} [S1].",
    "The amount shown against {l} for {y} is {a} [S1].",
    "{A}: {a} ({y}) vs. {b} ({z}) [S1]",
    "Against {b} in {z}, {l} reached {a} in {y} [S1].",
    "{A} moved to {a} in {y} from {b} in {z}.[S1]",
    "For {y}, {m} stood at {c}; {l}, at {a} [S1].",
    "### {y}\n\n* **{A}** - {a} [S1]\n* **{M}** - {c} [S1]",
    "| Year | {A} | Source |\n|---|---|---|\n| {z} | {b} | [S1] |\n| {y} | {a} | [S1] |",
]
SYNONYMS = [
    (r"^(total )?revenues?$", r"\1sales"),
    (r"^(total |net )?sales$", r"\1revenue"),
    (r"^cost of (sales|revenues?|goods sold)$", "COGS"),
    (r"research and development", "R&D"),
    (r"selling, general and administrative", "SG&A"),
    (r"^net income$", "net profit"),
    (r"^operating income$", "operating profit"),
    (r"^capital expenditures?$", "capex"),
    (r"\bexpenses$", "costs"),
    (r" & ", " and "),
]
YEARS = ["{}", "{}", "{}", "fiscal {}", "FY{}", "FY{short}", "the year {}"]
SUFFIXES = {0: [""], 3: [" thousand", "k", "K"], 6: [" million", "m", "M", "mn"], 9: [" billion", "bn", "B"]}
COST = re.compile(r"(?i)^(?!.*(?:income|profit|gain|net|\())(?=.*(?:cost|expense|depreciation|purchase|payment))")
PROFIT = re.compile(r"(?i)^(?:net|operating|gross) (?:income|profit|earnings|\(?loss\)?)[ /()a-z]{0,10}$")


def name(cell, random):
    """The cell's label, perhaps in lower case or by a synonym."""
    label = cell.label if cell.label[:2].isupper() or random.random() < 0.4 else cell.label.lower()
    if random.random() < 0.5:
        for pattern, other in SYNONYMS:
            label = re.sub(pattern, other, label, flags=re.IGNORECASE)
    return label


def rescaled(cell, random):
    """The cell's size and its power of ten: as they stand, in the next scale up and perhaps rounded, or in ones."""
    size = abs(cell.value)
    style = random.random()
    if not cell.power:
        return size, 0
    if style < 0.4 and size >= 1000 and cell.power < 9:
        size /= 1000
        if style < 0.3:
            size = size.quantize(Decimal(random.choice(["0.1", "0.01"])), ROUND_HALF_UP)
        return size, cell.power + 3
    if style > 0.9:
        return (size * 10**cell.power).quantize(1), 0
    return size, cell.power


def with_wrong_digit(digits, among, random):
    """The digits with one of the first `among` characters changed."""
    at = random.choice([at for at in range(among) if digits[at].isdigit()])
    return digits[:at] + random.choice([digit for digit in "123456789" if digit != digits[at]]) + digits[at + 1 :]


def unit_of(cell, power, random):
    if cell.percent:
        return random.choice(["%", " percent", " per cent"])
    unit = random.choice(SUFFIXES[power])
    return SUFFIXES[power][0] if not cell.currency and len(unit) == 1 else unit  # 3M, with no currency, may be a name


def written(cell, random, fault=""):
    """The cell's value in one of the ways that people write it."""
    size, power = rescaled(cell, random)
    digits = f"{size:,f}" if random.random() < 0.9 else f"{size:f}"
    if fault == "digit":
        significant = digits.rstrip("0,") if cell.power and not power else digits
        digits = with_wrong_digit(digits, len(significant), random)
    if fault == "scale":
        power = random.choice([other for other in (3, 6, 9) if other != power])
    unit = unit_of(cell, power, random)
    if cell.value > 0 or (COST.search(cell.label) and random.random() < 0.5 and not fault):
        return cell.currency + digits + unit
    forms = ["-{c}{d}{u}", "\u2212{c}{d}{u}", "negative {c}{d}{u}"]
    if cell.currency or unit:
        forms.append("{c}({d}){u}")
    return random.choice(forms).format(c=cell.currency, d=digits, u=unit)


def mistaken_for(cell, others, random):
    """One of the others that is of the cell's kind and differs from it by more than any rounding, or None."""
    alike = [one for one in others if (one.percent, one.power) == (cell.percent, cell.power)]
    different = [one for one in alike if abs(abs(one.value) - abs(cell.value)) > abs(cell.value) / 15]
    return random.choice(different) if different else None


def to_show(cell, fault, years, rows, random):
    """The cell whose value a claim with this fault shows, or None if it cannot have the fault."""
    if fault in ("period", "row"):
        return mistaken_for(cell, years if fault == "period" else rows, random)
    if fault == "sign":
        may_be_positive = cell.value < 0 and not PROFIT.search(cell.label)  # as a cost may be stated
        return None if may_be_positive else replace(cell, value=-cell.value)
    return None if fault == "scale" and not cell.power else cell


def claim(cell, cells, wordings, random, fault=""):
    """A claim about the cell, or None if this kind cannot be made of it."""
    years = [one for one in cells if one.label == cell.label and one.year != cell.year]
    rows = [one for one in cells if one.label != cell.label and one.year == cell.year]
    shown = to_show(cell, fault, years, rows, random)
    if not shown:
        return None
    if fault == "sign" and cell.value < 0:
        cell = replace(cell, label=cell.label.split()[0] + " profit")
    usable = [one for one in wordings if (years or "{b}" not in one) and (rows or "{c}" not in one)]
    other_year = random.choice(years or [cell])
    other_row = random.choice(rows or [cell])
    label = name(cell, random)
    other = name(other_row, random)
    style = random.choice(YEARS)
    return random.choice(usable).format(
        a=written(shown, random, fault),
        b=written(other_year, random),
        c=written(other_row, random),
        y=style.format(cell.year, short=cell.year % 100),
        z=style.format(other_year.year, short=other_year.year % 100),
        l=label,
        m=other,
        A=label[0].upper() + label[1:],
        M=other[0].upper() + other[1:],
    )
