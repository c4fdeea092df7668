"""The calculator, for figures: it takes only numbers that have a source, and says where each came from."""

import ast
import math
import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

from roundel import ToolError, calculator
from roundel.grounded.figures.citations import split
from roundel.grounded.figures.derived import CALCULATION, Derived
from roundel.grounded.figures.dimensions import Measure, arguments, measure
from roundel.grounded.figures.findings import Sources
from roundel.grounded.figures.inputs import QUESTION, Origin, is_constant, origins, read_all
from roundel.grounded.figures.sources import Source
from roundel.grounded.figures.text.cells import Cell

MAX_STEPS = 6  # that are shown
_STAMPED = re.compile(r"([\d.]*\d)\)? ?\[ ?(S\d+[^\[\]]*)\]")
MAX_CONSTANTS = 3  # different ones, besides 0, 1 and powers of ten; enough of them can make any number
_SIGNS = str.maketrans({"\u00d7": "*", "\u00f7": "/", "\u2212": "-", "^": "**"})
_SYMBOLS = {"GBP": "£", "EUR": "€", "$": "$", "¥": "¥", "": ""}
_WORDS = {0: "", 3: " thousand", 6: " million", 9: " billion"}


def work_out(expression: str, sources: Sources, given: str = "") -> str:
    """Calculate, and return text to stamp as a source. `given` is the user's own question.

    A number may be followed by its stamp, and a cell or a row: `4832[S1] - 4547[S2:B8]`.
    """
    pointers = {literal: split(inside)[0] for literal, inside in _STAMPED.findall(expression)}
    expression = _STAMPED.sub(lambda match: match[0].partition("[")[0], expression)
    result = _calculate(expression)
    text = " ".join(expression.translate(_SIGNS).split()).removesuffix("=").strip()
    tree = ast.parse(text, mode="eval").body
    read = read_all(sources, given)
    inputs = _trace(tree, text, read, pointers)
    try:
        unit = measure(tree, inputs)
    except RecursionError:
        raise ToolError("The expression is nested too deeply. Work it out in parts.") from None
    heading = "Result" if _rests_on_sources(text, result, inputs, read[QUESTION]) else "Result from the question alone"
    parts = [node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and node is not tree][:MAX_STEPS]
    values = [_calculate(_typed(node, text)) for node in reversed(parts)]
    steps = "; ".join(_digits(value) for value in values if not _same_digits(float(value), float(result)))
    lines = [CALCULATION + text, heading + _written(result, unit), steps and f"Steps: {steps}", "Inputs:"]
    lines += dict.fromkeys(f"- {_typed(node, text)} is {origin.describe()}" for node, origin in inputs.items())
    return "\n".join(filter(None, lines))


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
        if isinstance(node, ast.Constant):
            roles[node] = role
        parts = reversed(_parts(node, role))
        stack += [(part, "power" if role == "power" and its != "count" else its) for part, its in parts]
    return roles


def _parts(node: ast.expr, role: str) -> list[tuple[ast.expr, str]]:
    match node:
        case ast.UnaryOp():
            return [(node.operand, role)]
        case ast.BinOp(left=ast.Constant(int(last)), op=ast.Sub(), right=ast.Constant(int(first))) if (
            1990 <= first < last <= min(first + 30, 2060) and role in ("divisor", "power", "span")
        ):
            return [(node.left, "count"), (node.right, "count")]  # a number of years
        case ast.BinOp(op=ast.Add()) if role == "divisor":
            return [(node.left, "span" if isinstance(node.left, ast.BinOp) else "term"), (node.right, "term")]
        case ast.BinOp(op=ast.Pow()):
            return [(node.left, "term"), (node.right, "power")]
        case ast.BinOp(op=ast.Mult()):
            return [(node.left, "factor"), (node.right, "factor")]
        case ast.BinOp(op=ast.Div() | ast.FloorDiv()):
            averaged = isinstance(node.right, ast.Constant) and node.right.value == _terms(node.left) > 1
            return [(node.left, "term"), (node.right, "count" if averaged else "divisor")]
        case ast.BinOp():
            return [(node.left, "term"), (node.right, "term")]
        case ast.Call(func=ast.Name(id=name)):
            return [
                (one, "power" if at and name.lower() == "round" else "term") for at, one in enumerate(arguments(node))
            ]
    return []


def _terms(node: ast.expr) -> int:
    count = 1
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        node = node.left
        count += 1
    return len(arguments(node)) if isinstance(node, ast.Call) and count == 1 else count


def _origins(literal: str, sources: Mapping[str, Source], stamp: str = "", pointer: str = "") -> list[Origin]:
    if not stamp:
        return origins(literal, list(sources.values()))
    source = sources.get(stamp, Source([]))
    found = origins(literal, [Source(source.pointed_at(pointer) or source.facts)])
    if not found:
        raise ToolError(f"{literal} is not in {f'{stamp} {pointer}'.strip()}. Copy it exactly, with its own stamp.")
    return found


def _trace(
    tree: ast.expr, text: str, sources: Mapping[str, Source], pointers: Mapping[str, tuple[str, str]]
) -> dict[ast.expr, Origin]:
    """The origin of each number that is not a constant."""
    roles = _roles(tree)
    typed = {node: _typed(node, text) for node in roles}
    found = {literal: _origins(literal, sources, *pointers.get(literal, ())) for literal in set(typed.values())}
    terms = {typed[node] for node, role in roles.items() if role == "term"}
    plain = {literal for literal in found if is_constant(float(literal)) and literal not in pointers}
    # Of several places with the same number, the one meant is likely to be beside the other inputs.
    votes = _votes([found[literal] for literal in found.keys() - plain or found])
    inputs = {}
    for node, role in roles.items():
        options = found[typed[node]] if role != "count" else []
        if typed[node] in plain:
            options = [one for one in options if _is_figure(typed[node], role, one, terms, votes, text)]
        if options:
            inputs[node] = max(options, key=lambda one: (-one.distance, one.sourced, *(votes[k] for k in _keys(one))))
    _allow_constants([(typed[node], role) for node, role in roles.items() if node not in inputs and role != "count"])
    return inputs


def _allow_constants(unsourced: list[tuple[str, str]]) -> None:
    """Each is a literal with its role."""
    exponents = {literal for literal, role in unsourced if role == "power" and literal.isdigit() and len(literal) < 3}
    values = {literal: float(literal) for literal, role in unsourced if role != "power" or literal not in exponents}
    if missing := [literal for literal, value in values.items() if not is_constant(value)]:
        raise ToolError(
            f"No source has {', '.join(missing)}. Copy each number exactly from a source that you have "
            "opened, or from an earlier calculation. If it is derived, put its working in the expression."
        )
    if len({value for value in values.values() if value and math.log10(value) % 1}) > MAX_CONSTANTS:
        raise ToolError("The expression has too many numbers that are in no source. Use figures from sources.")


def _votes(options: list[list[Origin]]) -> Counter[object]:
    return Counter(key for origins in options for key in set().union(*map(_keys, origins)))


def _keys(origin: Origin) -> list[object]:
    """What inputs may have in common: a unit, a table, a row and a column."""
    fact = origin.fact
    unit = (origin.unit.scale, origin.unit.percent)
    if isinstance(fact, Cell):
        return [unit, fact.setting.stamp, fact.row, id(fact.above)]
    return [unit, fact.setting.stamp, (fact.setting.stamp, fact.offset), None]


def _is_figure(literal: str, role: str, origin: Origin, terms: set[str], votes: Counter[object], text: str) -> bool:
    """Whether a small or round number that a source happens to have is meant as that figure."""
    value = float(literal)
    if role == "power" or not value or (origin.distance and not ("." in literal and isinstance(origin.fact, Derived))):
        return False
    in_row, in_column = (isinstance(origin.fact, Cell) and votes[key] for key in _keys(origin)[2:])
    if role == "term":
        return value not in (1, 100) or "/" not in text or bool(in_row and not text.endswith(f"- {literal}"))
    if literal in terms and value != 100:
        return True
    calendar = value in (4, 12, 52, 360, 365) and any(float(term) > value for term in terms)
    return role == "divisor" and bool(in_row or in_column) and value not in (2, 100, 1000) and not calendar


def _rests_on_sources(text: str, result: Decimal, inputs: dict[ast.expr, Origin], question: Source) -> bool:
    """Nudges the sourced inputs to see whether the result follows, which `x * 0 + 5` and `x / x * 5` do not."""
    sourced = {node: origin.fact.number.value for node, origin in inputs.items() if origin.sourced}
    assumed = [float(_typed(node, text)) for node in inputs if node not in sourced]
    # Two nudges, since one may cancel out by chance. And two reports may agree exactly.
    if any(_moves(text, result, sourced, step) for step in (0.618, 1.7)) or (sourced and not result and not assumed):
        return True
    asked = [*assumed, *(fact.number.value for fact in question.facts)]
    if assumed and not sourced and not any(_same_digits(float(result), value) for value in asked):
        return False
    raise ToolError(
        "The result does not depend on any figure from a source, so it cannot be cited. "
        "Find the figure in a source, or say that it was not found."
    )


def _moves(text: str, result: Decimal, sourced: dict[ast.expr, float], step: float) -> bool:
    nudged = text
    values = list(sourced.values())
    for node, value in reversed(sourced.items()):
        factor = Decimal(f"{1 + 0.4 / (1 + (1 + values.index(value)) * step):.6f}")
        nudged = f"{nudged[: node.col_offset]}{Decimal(_typed(node, text)) * factor:f}{nudged[node.end_col_offset :]}"
    try:
        return abs(_calculate(nudged) - result) > abs(result) / 2000
    except ToolError:
        return True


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
        return f" as a ratio: {_digits(ratio)}" + (f" ({_digits(ratio * 100)}%)" if abs(ratio) < 5 else "")
    scale = unit.scale - (unit.hundreds if unit.scale % 3 else 0)  # here 100 was a number, not a change of unit
    if scale == -2 and not unit.firm:  # cents or pence, which may be stated either way
        return f": {_digits(result)} {'pence' if unit.currency == 'GBP' else 'cents'}"
    if scale not in _WORDS:
        result = result.scaleb(scale)
        scale = 0
    sign = "-" if result < 0 else ""
    amount = sign + _SYMBOLS.get(unit.currency, unit.currency + " ") + _digits(abs(result)) + _WORDS[scale]
    if not unit.stated and not scale:
        return f": {amount} (scale not stated)"
    if not unit.firm and scale > 0:
        return f": {amount} (or in ones, if the table's scale is not meant for these rows)"
    return f": {amount}"


def _digits(value: Decimal) -> str:
    places = max(6, 8 - value.adjusted())
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")
