"""The months that are kept, a JSON file each, so that people can work on one over several days."""

import contextlib
import datetime
import os
import re
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec.structs import replace

from roundel import SessionBusy, StoreError, UsageError
from roundel.extend import home, locks_at, nearest
from roundel.reconcile import acts
from roundel.reconcile.month import BROUGHT_FORWARD, STATEMENT, Item, Month, Side, items_from, require_open
from roundel.reconcile.notices import Notice, Option
from roundel.reconcile.reporting import Previous, check_format, read_previous, report

WAIT_SECONDS = 30
MAX_LISTED = 20
# The inputs that bring items forward, by their role, and the option that gives each.
_STARTS = {"previous": Option.previous, "opening items": Option.opening_items}


class _Version(msgspec.Struct):
    format: int


class Months:
    """Kept in `folder`, or by default under `ROUNDEL_HOME`. Any number of processes may use it."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = (Path(folder) if folder else home() / "reconciliations").absolute()
        (self.folder / "signed").mkdir(0o700, parents=True, exist_ok=True)
        self._locks = locks_at(str(self.folder / "lock"))

    def names(self) -> list[str]:
        """The names of the months that are kept, the earliest first."""
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def load(self, name: str) -> Month:
        """A month, by its name or the start of it."""
        path = self.folder / f"{self._full_name(name)}.json"
        data = path.read_bytes()
        try:
            check_format(msgspec.json.decode(data, type=_Version).format, path)
            month = msgspec.json.decode(data, type=Month)
        except msgspec.MsgspecError as error:
            raise StoreError(f"{path} is damaged ({error}). Restore it from a backup, or move it away.") from None
        if month.before and not month.signature:  # what was signed stays as it was signed
            month.before = replace(month.before, reopened=self._was_reopened(month.before.seal))
        return month

    def keep(self, month: Month) -> Month:
        """Store a month. If it replaces an earlier reading of the same statement, what people did there is kept."""
        with self._locked():
            month.name, old = self._place_for(month)
            if old:
                if old.signature and _has_same_inputs(old, month):
                    return old
                require_open(old)
                _require_same_start(old, month)
                month.policy = replace(month.policy, reviewer=month.policy.reviewer or old.policy.reviewer)
                acts.carry_acts(old, month)
            self._save(month)
        return month

    def _place_for(self, month: Month) -> tuple[str, Month | None]:
        """The name to keep a month under, and its earlier reading there. Another statement's makes it NAME-2."""
        taken = set(self.names())
        name = month.name
        number = 1
        while name in taken:
            old = self.load(name)
            if _is_same_statement(old, month):
                return name, old
            number += 1
            name = f"{month.name}-{number}"
        return name, None

    @contextlib.contextmanager
    def editing(self, name: str) -> Iterator[Month]:
        """A month to act on. It is stored at the end, unless an act was refused."""
        with self._locked():
            month = self.load(name)
            yield month
            self._save(month)

    def discard(self, name: str) -> str:
        """Delete a month that was never signed, with what people did there. Returns its whole name."""
        with self._locked():
            month = self.load(name)
            if any(act.what == "sign" for act in month.acts):
                raise UsageError(f"{month.name} has been signed, so it stays on record. Reopen it to correct it.")
            (self.folder / f"{month.name}.json").unlink()
        return month.name

    def warnings(self, month: Month) -> list[str]:
        """Where a reopening has cut the chain of months: at this month's start, or at that of a later one."""
        affected = [month] if month.signature else []
        if any(act.what == "reopen" for act in month.acts):
            affected += self._successors(month)
        return list(filter(None, map(self._reopening_warning, affected)))

    def _successors(self, month: Month) -> list[Month]:
        """The months that started from this one."""
        later = [name for name in self.names() if period_of(name) >= period_of(month.name) and name != month.name]
        return [each for each in map(self.load, later) if each.before and each.before.name == month.name]

    def _reopening_warning(self, month: Month) -> str:
        """What to do if the signed file that this month started from has been withdrawn; or else nothing."""
        before = month.before
        if not before or not self._was_reopened(before.seal):
            return ""
        if not month.signature:
            return f"{month.name} started from a withdrawn file of {before.name}. Reconcile it again."
        start = f"{month.name} was signed by {month.signature.by} on the figures of {before.name}, which"
        if not self.signed_file(before.name).exists():
            return f"{start} is now reopened. If its closing balances or items change, reopen {month.name} too."
        if _starts_from(month, read_previous(self.signed_file(before.name))):
            return ""
        return f"{start} has since been signed with other figures. Reopen {month.name}, and reconcile it again."

    def signed_file(self, name: str) -> Path:
        """The file that the next month starts from. It is there while the month is signed."""
        return self.folder / "signed" / f"{name}.json"

    def previous(self, source: str | os.PathLike[str]) -> Previous:
        """Last month, from its signed file or by its name."""
        if not os.path.lexists(source) and re.fullmatch(r"\d{4}-[\w-]+", os.fspath(source)):
            name = self._full_name(os.fspath(source))
            source = self.signed_file(name)
            if not source.exists():
                raise UsageError(f"{name} is not signed. Sign it first: roundel reconcile sign {name} --by NAME")
        previous = read_previous(source)
        return replace(previous, reopened=self._was_reopened(previous.seal))

    def _was_reopened(self, seal: str) -> bool:
        return bool(seal) and any((self.folder / "signed").glob(f"*{_withdrawn_suffix(seal)}"))

    def _save(self, month: Month) -> None:
        """A crash between the two writes leaves the month open, and never signed without its file."""
        signed = self.signed_file(month.name)
        if month.signature:
            _write(signed, msgspec.json.format(msgspec.json.encode(report(month))))
        elif signed.exists():
            seal = msgspec.json.decode(signed.read_bytes())["seal"]
            signed.replace(signed.with_suffix(_withdrawn_suffix(seal)))
        _write(self.folder / f"{month.name}.json", msgspec.json.encode(month))

    def _full_name(self, name: str) -> str:
        names = self.names()
        found = [name] if name in names else [each for each in names if each.startswith(name.lower())]
        if len(found) > 1:
            raise UsageError(f"{name!r} fits several reconciliations: {', '.join(found[:MAX_LISTED])}. Name one.")
        if not found:
            raise UsageError(f"There is no reconciliation {name!r}.{nearest(name, names)} See: roundel reconcile list")
        return found[0]

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._wait_for_lock()
        try:
            yield
        finally:
            self._locks.release("write")

    def _wait_for_lock(self) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                self._locks.take("write")
                return
            except SessionBusy:
                if time.monotonic() > deadline:
                    raise StoreError("Someone else is changing a reconciliation. Try again shortly.") from None
                time.sleep(0.05)


def period_of(name: str) -> str:
    """The year and month with which a month's name starts, as `2026-05`."""
    return name[: len("YYYY-MM")]


def _withdrawn_suffix(seal: str) -> str:
    return f".withdrawn-{seal[:16]}"


def _starts_from(month: Month, previous: Previous) -> bool:
    """Whether the month brought forward the closing balances and the items that this signed file has."""
    before = month.before
    if not before or (before.bank, before.cashbook) != (previous.balances.bank, previous.balances.cashbook):
        return False
    return _figures(items_from(month, BROUGHT_FORWARD)) == _figures(previous.outstanding)


def _figures(items: list[Item]) -> list[tuple[Side, datetime.date, Decimal]]:
    return sorted((item.side, item.date, item.amount) for item in items if item.amount)


def _has_same_inputs(old: Month, new: Month) -> bool:
    """Whether the files are the same, and so is the ledger balance if it is given again."""
    same_files = [each.sha256 for each in old.inputs] == [each.sha256 for each in new.inputs]
    return same_files and new.ledger_balance in (None, old.ledger_balance)


def _require_same_start(old: Month, new: Month) -> None:
    """Leaving out the option that brings items forward must not make the acts on them lapse."""
    old_start, new_start = ([each for each in month.inputs if each.role in _STARTS] for month in (old, new))
    acted_on = (line for act in old.acts if not act.lapsed for line in act.lines)
    if old_start and not new_start and any(line[0] == BROUGHT_FORWARD for line in acted_on):
        problem = f"People have acted on items that {old.name} brought forward."
        option = Notice(_STARTS[old_start[0].role], f" {old_start[0].file}")
        raise UsageError(Notice(problem, " Give ", option, " again, or the file that replaces it."))


def _is_same_statement(old: Month, new: Month) -> bool:
    """A file may name no account, so its lines must tell. Most are shared even if it was exported on a later day."""
    if old.inputs[0].sha256 == new.inputs[0].sha256:
        return True
    ours, theirs = ({(item.date, item.amount) for item in items_from(month, STATEMENT)} for month in (old, new))
    return len(ours & theirs) * 2 > min(len(ours), len(theirs))


def _write(path: Path, data: bytes) -> None:
    """Replace a file whole or not at all. Only its owner can read it."""
    partial = path.with_suffix(".partial")
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
