"""The hook that gives an agent the skill and its tools. None of them can match by hand, post or sign."""

import os
from collections.abc import Iterable
from inspect import isawaitable
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from roundel import Ask, Change, Context, Deny, Halt, Run, Stop, Tool, UsageError
from roundel.extend import counted, read_skill
from roundel.grounded.hook import Grounded
from roundel.grounded.toolbox import errors_to_model
from roundel.grounded.turns import was_told
from roundel.reconcile import acts, sections
from roundel.reconcile.checks import Outcome, total
from roundel.reconcile.lookup import look_into
from roundel.reconcile.month import Month, money
from roundel.reconcile.options import ReconcileOptions
from roundel.reconcile.reviewing import Review, review
from roundel.reconcile.sections import Section
from roundel.reconcile.statements import Statement
from roundel.reconcile.store import Months

SKILL = Path(__file__).parent / "bank-reconciliation"
KIND = "reconciliation"
MAX_ROWS = 40
SECONDS = 300
RUN_IT = "Nothing is reconciled yet. Call run_matching. If it cannot be run, say why."
NOT_RUN = "the matching was not run, so nothing is reconciled."


class MonthEnd(Grounded):
    """An agent with this hook reconciles one month and reports on it, with every figure checked.

    Args:
        statement: The bank's file.
        cashbook: The ledger's file.
        reviewer: Who is asked about old cheques.
        documents: A collection to search for what explains a line.
        ledger: A `Ledger`, or the path of a SQLite file.
        folder: Where months are kept.
        store: A PostgreSQL URL, to keep them there. By default, as for `Months`.
        options: `previous`, `preparer` and the other options of `roundel reconcile`.
    """

    stops = (*Grounded.stops, "An old cheque waits for the reviewer (a pause).", "The matching was never run.")

    def __init__(
        self,
        statement: str | os.PathLike[str],
        cashbook: str | os.PathLike[str],
        *,
        reviewer: str,
        documents: Any = None,
        ledger: Any = None,
        folder: str | os.PathLike[str] | None = None,
        store: str | None = None,
        **options: Any,
    ) -> None:
        if not reviewer.strip():
            raise UsageError("Name the reviewer, who is asked about old cheques.")
        given = {"statement": statement, "cashbook": cashbook, "reviewer": reviewer, **options}
        try:
            chosen = msgspec.convert(msgspec.to_builtins(given, enc_hook=os.fspath), ReconcileOptions)
        except msgspec.ValidationError as error:
            raise UsageError(f"An option of MonthEnd is wrong: {error}.") from None
        self.options = chosen.with_absolute_paths()
        self.months = Months(folder, store=store)
        steps: list[Any] = [self.fetch_statement, self.fetch_cashbook, self.read_previous]
        steps += [self.run_matching, self.look_into]
        own = [Tool(errors_to_model(step), idempotent=True, timeout=SECONDS) for step in steps]
        super().__init__(documents, ledger=ledger, stamp=[tool.name for tool in own])
        self.tools = [*own, *self.tools]
        self.instructions = f"{read_skill(SKILL / 'SKILL.md').body}\n\n{self.instructions}"

    def fetch_statement(self) -> str:
        """Fetch this month's bank statement."""
        return _summary("Bank statement", self.options.read_statement())

    def fetch_cashbook(self) -> str:
        """Fetch this month's cashbook."""
        return _summary("Cashbook", self.options.read_cashbook())

    def read_previous(self) -> str:
        """Read last month's signed reconciliation."""
        if not self.options.previous:
            return "There is none: this is a first month."
        last = self.months.previous(self.options.previous)
        balances = f"bank balance {money(last.balances.bank)}, cashbook balance {money(last.balances.cashbook)}"
        signed = f"signed by {last.signed.by}" if last.signed and not last.reopened else "NOT signed"
        items = Section("Brought forward", sections.LINE_HEADINGS, map(sections.line_cells, last.outstanding))
        return f"The reconciliation at {last.as_of} is {signed}: {balances}.\n\n{_tables([items], last.currency)}"

    def run_matching(self, context: Context[object]) -> str | Ask:
        """Match the two files, make the five checks, and put each old cheque to the reviewer."""
        name = self.options.prepare(self.months).name
        context.run.keep(KIND, name)
        answers = dict(context.answers)
        with self.months.editing(name) as month:
            for each in review(month).undecided:
                question = f"{each.describe(month.currency)}. What should be done?"
                if answer := answers.get(question):
                    acts.decide(month, [each.item.id], answer.choice, by=answer.by, comment=answer.comment)
        for each in review(month).undecided:
            if each.cheque:
                question = f"{each.describe(month.currency)}. What should be done?"
                return Ask(question, self.options.reviewer, each.choices, again=True)
        return _findings(month)

    def look_into(self, context: Context[object], line: str) -> str:
        """Find lines with the same amount, number or payee, in this month and in earlier ones.

        Args:
            line: An unmatched line, such as B12 or C40.
        """
        if not (name := _month_of(context.run)):
            raise UsageError("Call run_matching first.")
        month = self.months.load(name)
        return _tables([look_into(self.months, month, line)], month.currency)

    def on_answer(self, text: str, run: Run) -> Change | Deny | Halt | None:
        """The check reads figures, not words such as "all is well". So the script's own result follows any report."""
        name = _month_of(run)
        if not name and run.can_correct(self) and not was_told(run, RUN_IT):
            return Deny(RUN_IT)
        decision = super().on_answer(text, run)
        assert not isawaitable(decision)  # it asks for no second opinion
        result = f"\n\nFrom the script, not the model: {_result(self.months.load(name)) if name else NOT_RUN}"
        if isinstance(decision, Halt):
            return replace(decision, text=decision.text + result)
        if isinstance(decision, Deny):
            return decision
        report = (decision.value if decision else text) + result
        return Change(report) if name else Halt(NOT_RUN.capitalize(), Stop.unverified, report)


def _month_of(run: Run) -> str:
    """The name of the month that this session matched, if it has."""
    names: list[str] = run.kept(KIND)
    return names[-1] if names else ""


def _result(month: Month) -> str:
    found = review(month)
    return f"{_counts(month, found)} {_to_do(month, found)} See: roundel reconcile show {month.name}"


def _summary(what: str, file: Statement) -> str:
    parts = [f"{what} {Path(file.file).name}", *file.notes]
    for account in file.accounts:
        lines = f"{counted(len(account.lines), 'line')} totalling {money(total(account.lines))}"
        balances = f"opening balance {money(account.opening)}, closing balance {money(account.closing)}"
        parts += [f"Account {account.id} {account.currency}: {lines}, {balances}.", *account.breaks[:5]]
    return "\n".join(parts)


def _counts(month: Month, found: Review) -> str:
    used = {line for match in month.matches for line in match.lines}
    lines = [item.id for item in month.items if item.id[0] == "B"]
    return (
        f"{counted(len(lines), 'statement line')}, of which {len(used.intersection(lines)):,} matched; "
        f"{counted(sum(check.outcome is Outcome.passed for check in found.checks), 'check')} passed of 5; "
        f"{counted(len(month.suggestions), 'suggestion')}; {counted(len(found.journals), 'proposed journal')}; "
        f"{counted(sum(bool(each.choices) for each in found.outstanding), 'flag')}."
    )


def _to_do(month: Month, found: Review) -> str:
    if month.signature:
        return sections.status(month)
    if problems := acts.obstacles(month, found):
        return f"Before {month.policy.reviewer} can sign {month.name}: {' '.join(problems)}"
    return f"{month.name} is ready for {month.policy.reviewer} to sign."


def _findings(month: Month) -> str:
    found = review(month)
    flags = [f"Flagged: {each.describe(month.currency)}." for each in found.outstanding if each.choices][:MAX_ROWS]
    tables = _tables((make(month, found) for make in sections.SUMMARY), month.currency)
    return "\n\n".join(
        [sections.title(month), _counts(month, found), *flags, tables, *month.notes, _to_do(month, found)]
    )


def _tables(parts: Iterable[Section], currency: str) -> str:
    def row(cells: Iterable[sections.Cell]) -> str:
        return f"| {' | '.join(' '.join(sections.cell_text(cell).replace('|', '/').split()) for cell in cells)} |"

    tables = []
    for part in parts:
        rows = list(islice(part.rows, MAX_ROWS + 1))
        head = [f"Amount ({currency})" if currency and name.startswith("Amount") else name for name in part.head]
        body = [row(head), row(["---"] * len(head)), *map(row, rows[:MAX_ROWS])] if rows else ["None."]
        if len(rows) > MAX_ROWS:
            body.append("More rows are in the workbook.")
        tables.append("\n".join([part.title, *body]))
    return "\n\n".join(tables)
