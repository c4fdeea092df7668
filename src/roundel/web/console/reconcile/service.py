"""Keeping and changing months for the console."""

import contextlib
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator

from msgspec.structs import asdict
from starlette.responses import Response

from roundel import StoreError, UsageError
from roundel.reconcile import acts
from roundel.reconcile.lookup import look_into
from roundel.reconcile.month import Month
from roundel.reconcile.notices import notice_of
from roundel.reconcile.options import ReconcileOptions
from roundel.reconcile.outputs import OUTPUTS
from roundel.reconcile.reviewing import review
from roundel.reconcile.store import Months
from roundel.web.console.reconcile.schemas import Heading, NewAct, NewMonth, Options, Output, Table
from roundel.web.console.reconcile.sheet import heading_of, table_of
from roundel.web.console.reconcile.wording import for_console
from roundel.web.console.shared.files import download, save_upload
from roundel.web.http.errors import Refused
from roundel.web.http.routes import RequestContext

ENDINGS = {"workbook": ".xlsx", "page": ".html", "journals": "-journals.csv", "json": ".json"}
_ACTS_ON_ONE_LINE = {"accept": acts.accept, "reject": acts.reject, "unmatch": acts.unmatch}
_preparing = threading.Lock()  # a failure removes its files, which another request must not be reading


def months_of(context: RequestContext) -> Months:
    return Months(store=context.gateway.place)


def headings(months: Months) -> list[Heading]:
    """The months that are kept, the latest first."""
    found = []
    for name in reversed(months.names()):
        try:
            found.append(heading_of(months.load(name)))
        except (StoreError, UsageError) as error:  # one damaged month must not hide the others
            found.append(Heading(name, problem=str(error).replace(f"{months.folder}{os.sep}", "")))
    return found


def load(months: Months, name: str) -> Month:
    _require_exactly(months, name)
    return months.load(name)


def _require_exactly(months: Months, name: str) -> None:
    """By itself the store would also take the start of a name."""
    if name not in months.names():
        raise Refused(404, f"There is no reconciliation {name!r}.")


def prepare(months: Months, new: NewMonth, by: str) -> Heading:
    """Keep the files that were sent, and reconcile them. If that is refused, new files are removed again."""
    options = asdict(new.options or Options())
    if previous := options["previous"]:
        if not load(months, previous).signature:
            raise UsageError(f"{previous} is not signed. Sign it first.")
        options["previous"] = str(months.signed_file(previous))
    files = {
        "statement": new.statement,
        "cashbook": new.cashbook,
        "previous": new.previous,
        "opening_items": new.opening_items,
    }
    with _preparing, _in_console_wording(months), contextlib.ExitStack() as undo:
        for role, file in files.items():
            if file:
                # Kept, since signing checks that they have not changed, and an auditor may ask for them.
                folder = months.folder / "inputs" / hashlib.sha256(file.data).hexdigest()[:16]
                if not folder.exists():
                    undo.callback(shutil.rmtree, folder)
                options[role] = str(save_upload(folder, file.name, file.data))
        month = ReconcileOptions(**options, preparer=by).prepare(months)
        undo.pop_all()
    return heading_of(month)


def act(months: Months, name: str, new: NewAct, by: str) -> None:
    _require_exactly(months, name)
    with _in_console_wording(months), months.editing(name) as month:
        _require_unchanged(month, new)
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
                    _ACTS_ON_ONE_LINE[new.what](month, line, by=by, comment=new.comment)


def _require_unchanged(month: Month, new: NewAct) -> None:
    """A signature is for the month as it was seen, and new files may give a line's id to another line."""
    if new.seen is None:
        return
    changes = [each for each in month.acts[new.seen :] if new.what == "sign" or each.what == "prepare"]
    if changes:
        raise Refused(409, f"{changes[-1].by} has changed this month since you looked. Look at it again first.")


def similar_lines(months: Months, name: str, line: str) -> Table:
    return table_of(look_into(months, load(months, name), line))


def output(months: Months, name: str, kind: Output) -> Response:
    month = load(months, name)
    return download(name + ENDINGS[kind], OUTPUTS[ENDINGS[kind]](month, review(month)))


@contextlib.contextmanager
def _in_console_wording(months: Months) -> Iterator[None]:
    """A refusal names a file as its sender did, and a field of the form in place of an option."""
    try:
        yield
    except UsageError as error:
        folder = re.escape(str(months.folder))
        text = for_console(notice_of(error))
        raise UsageError(re.sub(rf"{folder}[/\\](inputs[/\\]\w+|signed)[/\\]", "", text)) from None
