"""A session's records, and the conversations that follow from them."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from roundel.base.errors import StoreError
from roundel.base.threads import off_loop
from roundel.journal.codec import damaged
from roundel.journal.conversation import Conversation
from roundel.journal.entries import OWN_NOTES, AnyEntry, Noted, Record, Spent
from roundel.result import Pending


class Disk:
    """Syncs in a thread, so that other runs go on meanwhile, unless the disk is so quick that the thread costs more."""

    QUICK_SECONDS = 0.001

    def __init__(self) -> None:
        self._seconds = self.QUICK_SECONDS  # a moving average

    async def sync(self, writer: "Writer") -> None:
        if self._seconds < self.QUICK_SECONDS:
            self._timed(writer)
        else:
            await off_loop(lambda: self._timed(writer))

    def _timed(self, writer: "Writer") -> None:
        began = time.perf_counter()
        writer.sync()
        self._seconds += (time.perf_counter() - began - self._seconds) / 4


class Writer:
    """Where a journal's records go. This one keeps nothing, which is all that the memory store needs."""

    disk: "Disk | None" = None

    def append(self, record: Record) -> None:
        """Write so that the record outlives the process."""

    def sync(self) -> None:
        """Block until what was appended would outlive a power cut."""

    def close(self) -> None:
        pass


def branch_of(parent: str, call_id: str, key: str) -> str:
    return f"{parent}/{call_id}#{key}"


class Journal:
    def __init__(self, session: str, records: Iterable[Record] = ()) -> None:
        self.session = session
        self.records: list[Record] = []
        self.root = Conversation(f"{session}\n")
        self.branches = {"": self.root}
        self.kept: dict[str, list[Any]] = {}  # what hooks have kept, by kind
        self.cache: dict[object, Any] = {}  # what hooks have worked out from the records
        self.writer: Writer | None = None  # set while a run or a command holds the session
        self.failure: StoreError | None = None
        self._lock = threading.Lock()  # a sub-agent called from a sync tool writes from another thread
        self.extend(records)

    def extend(self, records: Iterable[Record]) -> None:
        """Catch up with records that are in the store already."""
        try:
            for record in records:
                if record.n != len(self.records):
                    raise ValueError(f"it is numbered {record.n}")
                self._apply(record)
        except (ValueError, KeyError) as error:
            where = f"Session {self.session!r}"
            raise damaged(where, f"entry {len(self.records)} is out of place ({error})") from None

    def branch(self, name: str) -> Conversation:
        if name not in self.branches:
            parent, _, last = name.rpartition("/")
            above = self.branches[parent]
            call_id = last.rpartition("#")[0]
            self.branches[name] = Conversation(f"{self.session}\n{name}", above, call_id)
            above.children.setdefault(call_id, {})[name] = self.branches[name]
        return self.branches[name]

    def append(self, entry: AnyEntry, branch: str = "") -> Record:
        with self._lock:
            # After one failed write nothing more is written, so the record never has a hole in it.
            if self.failure:
                raise self.failure
            if self.writer is None:
                raise StoreError(f"The run on session {self.session!r} is over, and can record nothing more.")
            ended = self.root.ended
            after = ended.stop if ended and isinstance(entry, Noted | Spent) else None
            record = Record(len(self.records), time.time(), entry, branch, after)
            try:
                self.writer.append(record)
            except StoreError as error:
                self.failure = error
                raise
            self._apply(record)
        return record

    async def sync(self) -> None:
        if self.writer and self.writer.disk:
            await self.writer.disk.sync(self.writer)

    def close(self) -> None:
        with self._lock:
            writer = self.writer
            self.writer = None
        if writer:
            writer.close()

    def _apply(self, record: Record) -> None:
        self.branch(record.branch).apply(record)
        self.records.append(record)
        if isinstance(record.entry, Noted) and record.entry.kind not in OWN_NOTES:
            self.kept.setdefault(record.entry.kind, []).append(record.entry.value)

    def pending(self) -> list[Pending]:
        return [
            Pending(
                asked.id,
                self.session,
                conversation.open[asked.call_id].name,
                asked.arguments,
                asked.question,
                asked.reviewer,
                asked.choices,
                conversation.began.agent,
                asked.parameters or {},
            )
            for conversation in list(self.branches.values())
            for asked in conversation.undecided()
        ]
