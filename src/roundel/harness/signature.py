"""What a function says about itself: its parameters, their types and its docstring."""

import functools
import inspect
import re
import sys
import typing
from collections.abc import Callable
from typing import Any

from roundel.base.errors import UsageError
from roundel.harness.schema import NO_DEFAULT

# The part that lists the parameters, in Google's, NumPy's and Sphinx's style. The schema has it already.
PARAMETERS = re.compile(
    r"^(?:Args|Arguments|Parameters|Params):[ ]*(?:\n+[ ]+.*)*"
    r"|^Parameters[ ]*\n-+[ ]*(?:\n(?!.*\n-{3}).*)*"
    r"|^:(?:param|parameter|arg|argument|type) .*(?:\n[ ]+.*)*",
    re.MULTILINE,
)


def innermost(function: Any) -> Callable[..., Any]:
    """The function that holds the docstring, and the names among which its hints resolve."""
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    return function if inspect.isroutine(function) or inspect.isclass(function) else function.__call__


def name_of(function: Any) -> str:
    inner: Any = innermost(function)
    own = getattr(function, "__name__", inner.__name__)
    return type(inner.__self__).__name__ if own == "__call__" else str(own)


def hint_of(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    hint = Any if parameter.annotation is NO_DEFAULT else parameter.annotation
    if not isinstance(hint, type):
        inner = innermost(function)
        module = getattr(inner, "__globals__", None) or vars(sys.modules[inner.__module__])
        owner = type(inner.__self__) if inspect.ismethod(inner) else inner
        nearby = {**vars(owner), **{p.__name__: p for p in getattr(inner, "__type_params__", ())}}
        holder = type("Holder", (), {"__annotations__": {"hint": hint}})
        try:
            types = {name: value for name, value in nearby.items() if isinstance(value, type | typing.TypeVar)}
            hint = typing.get_type_hints(holder, module, types, include_extras=True)["hint"]
        except Exception as error:  # a hint that is text can hold anything
            cure = "Define or import that type at the top level of the tool's module."
            raise UsageError(
                f"The type of {parameter.name} in {name_of(function)} is unknown: {error}. {cure}"
            ) from None
    # `limit: int = None` is common, and its schema would show a default that it rejects.
    return hint | None if parameter.default is None and isinstance(hint, type) and hint is not Any else hint


def read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and what it says of each parameter."""
    inner = innermost(function)
    own = inspect.getdoc(inner)
    return _parse(inspect.getdoc(inner.__self__) if not own and inspect.ismethod(inner) else own)


@functools.lru_cache(maxsize=1024)
def _parse(text: str | None) -> tuple[str, dict[str, str]]:
    if not text or "\n" not in text:
        return text or "", {}
    import docstring_parser  # a one-line docstring needs no parser, and a start is quicker without

    # Trying every style costs milliseconds, so the others are tried only where a line begins with one of their marks.
    has_other_marks = any(line.lstrip().startswith((":", "@", "---", "..")) for line in text.splitlines())
    style = docstring_parser.DocstringStyle.AUTO if has_other_marks else docstring_parser.DocstringStyle.GOOGLE
    try:
        parameters = docstring_parser.parse("\n" + text, style).params
    except docstring_parser.ParseError:
        parameters = []
    notes = {
        name.strip(): " ".join((parameter.description or "").split())
        for parameter in parameters
        for name in parameter.arg_name.split(",")
    }
    return re.sub(r"\n{3,}", "\n\n", PARAMETERS.sub("", text) if notes else text).strip(), notes
