"""Each row of a table as a line, a balance, a total or nothing. No row with money in it is dropped unsaid."""

import re
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal

from msgspec import Struct

from roundel.documents.pages import Unreadable
from roundel.grammar.dates import Readings
from roundel.reconcile.notices import Notice
from roundel.reconcile.readers.dates import dates_in, month_of, readings
from roundel.reconcile.readers.headings import flag_of, folded
from roundel.reconcile.readers.money import either, is_blank, side_of
from roundel.reconcile.readers.reading import ZERO, Reading, tidy
from roundel.reconcile.readers.table.amounts import Amounts, Cells
from roundel.reconcile.readers.table.balances import Entry
from roundel.reconcile.readers.table.header import MONEY, Columns, Rows, is_header
from roundel.reconcile.readers.table.labels import account_in, label_in, label_of, may_be_labelled, stated_figure
from roundel.reconcile.readers.table.totals import Sums

_VOID = r"void|delet|cancel|declin|denied|fail|revert|reject|storniert|annul"
_PENDING = r"pend|authori[sz](?:ed|ation)|processing|reserv|vorgemerkt|^offen$|en attente|in behandeling|scheduled|hold"


class Table(Struct):
    rows: Rows  # from the header down
    columns: Columns
    cells: Cells
    known: dict[str, Readings]  # how each text in the date column can be read
    amounts: Amounts
    where: Callable[[int], str]


def _is_money(cell: str) -> bool:
    return bool(either(cell)) and not cell.isdigit() and not readings(cell)


class Sorter:
    """Goes down a table once, since what a row means depends on those above it."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.entries: list[Entry] = []
        self.left: dict[str, list[str]] = defaultdict(list)
        self.wrapped: dict[int, list[str]] = defaultdict(list)  # more of a line's description, by its row
        self.day = self.account = self.title = ""
        self.sums = Sums(table.amounts)
        self.carried_down = 0
        self.unbooked = re.compile(_VOID if reading.cashbook else f"{_VOID}|{_PENDING}", re.IGNORECASE)
        self.last_dated = max((at for at, text in enumerate(table.cells["date"]) if table.known[text]), default=-1)
        self.totalled = {
            folded(cell).removeprefix("total ").removeprefix("for ")
            for row, text in zip(table.rows, table.cells["date"], strict=True)
            if not table.known[text]
            for cell in row
            if cell[:5].lower() == "total"
        }

    def sort(self) -> list[Entry]:
        table, cells, figures = self.table, self.table.cells, self.table.amounts.figures
        balances = figures.get("balance") or [None] * len(table.rows)
        odd = self._odd_rows()
        for at, (day, amount) in enumerate(zip(cells["date"], table.amounts.signed, strict=True)):
            if amount is not None and table.known[day] and at not in odd:
                self.day = day
                self._line(at, amount, balances[at])
            elif any(table.rows[at]):
                self._other(at, amount, balances[at])
        for what, places in self.left.items():
            self.reading.left_out(what, places)
        if self.carried_down:
            self.reading.notes.append(f"Lines with no date take that of the line above: {self.carried_down:,}.")
        return self.entries

    def _odd_rows(self) -> set[int]:
        """The rows that need a closer look even if they have a date and an amount."""
        table, cells = self.table, self.table.cells
        odd = set(may_be_labelled(table.rows))
        for role, figures in table.amounts.figures.items():
            odd.update(at for at, text in enumerate(cells[role]) if text and figures[at] is None)
        unbooked = set(filter(self.unbooked.search, set(cells.get("status", ()))))
        odd.update(at for at, text in enumerate(cells.get("status", ())) if text in unbooked)
        odd.update(at for at, text in enumerate(cells.get("flag", ())) if not flag_of(text))
        if width := len(table.columns.names):
            odd.update(at for at, row in enumerate(table.rows) if len(row) > width)
        return odd

    def _line(self, at: int, amount: Decimal, balance: Decimal | None) -> None:
        self.sums.add(amount)
        self.title = ""
        self.entries.append(Entry(at, "line", self.day, self.account, amount, balance))

    def _other(self, at: int, amount: Decimal | None, balance: Decimal | None) -> None:
        table, row, day = self.table, self.table.rows[at], self.table.cells["date"][at]
        dated = bool(table.known[day])
        if not dated and amount is None and is_header(row):
            return self._header(at)
        if "status" in table.cells and self.unbooked.search(table.cells["status"][at]):
            return self._leave(at, amount)
        if not dated and amount is not None and self.unbooked.match(day):
            return self._leave(at, amount)
        if dated:
            self._check_cells(at, dated)
        kind, plain = label_in(row)
        if kind == "total" and self._means_total(at, plain, dated, balance):
            return self._total(at, sure=plain or (bool(self.account) and self.account in tidy(*row)))
        if kind not in ("", "total") and self._means_balance(at, kind, plain, dated, balance):
            return self._balance(at, kind, amount, balance)
        if dated:
            self.day = day
        elif amount is not None:
            self._check_cells(at, dated)
        if amount is None:
            return self._without_amount(at, dated, balance)
        if not dated and not self._continues_day(at, amount, balance):
            return None
        if "flag" in table.cells and amount and not flag_of(flag := table.cells["flag"][at]):
            raise Unreadable(
                f"{table.where(at)} has {flag!r} where it should say which way the money went. Correct it."
            )
        if plain and balance is None:
            self.reading.notes.append(f"Despite its label, {table.where(at)} is read as a line.")
        return self._line(at, amount, balance)

    def _means_total(self, at: int, plain: bool, dated: bool, balance: Decimal | None) -> bool:
        """Total is also a petrol station, so a row that could be a line must show that it is a sum."""
        if dated:
            several = len(self.entries) > 1 and self.entries[-2].kind == "line"
            return plain and (len(self.sums.stated(at)) > 1 or (several and self.sums.agree(at)))
        could_be_line = self._has_text(at) and not self.table.cells["date"][at] and len(self.sums.stated(at)) == 1
        return plain or not (could_be_line and self._within(at, balance)) or self.sums.agree(at)

    def _within(self, at: int, balance: Decimal | None) -> bool:
        """Whether a row with no date is among the lines, and not in a footer below them."""
        return at < self.last_dated or self.carried_down > 0 or balance is not None

    def _means_balance(self, at: int, kind: str, plain: bool, dated: bool, balance: Decimal | None) -> bool:
        """New Balance is also a shop, and Balance can be what was left to pay on an invoice."""
        amount = self.table.amounts.signed[at]
        if not amount:
            return amount is None or plain
        if kind != "balance":
            return plain or not dated or (kind in ("opening", "brought") and not self.sums.moved)
        if balance is not None:
            return plain and abs(balance) == abs(amount)
        bare = "balance" in map(folded, self.table.rows[at])
        return plain and not (bare and dated and self.sums.moved and abs(amount) != abs(self.sums.reached))

    def _leave(self, at: int, amount: Decimal | None) -> None:
        self.left["rows that are pending or void"].append(f"{self.table.where(at)} ({amount or 0:,})")

    def _has_text(self, at: int) -> bool:
        return any(self.table.cells[role][at] for role in ("description", "party") if role in self.table.cells)

    def _header(self, at: int) -> None:
        if [*filter(None, map(folded, self.table.rows[at]))] != [*filter(None, map(folded, self.table.columns.names))]:
            raise Unreadable(f"{self.table.where(at)} starts a table with other columns. Put each in its own file.")

    def _check_cells(self, at: int, dated: bool) -> None:
        table, row = self.table, self.table.rows[at]
        for role, figures in table.amounts.figures.items():
            text = table.cells[role][at]
            if (
                figures[at] is None
                and not is_blank(text)
                and (role in MONEY or re.search(r"\d", text))
                and not label_of(text)[0]
            ):
                cure = self.reading.option("decimal" if either(text) else "column")
                what = f"money {role}" if role in ("in", "out") else role
                problem = f"{table.where(at)} has {text!r} as its {what}, which is not an amount like the others."
                raise Unreadable(Notice(problem, " Correct it, or give ", cure, "."))
        width = len(table.columns.names)
        if dated and width and any(row[width:]):
            last = max(table.columns.roles[role][0] for role in table.amounts.figures)
            if last >= width - 1 or re.fullmatch(r"[-\d.]+", row[last + 1]):
                raise Unreadable(
                    f"{table.where(at)} has more cells than the header, so its figures may be out of place. "
                    "Put quotation marks around any cell that has the separator in it."
                )

    def _continues_day(self, at: int, amount: Decimal, balance: Decimal | None) -> bool:
        """Whether a row with an amount and no date is a line. If it is not, it is dealt with here."""
        table, day = self.table, self.table.cells["date"][at]
        within = self._within(at, balance)
        if not amount or (not (within and self._has_text(at) and not day) and self.sums.agree(at)):
            self._total(at, sure=False)
            return False
        within = within or self._is_tested(at)
        if day not in ("", '"', "''") or not self.day or not within or not (self._has_text(at) or balance is not None):
            problem = f"{table.where(at)} has the amount {amount:,}, but {f'{day!r} is not a' if day else 'no'} date."
            cure = self.reading.column_option("date")
            raise Unreadable(Notice(problem, " Correct or remove the row, or give ", cure, "."))
        self.carried_down += 1
        return True

    def _is_tested(self, at: int) -> bool:
        """Whether a closing balance follows, which will show if a row after the last date is not a line."""
        return any(label_in(row)[0] in ("closing", "carried") for row in self.table.rows[at + 1 :])

    def _without_amount(self, at: int, dated: bool, balance: Decimal | None) -> None:
        table, filled = self.table, [cell for cell in self.table.rows[at] if cell]
        if balance is not None:
            self._balance(at, "balance", None, balance)
        elif figure := next((cell for cell in filled if _is_money(cell)), ""):
            if side_of(figure) and not dated and self.entries and self.entries[-1].kind == "line":
                self.wrapped[self.entries[-1].row] += [f"{cell};" for cell in filled if cell != figure]  # its details
            self.left["rows whose figures are outside the amount columns"].append(f"{table.where(at)} ({figure})")
        elif dated and len(filled) > len(table.columns.roles["date"]):
            self.left["rows with a date and no amount"].append(table.where(at))
        elif not dated and (name := account_in(filled)):
            self._begin(name)
        elif not dated and self._has_text(at) and not table.cells["date"][at] and self.entries and not self.title:
            self.wrapped[self.entries[-1].row] += filled
        elif len(filled) == 1 and not dated:
            title = filled[0]
            # Months, and Receipts and Payments, divide a book without starting another account.
            if not (flag_of(title) or any(map(month_of, title.split())) or dates_in(title)):
                self.title = title
                if folded(title) in self.totalled:
                    self._begin(title)

    def _begin(self, account: str) -> None:
        if account != self.account:
            self.account = account
            self.sums.begin_account()

    def _balance(self, at: int, kind: str, amount: Decimal | None, balance: Decimal | None) -> None:
        amounts = self.table.amounts
        if self.title and kind == "opening":
            self._begin(self.title)
        if balance is None and amount is not None:
            self.left["rows that are balances"].append(self.table.where(at))
            # A book that is ruled off has its closing balance on the other side, to make the totals equal.
            ruled_off = kind in ("closing", "carried", "balance") and "amount" not in amounts.figures
            other_side = amount == -self.sums.reached or (kind == "carried" and amount != self.sums.reached)
            balance = -amount if ruled_off and other_side else amount
        elif balance is None and kind != "balance":  # with no more said, it may be today's and not the period's
            balance = stated_figure(self.table.rows[at], amounts.mark, amounts.debit)
        if balance is not None:
            self.sums.state(balance)
            self.entries.append(Entry(at, kind, self.day, self.account, ZERO, balance))

    def _total(self, at: int, sure: bool) -> None:
        stated, agrees = self.sums.stated(at), self.sums.agree(at)
        if stated and (agrees or sure) and self.sums.moved:
            problem = "" if agrees else self.sums.problem(at, self.table.where(at))
            self.entries.append(Entry(at, "total", self.day, self.account, ZERO, None, problem))
        elif stated:
            self.left["totals that are not sums of the lines above them"].append(self.table.where(at))
        self.sums.rule_off()
