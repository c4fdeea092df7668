"""The calculator, for figures: it takes only numbers that have a source, and says where each came from."""

import ast
import math
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

from roundel import ToolError, calculator
from roundel.grounded.figures import budgets
from roundel.grounded.figures.dimensions import Measure, arguments, measure
from roundel.grounded.figures.facts import period_of_cell
from roundel.grounded.figures.findings import Sources
from roundel.grounded.figures.inputs import QUESTION, Origin, is_constant, origins, read_all
from roundel.grounded.figures.periods import date_of
from roundel.grounded.figures.sources import CALCULATION, Source

MAX_CONSTANTS = 3  # different ones, besides 0, 1 and powers of ten; enough of them can make any number
_SIGNS = str.maketrans({"\u00d7": "*", "\u00f7": "/", "\u2212": "-", "^": "**"})
_SYMBOLS = {"GBP": "£", "EUR": "€", "$": "$", "¥": "¥", "": ""}
_WORDS = {0: "", 3: " thousand", 6: " million", 9: " billion"}


def work_out(expression: str, sources: Sources, given: str = "") -> str:
    """Calculate, and return text to stamp as a source. `given` is the user's own question."""
    result = _calculate(expression)
    text = " ".join(expression.translate(_SIGNS).split()).removesuffix("=").strip()
    tree = ast.parse(text, mode="eval").body
    read = read_all(sources, given)
    inputs = _trace(tree, text, read)
    try:
        unit = measure(tree, inputs)
    except RecursionError:
        raise ToolError("The expression is nested too deeply. Work it out in parts.") from None
    sourced = _rests_on_sources(text, result, inputs, read[QUESTION])
    lines = {f"- {_typed(node, text)} is {origin.describe()}": None for node, origin in inputs.items()}
    heading = "Result" + " from the question alone" * (not sourced)
    return "\n".join(
        [CALCULATION + text, heading + _written(result, unit), *_direction(text, inputs), "Inputs:", *lines]
    )


def _direction(text: str, inputs: dict[ast.expr, Origin]) -> list[str]:
    """Which way a line differs, between two dates or from its budget. The result's sign depends on the order typed."""
    facts = list(dict.fromkeys(origin.fact for origin in inputs.values()))
    if len(facts) != 2 or "+" in text or "-" not in text or not facts[0].row or facts[0].row is not facts[1].row:
        return []
    if way := budgets.between(*facts) or budgets.between(*reversed(facts)):
        return [f"Direction: {way}"]
    dates = [date_of(period_of_cell(fact)) for fact in facts]
    if not all(dates) or dates[0] == dates[1] or any(fact.negative for fact in facts):
        return []
    earlier, later = facts if dates[0] < dates[1] else reversed(facts)
    return [f"Direction: a {'rise' if later.number.value > earlier.number.value else 'fall'}"]


def _calculate(expression: str) -> Decimal:
    return Decimal(str(calculator.function(expression)).removesuffix(" (rounded)"))


def _typed(node: ast.expr, text: str) -> str:
    return text[node.col_offset : node.end_col_offset]


def _roles(tree: ast.expr) -> dict[ast.expr, str]:
    """What each number does, in the order in which they are written: it is a term, a factor, a count or a power."""
    roles: dict[ast.expr, str] = {}
    stack = [(tree, "term")]
    while stack:
        node, role = stack.pop()
        parts: list[tuple[ast.expr, str]] = []
        match node:
            case ast.Constant():
                roles[node] = role
            case ast.UnaryOp():
                parts = [(node.operand, role)]
            case ast.BinOp(left=ast.Constant(int(last)), op=ast.Sub(), right=ast.Constant(int(first))) if (
                node is not tree
                and 1990 <= first < last <= min(first + 30, 2060)
                and role in ("divisor", "power", "span")
            ):
                parts = [(node.left, "count"), (node.right, "count")]  # a number of years
            case ast.BinOp(op=ast.Add()) if role == "divisor":
                parts = [(node.left, "span" if isinstance(node.left, ast.BinOp) else "term"), (node.right, "term")]
            case ast.BinOp(op=ast.Pow()):
                parts = [(node.left, "term"), (node.right, "power")]
            case ast.BinOp(op=ast.Mult()):
                parts = [(node.left, "factor"), (node.right, "factor")]
            case ast.BinOp(op=ast.Div() | ast.FloorDiv()):
                averaged = isinstance(node.right, ast.Constant) and node.right.value == _terms(node.left) > 1
                parts = [(node.left, "term"), (node.right, "count" if averaged else "divisor")]
            case ast.BinOp():
                parts = [(node.left, "term"), (node.right, "term")]
            case ast.Call(func=ast.Name(id=name)):
                places = name.lower() == "round"
                parts = [(one, "power" if at and places else "term") for at, one in enumerate(arguments(node))]
        stack += [(part, "power" if role == "power" and its != "count" else its) for part, its in reversed(parts)]
    return roles


def _terms(node: ast.expr) -> int:
    count = 1
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        node, count = node.left, count + 1
    return len(arguments(node)) if isinstance(node, ast.Call) and count == 1 else count


def _trace(tree: ast.expr, text: str, sources: Mapping[str, Source]) -> dict[ast.expr, Origin]:
    """The origin of each number that is not a constant."""
    roles = _roles(tree)
    typed = {node: _typed(node, text) for node in roles}
    found = {literal: origins(literal, sources) for literal in set(typed.values())}
    terms = {typed[node] for node, role in roles.items() if role == "term"}
    plain = {literal for literal in found if is_constant(float(literal))}
    # Of several places with the same number, the one meant is likely to be beside the other inputs.
    votes = Counter(
        key for literal in found.keys() - plain or found for key in {k for one in found[literal] for k in _keys(one)}
    )
    inputs, constants, missing = {}, set(), []
    for node, role in roles.items():
        literal = typed[node]
        options = found[literal]
        if literal in plain:
            options = [
                one
                for one in options
                if (not one.distance or ("." in literal and one.fact.calculated))
                and _is_figure(literal, role, one, terms, votes, text)
            ]
        if options and role != "count":
            inputs[node] = max(options, key=lambda one: (-one.distance, one.sourced, *(votes[k] for k in _keys(one))))
        elif literal in plain or role == "count" or (role == "power" and float(literal) <= 100 and literal.isdigit()):
            constants |= {float(literal)} if role != "count" else set()
        else:
            missing.append(literal)
    if missing:
        raise ToolError(
            f"No source has {', '.join(dict.fromkeys(missing))}. Copy each number exactly from a source that you have "
            "opened, or from an earlier calculation. If it is derived, put its working in the expression."
        )
    if len({value for value in constants if value and math.log10(value) % 1}) > MAX_CONSTANTS:
        raise ToolError("The expression has too many numbers that are in no source. Use figures from sources.")
    return inputs


def _keys(origin: Origin) -> list[object]:
    fact = origin.fact
    table = fact.table or origin.stamp
    return [(origin.unit.scale, origin.unit.percent), table, fact.row or table, fact.column or table]


def _is_figure(literal: str, role: str, origin: Origin, terms: set[str], votes: Counter[object], text: str) -> bool:
    """Whether a small or round number that a source happens to have is meant as that figure."""
    fact, value = origin.fact, float(literal)
    if role == "power" or not value:
        return False
    beside = bool(fact.row and (votes[fact.row] or votes[fact.column]))
    if role == "term":
        return (
            value not in (1, 100)
            or "/" not in text
            or bool(fact.row and votes[fact.row] and not text.endswith(f"- {literal}"))
        )
    if literal in terms and value != 100:
        return True
    calendar = value in (4, 12, 52, 360, 365) and any(float(term) > value for term in terms)
    return role == "divisor" and beside and value not in (2, 100, 1000) and not calendar


def _rests_on_sources(text: str, result: Decimal, inputs: dict[ast.expr, Origin], question: Source) -> bool:
    """Nudges the sourced inputs to see whether the result follows, which `x * 0 + 5` and `x / x * 5` do not."""
    nudges: dict[float, int] = {}
    nudged = text
    for node, origin in reversed(inputs.items()):
        if origin.sourced:
            nudge = nudges.setdefault(origin.fact.number.value, len(nudges) + 1)
            factor = 1 + 0.4 / (1 + nudge * 0.618)
            value = Decimal(_typed(node, text)) * Decimal(f"{factor:.6f}")
            nudged = f"{nudged[: node.col_offset]}{value:f}{nudged[node.end_col_offset :]}"
    try:
        moved = abs(_calculate(nudged) - result) > abs(result) / 2000
    except ToolError:
        moved = True
    assumed = [float(_typed(node, text)) for node, origin in inputs.items() if not origin.sourced]
    if moved or (nudges and not result and not assumed):  # two reports may agree exactly
        return True
    asked = [*assumed, *(fact.number.value for fact in question.facts)]
    if assumed and not nudges and not any(_same_digits(float(result), value) for value in asked):
        return False
    raise ToolError(
        "The result does not depend on any figure from a source, so it cannot be cited. "
        "Find the figure in a source, or say that it was not found."
    )


def _same_digits(one: float, other: float) -> bool:
    if not one or not other or math.isinf(one):
        return one == other
    distance = math.log10(abs(one / other))
    return abs(distance - round(distance)) < 0.002


def _written(result: Decimal, unit: Measure) -> str:
    if unit.kind == "ratio":
        ratio = result.scaleb(unit.scale)
        if unit.scale in (-2, -4):
            return f": {_digits(result)}{'%' if unit.scale == -2 else ' basis points'}"
        return f" as a ratio: {_digits(ratio)} ({_digits(ratio * 100)}%)"
    scale = unit.scale - (unit.hundreds if unit.scale % 3 else 0)  # here 100 was a number, not a change of unit
    if scale == -2 and not unit.firm:  # cents or pence, which may be stated either way
        return f": {_digits(result)} {'pence' if unit.currency == 'GBP' else 'cents'}"
    if scale not in _WORDS:
        result, scale = result.scaleb(scale), 0
    amount = (
        "-" * (result < 0) + _SYMBOLS.get(unit.currency, unit.currency + " ") + _digits(abs(result)) + _WORDS[scale]
    )
    if not unit.stated and not scale:
        return f": {amount} (scale not stated)"
    return f": {amount}" + " (or in ones, if the table's scale is not meant for these rows)" * (
        not unit.firm and scale > 0
    )


def _digits(value: Decimal) -> str:
    places = max(6, 8 - value.adjusted())
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")
