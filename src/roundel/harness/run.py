"""The state of one run. Hooks read it; whatever must outlive the run goes through `record`."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from roundel.base.messages import Message, Reply, Usage, User
from roundel.base.text import clean, to_json
from roundel.base.threads import call_on
from roundel.harness.execution import Job, current_job
from roundel.harness.hooks import Halt, Hook, Points, points_of
from roundel.harness.listeners import Listener, guarded
from roundel.journal.conversation import Conversation
from roundel.journal.entries import AnyEntry, Noted, Spent
from roundel.journal.journal import Journal
from roundel.models.model import Model
from roundel.result import Stop

if TYPE_CHECKING:
    from roundel.agent.agent import Agent
    from roundel.harness.tool import Tool

CANCELLED = Halt("The run was cancelled.", Stop.cancelled)


class Run:
    # These are set once the run has its session.
    session: str
    journal: Journal
    conversation: Conversation

    def __init__(self, agent: "Agent", inbox: list[User], deps: Any, listener: Listener | None) -> None:
        self.agent, self.inbox = agent, inbox
        self.listener = listener and guarded(self, listener)
        self.emit = self.listener  # a sub-agent's also tells its callers' listeners
        self.listener_error: Exception | None = None
        job = current_job.get()
        # A run that starts inside a tool is a sub-agent's, unless that tool has returned since.
        self.job: Job | None = job if job and (job.abandoned or not job.finished) else None
        self.parent: Run | None = self.job.run if self.job else None
        self.deps: Any = self.parent.deps if self.parent and deps is None else deps
        self.branch = ""
        # A hook may put others in the place of these two, for this run.
        self.model: Model = agent.model
        self.tools: Mapping[str, Tool] = agent.tools
        self.hooks: tuple[Hook, ...] = agent.hooks
        self.points: Points = agent.points
        if self.parent and (more := [h for h in self.parent.hooks if h.inherited and h not in agent.hooks]):
            self.hooks = (*agent.hooks, *more)
            self.points = points_of(agent.guards_around(self.hooks))
        self.error: BaseException | None = None
        self.state: dict[object, Any] = {}  # scratch space for hooks and models, each under a key of its own
        self.halt: Halt | None = None
        self.began = time.monotonic()
        self.jobs: dict[str, Job] = {}
        self.children: set[Run] = set()
        self.in_flight: set[Run] = set()  # this run and its sub-agents, while they wait for a model
        self.cleanups: list[Callable[[], object]] = []  # called last of all, however the run ends
        self.task: asyncio.Task[Any] | None = None
        self.interrupted = False

    @property
    def messages(self) -> list[Message]:
        """The whole conversation so far. Do not change it."""
        return self.conversation.messages

    @property
    def rounds(self) -> int:
        return self.conversation.rounds

    @property
    def usage(self) -> Usage:
        """What this turn has used, with its sub-agents."""
        return self.conversation.usage

    @property
    def address(self) -> tuple[object, str]:
        """Which session this is. Its name does not say, since two stores may each have one of that name."""
        owner = next(run for run in self.upwards() if not run.branch)
        return owner.agent.sessions.store.locks, owner.session

    def upwards(self) -> Iterator["Run"]:
        """This run, the run that called it, and so on."""
        run: Run | None = self
        while run:
            yield run
            run = run.parent

    def record(self, entry: AnyEntry) -> None:
        self.journal.append(entry, self.branch)
        if self.parent and isinstance(entry, Reply | Spent):
            self._charge_other_sessions(Spent("session", entry.model, entry.usage, entry.usd, self.agent.name))

    def _charge_other_sessions(self, spent: Spent) -> None:
        """A sub-agent with a session of its own still spends its caller's budget."""
        for run in self.upwards():
            if run.parent and run.parent.journal is not run.journal and run.parent.journal.writer:
                run.parent.journal.append(spent, run.parent.branch)

    def say(self, text: str, note: str = "hook") -> None:
        """Add a word from the harness to the conversation. No call may be open, so do it in `before_round`."""
        if self.conversation.open:
            raise RuntimeError("A note cannot come between a call and its result. Add it in before_round.")
        self.record(User(clean(text), note=note))

    def keep(self, kind: str, value: object) -> None:
        """Record a value with the session, in its JSON form. It outlasts trims and restarts."""
        self.record(Noted(kind, json.loads(to_json(value))))

    @property
    def holds_text(self) -> bool:
        """Whether a hook here or above must see an answer before anyone else does."""
        return any(hook.holds_text for run in self.upwards() for hook in run.hooks)

    def stop(self, halt: Halt) -> None:
        """Start nothing more, and let what is running finish. The first reason stands."""
        self.halt = self.halt or halt

    def cancel(self, halt: Halt = CANCELLED) -> None:
        """Stop now, sub-agents included. Any thread may call this."""
        runs = [self]
        for run in runs:
            run.stop(halt)
            runs += list(run.children)
            if task := run.task:
                call_on(task.get_loop(), run._interrupt)

    def _interrupt(self) -> None:
        if self.task and not self.interrupted:
            self.interrupted = True
            self.task.cancel()
