"""`statement`, `reconcile` and `close`."""

import getpass
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from roundel.base.errors import UsageError
from roundel.base.extras import needs_extra
from roundel.cli.agents import options, run_options, session_options
from roundel.cli.output import EXIT_STOPPED, json_option, print_json, print_table, say, warn

if TYPE_CHECKING:
    from roundel.reconcile.month import Month
    from roundel.reconcile.options import ReconcileOptions
    from roundel.reconcile.statements import Layout
    from roundel.reconcile.store import Months

AMOUNT = "AMOUNT"


def layout_options(side: str = "") -> Callable[[Any], Any]:
    """The cashbook has the same options as the statement, under names of its own."""
    flag, hidden = f"--{side}-" if side else "--", bool(side)
    signs = click.Choice(["credit", "debit", "positive", "negative"])
    return options(
        click.option(f"{flag}dates", type=click.Choice(["dmy", "mdy", "ymd"]), hidden=hidden, help="The date order."),
        click.option(f"{flag}decimal", type=click.Choice([".", ","]), hidden=hidden, help="The decimal mark."),
        click.option(f"{flag}money-in", type=signs, hidden=hidden, help="Which way is money in."),
        click.option(f"{flag}column", metavar="ROLE=COLUMN", multiple=True, hidden=hidden, help="As in amount=Betrag."),
        click.option(f"{flag}sheet", default="", metavar="NAME", hidden=hidden, help="The sheet of a workbook."),
    )


job_options = options(
    click.option("--statement", metavar="FILE", help="The bank's statement."),
    click.option("--cashbook", metavar="FILE", help="The ledger's lines for that account."),
    click.option("--previous", metavar="FILE", help="Last month's signed file, or its name."),
    click.option("--opening-items", metavar="FILE", help="In a first month: entries that had not reached the bank."),
    click.option("--account", "accounts", metavar="ID", multiple=True, help="Which account, if a file has several."),
    click.option("--ledger-balance", metavar=AMOUNT, help="The account's closing balance in the general ledger."),
    click.option("--statement-opening", metavar=AMOUNT, help="For a file that does not state it."),
    click.option("--statement-closing", metavar=AMOUNT, help="Likewise."),
    click.option("--cashbook-opening", metavar=AMOUNT, help="Likewise."),
    click.option("--as-of", metavar="YYYY-MM-DD", help="The last day. [default: the statement's]"),
    click.option("--preparer", metavar="NAME", help="Who prepares it. [default: your login name]"),
    click.option("--reviewer", metavar="NAME", help="The only person who may decide on flags and sign."),
    click.option("--flag-days", type=click.IntRange(0), help="Flag an item outstanding for longer. [default: 30]"),
    click.option("--stale-months", type=click.IntRange(1), help="Call an item this old stale. [default: 6]"),
    click.option("--journal-account", metavar="ROLE=CODE", multiple=True, help="As in bank=1200 or charges=7901."),
    layout_options(),
    layout_options("cashbook"),
)
month_argument = click.argument("name", metavar="MONTH")
out_option = click.option("--out", metavar="DIR", help="Write the workbook, the page, the JSON and the journals here.")
act_options = options(
    click.option("--by", metavar="NAME", default=getpass.getuser, help="Who does it. [default: your login name]"),
    click.option("--comment", default="", help="Why."),
    json_option,
)


def _pairs(given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in given if not all(pair.partition("="))]:
        raise UsageError(f"Write {wrong[0]!r} as ROLE=VALUE.")
    return {role.strip().lower(): value.strip() for role, _, value in (pair.partition("=") for pair in given)}


def _layout(given: dict[str, Any], side: str = "") -> "Layout":
    from roundel.reconcile.statements import Layout

    dates, decimal, money_in, columns, sheet = (
        given.pop(side + key) for key in ("dates", "decimal", "money_in", "column", "sheet")
    )
    return Layout(dates, decimal, money_in, _pairs(columns), sheet)


def _job(given: dict[str, Any]) -> "ReconcileOptions":
    """Takes its options out of `given`."""
    import msgspec

    with needs_extra("reconcile"):
        from roundel.reconcile.options import ReconcileOptions

    if not (given["statement"] and given["cashbook"]):
        raise UsageError("Give the two files: --statement FILE --cashbook FILE")
    fields = {
        "statement_layout": _layout(given),
        "cashbook_layout": _layout(given, "cashbook_"),
        "journal_accounts": _pairs(given.pop("journal_account")),
    } | {key: given.pop(key) for key in ReconcileOptions.__struct_fields__ if key in given}
    try:
        return msgspec.convert(
            {key: value for key, value in fields.items() if value is not None}, ReconcileOptions
        ).with_absolute_paths()
    except msgspec.ValidationError:
        raise UsageError(f"Write --as-of as YYYY-MM-DD, not {fields['as_of']!r}.") from None


def _months() -> "Months":
    with needs_extra("reconcile"):
        from roundel.reconcile.store import Months

    return Months()


@click.command()
@click.argument("file")
@click.option("--cashbook", is_flag=True, help="It is a ledger's file, in which a debit is money in.")
@layout_options()
@json_option
def statement(file: str, cashbook: bool, as_json: bool, **given: Any) -> None:
    """Read a bank statement, and say whether it adds up."""
    with needs_extra("reconcile"):
        from roundel.cli.months import show_statement, statement_json
        from roundel.reconcile.readers import read_statement

    read = read_statement(file, _layout(given), cashbook=cashbook)
    print_json(statement_json(read)) if as_json else show_statement(read)


@click.group(invoke_without_command=True, no_args_is_help=True)
@job_options
@out_option
@json_option
@click.pass_context
def reconcile(context: click.Context, /, out: str | None, as_json: bool, **given: Any) -> int | None:
    """Match a statement to a cashbook, and make the five checks. It exits with 3 if one fails.

    --dates, --decimal, --money-in, --column and --sheet are for the statement. For the cashbook, write
    --cashbook-dates and so on.
    """
    if context.invoked_subcommand:
        return None
    job = _job(given)
    from roundel.reconcile.matching import no_garbage_collection

    with no_garbage_collection():
        return _show(job.prepare(_months()), out, as_json)


def _show(month: "Month", out: str | None, as_json: bool, whole: bool = False) -> int:
    from roundel.cli.months import show_month
    from roundel.reconcile import report, review, write_outputs
    from roundel.reconcile.checks import Outcome

    found, paths = review(month), write_outputs(month, out) if out else []
    print_json(report(month, found)) if as_json else show_month(month, found, _months(), paths, whole)
    _warn(_months().warnings(month))
    return EXIT_STOPPED if any(check.outcome is Outcome.failed for check in found.checks) else 0


def _warn(warnings: Iterable[str]) -> None:
    for text in warnings:
        warn(f"Warning: {text}", fg="yellow")


@reconcile.command("list")
@json_option
def list_(as_json: bool) -> None:
    """The months that are kept."""
    months = _months()
    from roundel.reconcile.sections import status

    rows, warnings = [], dict[str, None]()
    for month in map(months.load, months.names()):
        rows.append((month.name, month.account, month.as_of, status(month)))
        warnings |= dict.fromkeys(months.warnings(month))
    head = ["name", "account", "as_of", "status"]
    print_json([dict(zip(head, row, strict=True)) for row in rows]) if as_json else print_table(head, rows)
    _warn(warnings)


@reconcile.command()
@month_argument
@click.option("--all", "whole", is_flag=True, help="Show every row, and the matches and the history too.")
@out_option
@json_option
def show(name: str, whole: bool, out: str | None, as_json: bool) -> int:
    """A month as it stands."""
    return _show(_months().load(name), out, as_json, whole)


@reconcile.command()
@month_argument
@click.argument("line")
@json_option
def look(name: str, line: str, as_json: bool) -> None:
    """Lines with the same amount, number or payee, in this month and earlier ones."""
    months = _months()
    from roundel.cli.months import show_section
    from roundel.reconcile.lookup import look_into

    found = look_into(months, months.load(name), line)
    print_json([dict(zip(found.head, row, strict=True)) for row in found.rows]) if as_json else show_section(found)


def _act(name: str, what: str, calls: list[tuple[Any, ...]], as_json: bool, **keywords: str) -> "Month":
    months = _months()
    from roundel.cli.months import show_next
    from roundel.reconcile import acts, report

    with months.editing(name) as month:
        before = len(month.acts)
        for arguments in calls:
            getattr(acts, what)(month, *arguments, **keywords)
    _warn(months.warnings(month))
    if as_json:
        print_json(report(month))
        return month
    for done in month.acts[before:]:
        say(" ".join(filter(None, ["Recorded:", done.what, *done.lines[:20], done.choice, f"by {done.by}."])))
    show_next(month, months)
    return month


def _line_command(what: str, summary: str) -> None:
    @reconcile.command(what, help=summary)
    @month_argument
    @click.argument("lines", metavar="LINE...", nargs=-1, required=True)
    @act_options
    def command(name: str, lines: tuple[str, ...], **given: Any) -> None:
        _act(name, what, [(lines,)] if what == "match" else [(line,) for line in lines], **given)


_line_command("accept", "Accept suggestions. Name one line of each.")
_line_command("reject", "Reject suggestions. Name one line of each.")
_line_command("match", "Match these lines with each other.")
_line_command("unmatch", "Undo matches. Name one line of each.")


@reconcile.command()
@month_argument
@click.argument("lines", metavar="LINE...", nargs=-1, required=True)
@click.argument("choice")
@act_options
def decide(name: str, lines: tuple[str, ...], choice: str, **given: Any) -> None:
    """Decide on flagged lines: reissue, write-back or carry-forward; for a bank's line, journal or carry-forward."""
    _act(name, "decide", [(lines, choice)], **given)


@reconcile.command()
@month_argument
@click.option("--by", metavar="NAME", required=True, help="Who signs. It cannot be the preparer.")
@click.option("--comment", default="", help="Needed if a check could not be made.")
@out_option
@json_option
def sign(name: str, out: str | None, **given: Any) -> None:
    """Sign off: lock the month, and write the file that the next one starts from."""
    month = _act(name, "sign", [()], **given)
    if not out:
        return
    with needs_extra("reconcile"):
        from roundel.reconcile.outputs import write_outputs

    for path in write_outputs(month, out):
        if not given["as_json"]:
            say(f"Wrote {path}")


@reconcile.command()
@month_argument
@click.option("--by", metavar="NAME", required=True, help="Who reopens it.")
@click.option("--reason", required=True, help="Why.")
@json_option
def reopen(name: str, **given: Any) -> None:
    """Unlock a signed month. Its signed file is withdrawn."""
    _act(name, "reopen", [()], **given)


@reconcile.command()
@month_argument
@json_option
def discard(name: str, as_json: bool) -> None:
    """Delete a month that was never signed, such as one made from the wrong files."""
    name = _months().discard(name)
    print_json({"discarded": name}) if as_json else say(f"Discarded {name}.")


@click.command()
@job_options
@click.option("-C", "--collection", metavar="NAME", help="Documents that may explain a line.")
@click.option("--ledger", metavar="FILE.db", type=click.Path(resolve_path=True), help="A SQLite ledger to read.")
@session_options
@run_options
def close(collection: str | None, ledger: str | None, **given: Any) -> int:
    """Have an agent reconcile a month, look into what is left, and report with every figure checked."""
    import msgspec

    from roundel.cli.turns import conclude, turns

    job = _job(given)
    from roundel.reconcile.hook import KIND

    if not job.reviewer:
        raise UsageError("Name the person who is asked about old cheques, with --reviewer NAME.")
    chosen = msgspec.to_builtins(job) | {"documents": collection, "ledger": ledger}
    hooks = {"roundel.reconcile:MonthEnd": {"preparer": getpass.getuser(), **chosen}}
    with turns(**given, hooks=hooks) as session:
        result = session.take("Reconcile this month's bank account, and report.")
    if result.stop not in ("answer", "approval", "unverified") and (name := result.kept.get(KIND)):
        warn(f"The model wrote no report, but the month is matched and kept. See: roundel reconcile show {name}")
    return conclude(session, result, given["as_json"])
