"""The months that are kept, as JSON, so that people can work on one over several days."""

import contextlib
import datetime
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec.structs import replace

from roundel import StoreError, UsageError
from roundel.extend import home, nearest, shared_database
from roundel.reconcile import acts
from roundel.reconcile.keeping import adopting, signed
from roundel.reconcile.keeping.shelves import Changes, FolderShelf, ServerShelf, Shelf
from roundel.reconcile.month import BROUGHT_FORWARD, STATEMENT, Item, Month, PriorMonth, Side, items_from, require_open
from roundel.reconcile.notices import Notice, Option
from roundel.reconcile.reporting import Previous, read_previous

MAX_LISTED = 20
# The inputs that bring items forward, by their role, and the option that gives each.
_STARTS = {"previous": Option.previous, "opening items": Option.opening_items}


class Months:
    """Kept in `folder`, or by default under `ROUNDEL_HOME`. Any number of processes may use it.

    If `store`, or else `ROUNDEL_STORE` or the gateway's config, names PostgreSQL, they are kept there instead, and
    the months in the folder are copied there.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, store: str | None = None) -> None:
        self._own_folder = (Path(folder) if folder else home() / "reconciliations").absolute()
        self._left_behind: dict[str, str] = {}  # by name, why a month in the folder is not in PostgreSQL
        self._shelf: Shelf
        if db := None if folder and not store else shared_database(store):  # a folder overrides ROUNDEL_STORE
            self._shelf = ServerShelf(db)
            self._left_behind = adopting.adopt(self._own_folder, self._shelf)
        else:
            if not folder:
                adopting.require_not_moved(self._own_folder)
            self._shelf = FolderShelf(self._own_folder)
        self.folder = self._shelf.folder

    def names(self) -> list[str]:
        """The names of the months that are kept, the earliest first."""
        kept = [key.removesuffix(".json") for key in self._shelf.listing() if key.endswith(".json")]
        return sorted({*kept, *self._left_behind})

    def load(self, name: str) -> Month:
        """A month, by its name or the start of it."""
        name = self._full_name(name)
        month = self._read(name)
        if month is None:
            raise StoreError(self._left_behind.get(name, f"{name} has just been discarded."))
        if month.before and not month.signature:  # what was signed stays as it was signed
            month.before = replace(month.before, reopened=self._was_reopened(month.before))
        return month

    def _read(self, name: str) -> Month | None:
        return signed.read(self._shelf, signed.month_key(name), Month)

    def keep(self, month: Month) -> Month:
        """Store a month. If it replaces an earlier reading of the same statement, what people did there is kept."""
        with self._shelf.locked():
            month.name, old = self._place_for(month)
            if old:
                if old.signature and _has_same_inputs(old, month):
                    return old
                require_open(old)
                _require_same_start(old, month)
                month.policy = replace(month.policy, reviewer=month.policy.reviewer or old.policy.reviewer)
                acts.carry_acts(old, month)
            self._save(month, adopting.uploads_of(month, self.folder) if isinstance(self._shelf, ServerShelf) else {})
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
        with self._shelf.locked():
            month = self.load(name)
            yield month
            self._save(month, {})

    def discard(self, name: str) -> str:
        """Delete a month that was never signed, with what people did there. Returns its whole name."""
        with self._shelf.locked():
            month = self.load(name)
            if any(act.what == "sign" for act in month.acts):
                raise UsageError(f"{month.name} has been signed, so it stays on record. Reopen it to correct it.")
            self._change(signed.changes_to_agree(self._shelf, month) | {signed.month_key(month.name): None})
        return month.name

    def warnings(self, month: Month) -> list[str]:
        """Where a reopening has cut the chain of months: at this month's start, or at that of a later one."""
        affected = [month] if month.signature else []
        if any(act.what == "reopen" for act in month.acts):
            affected += self._successors(month)
        found = list(filter(None, map(self._reopening_warning, affected)))
        if month.name in self._left_behind:
            found.append(self._left_behind[month.name])
        return found

    def _successors(self, month: Month) -> list[Month]:
        """The months that started from this one."""
        later = [name for name in self.names() if period_of(name) >= period_of(month.name) and name != month.name]
        return [each for each in map(self.load, later) if each.before and each.before.name == month.name]

    def _reopening_warning(self, month: Month) -> str:
        """What to do if the signed file that this month started from has been withdrawn; or else nothing."""
        before = month.before
        if not before or not self._was_reopened(before):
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
        if self._repairs(name):
            with contextlib.nullcontext() if self._shelf.is_held else self._shelf.locked():
                self._change(self._repairs(name))
        return self._shelf.path(signed.signed_key(name))

    def _repairs(self, name: str) -> Changes:
        """What a crash has left undone of a month's sign-off or reopening."""
        month = self._read(name)
        return signed.changes_to_agree(self._shelf, month) if month else {}

    def input_files(self, month: Month) -> list[Path]:
        """The files that a month was made from: as the console kept them, or else where they were read."""
        kept = {each: self._shelf.path(adopting.upload_key(each.file, each.sha256)) for each in month.inputs}
        return [path if path.exists() else Path(each.file) for each, path in kept.items()]

    def previous(self, source: str | os.PathLike[str]) -> Previous:
        """Last month, from its signed file or by its name."""
        if name := self._month_meant_by(source):
            source = self.signed_file(name)
            if not source.exists():
                raise UsageError(f"{name} is not signed. Sign it first: roundel reconcile sign {name} --by NAME")
        previous = read_previous(source)
        return replace(previous, reopened=self._was_reopened(previous))

    def _month_meant_by(self, source: str | os.PathLike[str]) -> str:
        """The kept month that has this name, or whose signed file has this place. Otherwise nothing."""
        path = Path(os.path.abspath(source))
        if path.parent in (self._own_folder / "signed", self.folder / "signed") and path.suffix == ".json":
            return path.stem if path.stem in self.names() else ""
        if not os.path.lexists(source) and re.fullmatch(r"\d{4}-[\w-]+", os.fspath(source)):
            return self._full_name(os.fspath(source))
        return ""

    def _was_reopened(self, month: PriorMonth | Previous) -> bool:
        return signed.is_withdrawn(self._shelf, month.name, month.seal)

    def _save(self, month: Month, uploads: Changes) -> None:
        changes = uploads | {signed.month_key(month.name): msgspec.json.encode(month)}
        self._change(changes | signed.changes_to_agree(self._shelf, month))

    def _change(self, changes: Changes) -> None:
        if isinstance(self._shelf, ServerShelf):
            adopting.leave_note(self._own_folder, self._shelf)
        self._shelf.change(changes)

    def _full_name(self, name: str) -> str:
        names = self.names()
        found = [name] if name in names else [each for each in names if each.startswith(name.lower())]
        if len(found) > 1:
            raise UsageError(f"{name!r} fits several reconciliations: {', '.join(found[:MAX_LISTED])}. Name one.")
        if not found:
            raise UsageError(f"There is no reconciliation {name!r}.{nearest(name, names)} See: roundel reconcile list")
        return found[0]


def period_of(name: str) -> str:
    """The year and month with which a month's name starts, as `2026-05`."""
    return name[: len("YYYY-MM")]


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
