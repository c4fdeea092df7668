"""Carries scale and currency through an expression, so that a difference of thousands is in thousands."""

import ast
from collections.abc import Mapping

from msgspec import Struct, structs

from roundel import ToolError
from roundel.grammar.currencies import same_currency
from roundel.grammar.scales import scale_name
from roundel.grounded.figures.inputs import Origin

_CONVERSIONS = {100: 2, 1000: 3, 10_000: 4, 10**6: 6, 10**9: 9}


class Measure(Struct, frozen=True):
    kind: str  # constant, ratio or amount
    scale: int = 0  # the power of ten that the digits are to be multiplied by
    currency: str = ""
    stated: bool = True  # False if the sources give no scale
    firm: bool = True
    hundreds: int = 0  # how much of the scale comes from taking 100 as a change of unit
    value: float | None = None  # of a constant that is a plain number


def measure(node: ast.expr, inputs: Mapping[ast.expr, Origin]) -> Measure:
    match node:
        case ast.Constant(value=int() | float() as value):
            if not (origin := inputs.get(node)):
                return Measure("constant", value=value)
            unit = origin.unit
            kind = "ratio" if unit.percent else "amount"
            return Measure(kind, unit.scale or 0, unit.currency, unit.scale is not None, origin.fact.scaling[1])
        case ast.UnaryOp():
            return measure(node.operand, inputs)
        case ast.BinOp():
            chain = []  # a long sum leans left, so that side is walked without recursion
            while isinstance(node, ast.BinOp):
                chain.append(node)
                node = node.left
            result = measure(node, inputs)
            for link in reversed(chain):
                result = _combine(link.op, result, measure(link.right, inputs))
            return result
        case ast.Call(func=ast.Name(id=name)):
            first, *rest = (measure(argument, inputs) for argument in arguments(node))
            if name.lower() in ("sum", "min", "max"):
                for other in rest:
                    first = _add(first, other)
            return Measure("ratio") if name.lower() in ("sqrt", "ln", "log10", "exp") else first
    return Measure("constant")


def arguments(call: ast.Call) -> list[ast.expr]:
    return call.args[0].elts if call.args and isinstance(call.args[0], ast.List) else call.args


def _combine(operator: ast.operator, left: Measure, right: Measure) -> Measure:
    if isinstance(operator, ast.Add | ast.Sub | ast.Mod):
        return _add(left, right)
    if left.kind == right.kind == "constant":
        return Measure("constant")
    if isinstance(operator, ast.Pow):
        return Measure("ratio")
    way = 1 if isinstance(operator, ast.Mult) else -1
    if left.kind == "constant" and way == 1:
        left, right = right, left
    if right.kind == "constant":
        power = next((power for value, power in _CONVERSIONS.items() if value == right.value), 0) * way
        hundreds = left.hundreds - (power if power % 3 else 0)
        return structs.replace(left, scale=left.scale - power, hundreds=hundreds)
    return _multiply(left, right, way)


def _multiply(left: Measure, right: Measure, way: int) -> Measure:
    """`way` is 1 to multiply, and -1 to divide."""
    scale = left.scale + way * right.scale
    hundreds = left.hundreds + way * right.hundreds
    stated = left.stated and right.stated
    firm = left.firm and right.firm
    if way == -1 and left.kind == right.kind == "amount":
        if not stated or (not firm and left.scale - left.hundreds == right.scale):
            return Measure("ratio", hundreds, hundreds=hundreds)
        if not (left.currency and not right.currency and right.scale != left.scale - left.hundreds):
            return Measure("ratio", scale, hundreds=hundreds)
    kind = "amount" if "amount" in (left.kind, right.kind) and left.kind != "constant" else "ratio"

    currency = left.currency or (right.currency if way == 1 else "")
    return Measure(kind, scale, currency, stated or bool(scale - hundreds), firm, hundreds)


def _add_constant(constant: Measure, other: Measure) -> Measure:
    if other.kind == "constant":
        return Measure("constant")
    if constant.value == 0 or (other.kind == "ratio" and constant.value in (1, 100)):
        return other
    if constant.value == 1 and (other.hundreds or not (other.currency or other.scale)):
        return other
    number = "a number" if constant.value is None else f"{constant.value:g}"
    raise ToolError(f"The expression adds or subtracts {number}, which is in no source. Use figures from sources.")


def _add(left: Measure, right: Measure) -> Measure:
    if "constant" in (left.kind, right.kind):
        return _add_constant(left, right) if left.kind == "constant" else _add_constant(right, left)
    if left.currency and right.currency and not same_currency(left.currency, right.currency):
        raise ToolError(
            f"The expression adds {left.currency} to {right.currency}. Convert one at a rate from a source."
        )
    sure = all(one.stated and one.firm for one in (left, right))
    if sure and left.scale != right.scale and left.kind == right.kind:
        raise ToolError(
            f"The expression adds a figure {scale_name(left.scale)} to one {scale_name(right.scale)}. "
            f"Multiply or divide one of them by {10 ** abs(left.scale - right.scale)} first."
        )
    best = max(left, right, key=lambda one: (one.stated, one.firm))
    return structs.replace(best, currency=left.currency or right.currency)
