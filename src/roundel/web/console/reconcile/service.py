"""Keeping and changing months for the console."""

import contextlib
import hashlib
import logging
import re
import shutil
import threading
from collections.abc import Iterator

from msgspec.structs import asdict
from starlette.responses import Response

from roundel.base.errors import StoreError, UsageError
from roundel.reconcile import acts
from roundel.reconcile.lookup import look_into
from roundel.reconcile.month import Month
from roundel.reconcile.options import ReconcileOptions
from roundel.reconcile.outputs import OUTPUTS
from roundel.reconcile.reviewing import review
from roundel.reconcile.store import Months
from roundel.web.console.files import download, store
from roundel.web.console.reconcile.routes import Heading, NewAct, NewMonth, Options, Output, Table
from roundel.web.console.reconcile.sheet import heading_of, table_of
from roundel.web.console.reconcile.wording import for_console
from roundel.web.http.access import Refused

ENDINGS = {"workbook": ".xlsx", "page": ".html", "journals": "-journals.csv", "json": ".json"}
_preparing = threading.Lock()  # a failure removes its files, which another request must not be reading


def headings() -> list[Heading]:
    months, found = Months(), []
    for name in reversed(months.names()):
        try:
            found.append(heading_of(months.load(name)))
        except (StoreError, UsageError) as error:  # one damaged month must not hide the others
            logging.getLogger("roundel").warning("Left out: %s", error)
    return found


def load(name: str) -> Month:
    return _holding(name).load(name)


def _holding(name: str) -> Months:
    """`Months` would also take the start of a name, or a path."""
    if name not in (months := Months()).names():
        raise Refused(404, f"There is no reconciliation {name!r}.")
    return months


def prepare(new: NewMonth, by: str) -> Heading:
    months, options = Months(), asdict(new.options or Options())
    if previous := options["previous"]:
        if not load(previous).signature:
            raise UsageError(f"{previous} is not signed. Sign it first.")
        options["previous"] = str(months.signed_file(previous))
    with _preparing, _explained(), contextlib.ExitStack() as undo:
        for role in ("statement", "cashbook", "previous", "opening_items"):
            if file := getattr(new, role):
                # Kept, since signing checks that they have not changed, and an auditor may ask for them.
                folder = months.folder / "inputs" / hashlib.sha256(file.data).hexdigest()[:16]
                if not folder.exists():
                    undo.callback(shutil.rmtree, folder)
                options[role] = str(store(folder, file.name, file.data))
        month = ReconcileOptions(**options, preparer=by).prepare(months)
        undo.pop_all()
    return heading_of(month)


def act(name: str, new: NewAct, by: str) -> None:
    with _explained(), _holding(name).editing(name) as month:
        # A signature is for the month as it was seen, and new files may give a line's id to another line.
        since = [] if new.seen is None else month.acts[new.seen :]
        if changes := [each for each in since if new.what == "sign" or each.what == "prepare"]:
            raise Refused(409, f"{changes[-1].by} has changed this month since you looked. Look at it again first.")
        match new.what:
            case "sign":
                acts.sign(month, by=by, comment=new.comment)
            case "reopen":
                acts.reopen(month, by=by, reason=new.comment)
            case _ if not new.lines:
                raise UsageError("Name a line, such as B12.")
            case "match":
                acts.match(month, new.lines, by=by, comment=new.comment)
            case "decide":
                acts.decide(month, new.lines, new.choice, by=by, comment=new.comment)
            case _:
                for line in new.lines:
                    getattr(acts, new.what)(month, line, by=by, comment=new.comment)


def look(name: str, line: str) -> Table:
    return table_of(look_into(Months(), load(name), line))


def output(name: str, kind: Output) -> Response:
    month = load(name)
    return download(name + ENDINGS[kind], OUTPUTS[ENDINGS[kind]](month, review(month)))


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """A refusal names a file as its sender did, and a field of the form in place of an option."""
    try:
        yield
    except UsageError as error:
        folder = re.escape(str(Months().folder))
        text = re.sub(rf"{folder}[/\\](inputs[/\\]\w+|signed)[/\\]", "", str(error))
        raise UsageError(for_console(text)) from None
