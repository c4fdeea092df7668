"""Writing to the terminal. Text from models and tools stays text: it cannot move the cursor or set a title."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO, TypeVar

import click

EXIT_ERROR = 1
EXIT_USAGE = 2
EXIT_STOPPED = 3
EXIT_WAITING = 4
EXIT_CANCELLED = 130
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

F = TypeVar("F", bound=Callable[..., Any])
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several of click's decorators as one, in the order that the help shows them."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def inert(text: str) -> str:
    """The text with control characters spelt out as escapes, and without carriage returns."""
    return _CONTROL.sub(lambda match: "" if match[0] == "\r" else ascii(match[0])[1:-1], text)


def one_line(text: str, width: int = 160) -> str:
    """The text's start on one line of at most `width` characters, which ends in an ellipsis if there was more."""
    start = text[: width * 8]  # enough to fill the line, without going through a huge text
    line = " ".join(start.split())
    return line if len(line) <= width and len(start) == len(text) else line[: width - 1] + "…"


def say(text: str = "", **style: Any) -> None:
    """Write a line to standard output. `style` is as for `click.secho`."""
    click.secho(inert(text), **style)


def warn(text: str, **style: Any) -> None:
    """Write a line to standard error. `style` is as for `click.secho`."""
    click.secho(inert(text), err=True, **style)


def print_json(value: object) -> None:
    from roundel.base.text import to_json

    sys.stdout.buffer.write(to_json(value).encode() + b"\n")  # always in UTF-8
    sys.stdout.flush()


def print_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [list(head), *([inert(str(cell)) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(head))]
    for number, row in enumerate(cells):
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(), bold=number == 0)


@contextlib.contextmanager
def diverted() -> Iterator[TextIO]:
    """Gives the real standard output. Meanwhile, what a user's code or its children print goes to standard error."""
    if sys.stdout.isatty():  # it is all one screen, and line editing needs the real thing
        yield sys.stdout
        return
    sys.stdout.flush()
    with open(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace") as out:
        os.dup2(2, 1)
        try:
            with contextlib.redirect_stdout(sys.stderr):
                yield out
        finally:
            sys.stdout.flush()
            os.dup2(out.fileno(), 1)
