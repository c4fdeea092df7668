"""Arithmetic in exact fractions. The expression is parsed and walked, never evaluated."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from roundel.base.errors import ToolError
from roundel.harness.tool import tool

MAX_LENGTH = 10_000
MAX_EXPONENT = 500  # sizes from 1e-500 to 1e500
EXACT_BITS = 8000  # a fraction that outgrows this is rounded
SHOWN = 30  # digits of a result that has no short decimal form
_ALLOWED = "Use numbers, + - * / // % ** ( ), and sqrt, abs, round, min, max, sum, floor, ceil, ln, log10, exp."
_SIGNS = str.maketrans({"\u00d7": "*", "\u00f7": "/", "\u2212": "-", "^": "**"})
_LARGEST = 10**MAX_EXPONENT
_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as in accounts."""
    if places.denominator != 1 or abs(places) > MAX_EXPONENT:
        raise TypeError
    unit = Fraction(10) ** -places.numerator
    return math.floor(abs(value) / unit + Fraction(1, 2)) * unit * (-1 if value < 0 else 1)


_EXACT: dict[str, Callable[..., Fraction | int]] = {
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda first, *rest: sum(rest, first),
}
_APPROXIMATE = {"sqrt": Decimal.sqrt, "ln": Decimal.ln, "log10": Decimal.log10, "exp": Decimal.exp}


def _context(digits: int) -> decimal.Context:
    traps = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, decimal.Underflow]
    return decimal.Context(digits, decimal.ROUND_HALF_UP, -MAX_EXPONENT * 2, MAX_EXPONENT * 2, traps=traps)


class Working:
    """One expression's value, and whether anything on the way to it was approximate."""

    def __init__(self, source: str) -> None:
        self._source = source
        self.rounded = False

    def value(self, node: ast.expr) -> Fraction:
        match node:
            case ast.Constant(value=int() | float()):
                # Read from the text, because the parser has already made a float of it.
                literal = self._source[node.col_offset : node.end_col_offset]
                return self._bounded(Fraction(_context(MAX_LENGTH).create_decimal(literal.replace("_", ""))))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self.value(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp():
                # A long sum leans left, so that side is walked without recursion.
                chain = []
                while isinstance(node, ast.BinOp):
                    chain.append(node)
                    node = node.left
                value = self.value(node)
                for link in reversed(chain):
                    operate = self._power if isinstance(link.op, ast.Pow) else _OPERATORS[type(link.op)]
                    value = self._bounded(operate(value, self.value(link.right)))
                return value
            case (
                ast.Call(func=ast.Name(id=name), args=[ast.List(elts=given)], keywords=[])
                | ast.Call(func=ast.Name(id=name), args=given, keywords=[])
            ):
                values = list(map(self.value, given))
                name = name.lower()
                return self._bounded(
                    _EXACT[name](*values) if name in _EXACT else self._approximate(_APPROXIMATE[name], *values)
                )
        raise SyntaxError

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if exponent.denominator == 1 and _bits(base) * abs(exponent) <= EXACT_BITS:
            return base**exponent.numerator
        return self._approximate(operator.pow, base, exponent)

    def _approximate(self, function: Callable[..., Decimal], *values: Fraction) -> Fraction:
        """The last digits are dropped, so that the cube root of 1000 is 10 and not just under it."""
        with decimal.localcontext(_context(80)) as context:
            result = function(*(Decimal(value.numerator) / value.denominator for value in values))
            context.prec = 60
            if not result.is_finite():
                raise decimal.InvalidOperation
            result = +result
            self.rounded |= bool(context.flags[decimal.Inexact])
        return Fraction(result)

    def _bounded(self, value: Fraction | int) -> Fraction:
        value = Fraction(value)
        if abs(value) > _LARGEST or 0 < abs(value) * _LARGEST < 1:
            raise decimal.Overflow
        return self._approximate(operator.pos, value) if _bits(value) > EXACT_BITS else value


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


@tool(idempotent=True, timeout=10)
def calculator(expression: str) -> str:
    """Do exact arithmetic.

    Args:
        expression: For example (1250.50 - 980) * 1.2
    """
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH:,} characters. Work it out in parts.")
    source = " ".join(expression.translate(_SIGNS).split()).removesuffix("=")
    if re.search(r"\d,\d{3}(?!\d)", source):  # max(1,250) could mean one number or two
        raise ToolError("Write numbers without thousands separators (1250.50), and put a space after other commas.")
    if re.search(r"%[-+]|[^ ]% [-+]|% ?([*/),]|[-+] |$)", source):
        raise ToolError("% is the remainder here. Write a percentage as a fraction: 15% is 0.15.")
    if not source.isascii() or "#" in source:
        raise ToolError(f"Leave out currency signs, units and comments. {_ALLOWED}")
    try:
        working = Working(source)
        return _written(working.value(ast.parse(source, mode="eval").body), working.rounded)
    except (SyntaxError, TypeError, ValueError, KeyError):
        raise ToolError(f"That is not an arithmetic expression. {_ALLOWED}") from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply. Work it out in parts, or use sum(a, b, ...).") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except (decimal.Overflow, decimal.Underflow):
        raise ToolError(f"A number is too large or too small: 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT} work.") from None
    except decimal.DecimalException:
        raise ToolError("That has no value as a real number.") from None


def _written(value: Fraction, rounded: bool) -> str:
    whole_digits = len(str(abs(math.trunc(value))))
    context = _context(SHOWN if rounded else whole_digits + 2 * SHOWN)
    shown = context.divide(value.numerator, value.denominator)
    if context.flags[decimal.Inexact] and not rounded:
        shown = _context(max(SHOWN, whole_digits + 4)).divide(value.numerator, value.denominator)
        rounded = True
    text = f"{shown.normalize(context):f}"
    return f"{text} (rounded)" if rounded else text
