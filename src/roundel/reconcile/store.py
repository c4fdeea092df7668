"""The months that are kept, a JSON file each, so that people can work on one over several days."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from roundel.base.errors import SessionBusy, StoreError, UsageError, nearest
from roundel.base.home import home
from roundel.journal.locks import locks_at
from roundel.reconcile import acts
from roundel.reconcile.month import Month
from roundel.reconcile.reporting import Previous, check_format, read_previous, report

WAIT_SECONDS = 30
_STARTS = {"previous": "--previous", "opening items": "--opening-items"}


class _Version(msgspec.Struct):
    format: int


class Months:
    """Kept in `folder`, or by default under `ROUNDEL_HOME`. Any number of processes may use it."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = (Path(folder) if folder else home() / "reconciliations").absolute()
        (self.folder / "signed").mkdir(0o700, parents=True, exist_ok=True)
        self._locks = locks_at(str(self.folder / "lock"))

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def load(self, name: str) -> Month:
        """A month, by its name or the start of it."""
        path = self.folder / f"{self._find(name)}.json"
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
            taken = set(self.names())
            for name in (month.name + f"-{n}" * (n > 1) for n in count(1)):
                old = self.load(name) if name in taken else None
                if old is None or _is_same_statement(old, month):
                    break
            month.name = name
            if old and old.signature:
                same_files = [each.sha256 for each in old.inputs] == [each.sha256 for each in month.inputs]
                if same_files and month.ledger_balance in (None, old.ledger_balance):
                    return old
                acts.require_open(old)
            if old:
                _require_same_start(old, month)
                month.policy = replace(month.policy, reviewer=month.policy.reviewer or old.policy.reviewer)
                acts.carry_acts(old, month)
            self._save(month)
        return month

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
        found = [self._cut(month)] if month.signature else []
        if any(act.what == "reopen" for act in month.acts):
            later = (name for name in self.names() if name[:7] >= month.name[:7] and name != month.name)
            found += [
                self._cut(each) for each in map(self.load, later) if each.before and each.before.name == month.name
            ]
        return list(filter(None, found))

    def _cut(self, month: Month) -> str:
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
            name = self._find(os.fspath(source))
            source = self.signed_file(name)
            if not source.exists():
                raise UsageError(f"{name} is not signed. Sign it first: roundel reconcile sign {name} --by NAME")
        previous = read_previous(source)
        return replace(previous, reopened=self._was_reopened(previous.seal))

    def _was_reopened(self, seal: str) -> bool:
        return bool(seal) and any((self.folder / "signed").glob(f"*.withdrawn-{seal[:16]}"))

    def _save(self, month: Month) -> None:
        """A crash between the two writes leaves the month open, and never signed without its file."""
        signed = self.signed_file(month.name)
        if month.signature:
            _write(signed, msgspec.json.format(msgspec.json.encode(report(month))))
        elif signed.exists():
            seal = msgspec.json.decode(signed.read_bytes())["seal"]
            signed.replace(signed.with_suffix(f".withdrawn-{seal[:16]}"))
        _write(self.folder / f"{month.name}.json", msgspec.json.encode(month))

    def _find(self, name: str) -> str:
        names = self.names()
        found = [name] if name in names else [each for each in names if each.startswith(name.lower())]
        if len(found) > 1:
            raise UsageError(f"{name!r} fits several reconciliations: {', '.join(found[:20])}. Name one.")
        if not found:
            raise UsageError(f"There is no reconciliation {name!r}.{nearest(name, names)} See: roundel reconcile list")
        return found[0]

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                self._locks.take("write")
                break
            except SessionBusy:
                if time.monotonic() > deadline:
                    raise StoreError("Someone else is changing a reconciliation. Try again shortly.") from None
                time.sleep(0.05)
        try:
            yield
        finally:
            self._locks.release("write")


def _starts_from(month: Month, previous: Previous) -> bool:
    forward = [item for item in month.items if item.id[0] == "F"]
    ours, theirs = (
        sorted((i.side, i.date, i.amount) for i in items if i.amount) for items in (forward, previous.outstanding)
    )
    balances = month.before and (month.before.bank, month.before.cashbook)
    return ours == theirs and balances == (previous.balances.bank, previous.balances.cashbook)


def _require_same_start(old: Month, new: Month) -> None:
    """Leaving out an option must not make acts lapse."""
    was, now = ([each for each in month.inputs if each.role in _STARTS] for month in (old, new))
    if was and not now and any(line[0] == "F" for act in old.acts if not act.lapsed for line in act.lines):
        raise UsageError(
            f"People have acted on items that {old.name} brought forward. Give {_STARTS[was[0].role]} {was[0].file} "
            "again, or the file that replaces it."
        )


def _is_same_statement(old: Month, new: Month) -> bool:
    """A file may name no account, so its lines must tell. Most are shared even if it was exported on a later day."""
    ours, theirs = ({(i.date, i.amount) for i in month.items if i.id[0] == "B"} for month in (old, new))
    return old.inputs[0].sha256 == new.inputs[0].sha256 or len(ours & theirs) * 2 > min(len(ours), len(theirs))


def _write(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
