"""Lanes and signals across machines: Procrastinate jobs with a lock for each key, and PostgreSQL's NOTIFY.

The fetch loop is ours because Procrastinate's worker stops when the database restarts, and does not look for a
lock's next job when the one before it ends. This module owns Procrastinate's tables.
"""

import asyncio
import contextlib
import contextvars
import json
import logging
import time
from collections.abc import Iterable
from typing import Any

import procrastinate
import psycopg
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager

from roundel import StoreError
from roundel.gateway.db.facts import FLUSH
from roundel.gateway.lanes.lanes import Key, Lanes, Work
from roundel.gateway.lanes.signals import Signals
from roundel.journal.postgres import LEASE_SECONDS, Postgres

log = logging.getLogger("roundel")
SIGNALS_CHANNEL = "roundel"
JOBS_CHANNEL = "procrastinate_any_queue_v1"
PAYLOAD_BYTES = 7800  # NOTIFY takes under 8,000
STEPS = 8  # in one job, before its key goes to the back of the queue
POLL_SECONDS = 0.5
FAILURES = (procrastinate.exceptions.ConnectorException, psycopg.Error, StoreError)
# Holding the waiting job's row keeps it from being run before this transaction's message can be seen.
WAITING = "SELECT id FROM procrastinate_jobs WHERE status = 'todo' AND lock = ? LIMIT 1 FOR UPDATE"
# A job that we have fetched may not have begun, and would do nothing in a closed lane.
UNFINISHED = "SELECT 1 FROM procrastinate_jobs WHERE queue_name = ANY(?) AND (status = 'todo' OR worker_id = ?) LIMIT 1"
DROP_ORPHANS = """
DELETE FROM procrastinate_jobs WHERE id IN (SELECT id FROM procrastinate_jobs WHERE status = 'doing'
AND (worker_id IS NULL OR worker_id = ? AND id != ALL(?) AND id = ANY(?)) FOR UPDATE SKIP LOCKED)
"""


def prepare(db: Postgres) -> None:
    db.migrate("lanes", [SchemaManager.get_schema()])


def _lock_of(lane: str, key: str) -> str:
    return f"{lane}:{key}"


async def _commit_lazily(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.execute("SET synchronous_commit = off")  # a sweep mends whatever a crash does to the jobs


class SharedSignals(Signals):
    def __init__(self, db: Postgres) -> None:
        super().__init__()
        self._db = db

    def send(self, topic: str, data: str = "") -> None:
        payload = f"{topic}\n{data}"
        if len(payload.encode()) <= PAYLOAD_BYTES:
            self._db.run("SELECT pg_notify(?, ?)", SIGNALS_CHANNEL, payload)


class JobLanes(Lanes):
    sweep_seconds = 2.0

    def __init__(self, db: Postgres, widths: dict[str, int], work: Work) -> None:
        super().__init__(widths, work)
        prepare(db)
        self.signals = SharedSignals(db)
        self._db = db
        self._deferrer = JobManager(procrastinate.SyncPsycopgConnector())
        self._pool = procrastinate.PsycopgConnector(
            conninfo=db.conninfo,
            min_size=2,
            max_size=4,
            timeout=5,
            kwargs={"autocommit": True},
            configure=_commit_lazily,
        )
        self._flushing = asyncio.Lock()
        self._flushes_begun = 0
        self._flushes_done = 0
        self._jobs = JobManager(self._pool)
        self._worker = 0  # our id, once we have registered
        self._suspects: list[int] = []  # our jobs at the last sweep; a newer one may not have reached `tasks` yet
        self._may_fetch = asyncio.Event()  # a job has been added, or one of ours has ended
        self._fetching = asyncio.Lock()
        self._loops: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        await super().start()
        self._commit_mode = self._db.value("SHOW synchronous_commit")
        await self._pool.open_async()
        self._worker = await self._jobs.register_worker()
        listening = asyncio.Event()
        self._loops = [asyncio.create_task(self._fetch()), asyncio.create_task(self._listen(listening))]
        await listening.wait()  # or the first turn's events would reach nobody

    def wake(self, lane: str, key: str) -> None:
        lock = _lock_of(lane, key)
        with self._db.transaction():
            if not self._db.row(WAITING, lock):
                job = Job(queue=lane, lock=lock, queueing_lock=None, task_name="drain", task_kwargs={"key": key})
                try:
                    self._deferrer.defer_job(job, connection=self._db.connection())
                except procrastinate.exceptions.ConnectorException as error:
                    raise StoreError(f"{self._db.where} failed: {error.__cause__}") from None

    async def flush(self) -> None:
        """One commit that waits for the disk covers all before it, so callers share it and the loop is not held up."""
        if not self._loops:
            return  # nothing is lazy in a gateway that is not running
        wanted = self._flushes_begun + 1
        async with self._flushing:
            if self._flushes_done < wanted:
                self._flushes_begun += 1
                try:
                    await self._pool.execute_query_async(FLUSH, mode=self._commit_mode)
                except FAILURES as error:
                    raise StoreError(f"{self._db.where} failed: {error.__cause__ or error}") from None
                self._db.sync()  # it shows that the server has not restarted since those commits
                self._flushes_done = self._flushes_begun

    async def sweep(self, keys: Iterable[Key]) -> None:
        self._renew_worker()
        self._drop_orphans()
        if keys := list(keys):
            locks = {lock for (lock,) in self._db.rows("SELECT lock FROM procrastinate_jobs")}
            for lane, key in keys:
                if _lock_of(lane, key) not in locks:
                    self.wake(lane, key)

    def _renew_worker(self) -> None:
        """Show that we are alive, and register again if we were taken for dead."""
        if not self._db.run("UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = ?", self._worker):
            self._worker = self._db.value("INSERT INTO procrastinate_workers DEFAULT VALUES RETURNING id")

    def _drop_orphans(self) -> None:
        """Free the locks of jobs that nobody is running: a dead worker's, and ours that were lost with a connection."""
        db = self._db
        db.run(f"DELETE FROM procrastinate_workers WHERE last_heartbeat < now() - interval '{LEASE_SECONDS} seconds'")
        running = [int(job_id) for _, job_id in self.tasks]
        db.run(DROP_ORPHANS, self._worker, running, self._suspects)
        mine = db.rows("SELECT id FROM procrastinate_jobs WHERE status = 'doing' AND worker_id = ?", self._worker)
        self._suspects = [job_id for (job_id,) in mine]

    async def _listen(self, listening: asyncio.Event) -> None:
        while True:
            with contextlib.suppress(psycopg.Error):
                async with await psycopg.AsyncConnection.connect(self._db.conninfo, autocommit=True) as connection:
                    await connection.execute(f"LISTEN {SIGNALS_CHANNEL}; LISTEN {JOBS_CHANNEL}".encode())
                    listening.set()
                    async for notice in connection.notifies():
                        if notice.channel == SIGNALS_CHANNEL:
                            self.signals.dispatch(*notice.payload.split("\n", 1))
                        elif json.loads(notice.payload).get("type") == "job_inserted":
                            self._may_fetch.set()
            listening.set()  # a failure must not hold up the start
            await asyncio.sleep(POLL_SECONDS)

    def _lanes_with_room(self) -> list[str]:
        busy = [lane for lane, _ in self.tasks]
        return [lane for lane, width in self.widths.items() if busy.count(lane) < width and lane not in self.closed]

    async def _next_job(self) -> Job | None:
        lanes = self._lanes_with_room()
        return await self._jobs.fetch_job(lanes, self._worker) if lanes else None

    async def _fetch(self) -> None:
        while True:
            self._may_fetch.clear()
            try:
                async with self._fetching:
                    while job := await self._next_job():
                        task = asyncio.create_task(self._run(job), context=contextvars.Context())
                        self.tasks[job.queue, str(job.id)] = task
            except FAILURES as error:
                log.warning("Cannot fetch work: %s", error.__cause__ or error)
                await asyncio.sleep(POLL_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._may_fetch.wait()

    async def _run(self, job: Job) -> None:
        key = str(job.task_kwargs["key"])
        try:
            for _ in range(STEPS):
                if not await self.step(job.queue, key):
                    break
            else:
                self.wake(job.queue, key)
        except StoreError:
            pass  # the next sweep finds what is left
        finally:
            try:
                with contextlib.suppress(*FAILURES):
                    await self._jobs.finish_job(job, Status.SUCCEEDED, delete_job=True)
            finally:
                self.tasks.pop((job.queue, str(job.id)), None)  # after a crash, the server may give an id twice
                self._may_fetch.set()

    async def finish(self, lanes: Iterable[str], seconds: float, *, drain: bool = False) -> None:
        lanes = list(lanes)
        deadline = time.monotonic() + seconds
        with contextlib.suppress(StoreError):
            while drain and time.monotonic() < deadline and self._db.row(UNFINISHED, lanes, self._worker):
                await asyncio.sleep(0.05)
        self.closed |= set(lanes)
        with contextlib.suppress(TimeoutError):  # a job that is on its way here must be waited for too
            async with asyncio.timeout(1), self._fetching:
                pass
        await super().finish(lanes, max(deadline - time.monotonic(), 0))

    async def close(self) -> None:
        with contextlib.suppress(StoreError):
            await self.flush()
        for task in self._loops:
            task.cancel()
        await asyncio.gather(*self._loops, return_exceptions=True)
        self._loops = []
        with contextlib.suppress(*FAILURES):
            await self._jobs.unregister_worker(self._worker)
        await self._pool.close_async()
        await super().close()
