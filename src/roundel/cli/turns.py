"""Running turns from the command line."""

import contextlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import msgspec

from roundel.agent.agent import Agent
from roundel.base.errors import ModelError, UsageError
from roundel.base.extras import needs_extra
from roundel.cli.approvals import NoAnswer, ask_inline, show_pending
from roundel.cli.output import (
    EXIT_CANCELLED,
    EXIT_STOPPED,
    EXIT_WAITING,
    default_store,
    diverted,
    print_json,
    store_flag,
    warn,
)
from roundel.cli.watch import Watch
from roundel.config.setup import Setup
from roundel.harness.hooks import Hook
from roundel.journal.journal import Journal
from roundel.journal.sessions import Sessions
from roundel.journal.store import MemoryStore, check_session_id, new_session_id
from roundel.result import Pending, Result, Stop

EXITS = {Stop.answer: 0, Stop.approval: EXIT_WAITING, Stop.cancelled: EXIT_CANCELLED}


class Retries(logging.Handler):
    """A wait for a provider should not look like a hang."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(f"  {record.getMessage()}", fg="yellow")


def with_store(agent: Agent, store: str | None) -> Agent:
    """A user's own agent keeps its store, if it has one and no other is named."""
    return (
        agent.replace(store=default_store(store)) if store or isinstance(agent.sessions.store, MemoryStore) else agent
    )


def ready(agent: Agent, store: str | None) -> Agent:
    """A local model loads before the run, so that a download is not counted as the model's time."""
    agent = with_store(agent, store)
    agent.model.load()
    return agent


def _tracing() -> Hook:
    """Spans go where the standard OTEL_ variables say."""
    from roundel.guards.tracing import Tracing

    with needs_extra("otel"):
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return Tracing(
        provider, content=os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower() == "true"
    )


class Turns:
    """An agent and a session, as the options name them."""

    def __init__(self, out: TextIO, *, store: str | None, session: str | None, last: bool, **options: Any) -> None:
        self._out, self._quiet, self._as_json = out, options.pop("quiet"), options.pop("as_json")
        tracing = [_tracing()] if options.pop("trace") else []
        first_hooks = options.pop("first_hooks", {})  # for a session that has recorded none
        if session and last:
            raise UsageError("Give --session or --continue, not both.")
        setup = Setup(**options)
        # A user's own agent may bring a store, and the session must be looked for there.
        own = with_store(setup.over().build(), store) if setup.agent else None
        sessions = own.sessions if own else Sessions(default_store(store))
        if last:
            session = next((info.id for info in sessions.list(1)), None)
            if session is None:
                raise UsageError("There is no session to continue yet. Leave out --continue.")
        self.session = new_session_id() if session is None else check_session_id(session)
        records = sessions.store.read(self.session)
        conversation = Journal(self.session, records).root
        recorded = conversation.began.setup
        self.exists, self.from_python = bool(records), bool(records) and recorded is None and not setup.agent
        if self.from_python and conversation.open:  # another agent would answer those calls with "no such tool"
            raise self.needs_its_agent()
        whole = setup.over(recorded)
        whole.hooks = whole.hooks or first_hooks
        if own and whole != setup.over():
            own.close()
            own = None
        self._make: Callable[[], Agent] = lambda: ready(own or whole.build(), store)
        self._hooks = tracing
        self._agent: Agent | None = None
        self._unread = ""
        self.sessions = sessions

    def needs_its_agent(self) -> UsageError:
        return UsageError(f"Session {self.session!r} was run from Python. Name its agent with --agent MODULE:NAME.")

    @property
    def agent(self) -> Agent:
        if not self._agent:
            agent = self._make()
            self._agent = agent.replace(hooks=[*agent.hooks, *self._hooks]) if self._hooks else agent
        return self._agent

    @property
    def grounding(self) -> Any:
        """The agent's `Grounded` hook, if it has one. Most agents have not, and need not load it to find out."""
        module = sys.modules.get("roundel.grounded")
        return next((hook for hook in self.agent.hooks if module and isinstance(hook, module.Grounded)), None)

    def take(self, prompt: str | None, files: tuple[str, ...] = ()) -> Result:
        """One run; with no prompt, a resume. Ctrl-C gives the cancelled result."""
        agent, watch = self.agent, Watch(self._out, quiet=self._quiet, as_json=self._as_json)
        try:
            if prompt is None:
                result = agent.resume(self.session, on_event=watch)
            else:
                result = agent.run(prompt, session=self.session, files=files, on_event=watch)
        except ModelError as error:
            error.add_note(
                f"The work so far is kept. To go on: roundel sessions resume {self.session}{store_flag(agent.sessions)}"
            )
            raise
        except KeyboardInterrupt as interrupt:
            if not hasattr(interrupt, "result"):
                raise
            result = interrupt.result
        watch.finish(result)
        if (grounded := self.grounding) and not self._as_json and not self._quiet:
            from roundel.cli.citations import show_citations

            show_citations(result, grounded.collection)
        return result

    def converse(self, prompt: str | None) -> Result:
        """A run, with each approval or question put to the person at the keyboard."""
        result = self.take(prompt)
        while self._decide(result.pending):
            result = self.take(None)
        return result

    def _decide(self, waiting: list[Pending]) -> bool:
        """Whether the person decided any of them."""
        try:
            return sum(ask_inline(self.agent.sessions, pending) for pending in waiting) > 0
        except NoAnswer as message:
            self._unread = str(message)
            return False

    def chat(self) -> Result | None:
        result, interactive = None, sys.stdin.isatty()
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (gives `input` line editing and history)
        if interactive:
            warn(
                f"Chatting with {self.agent.model.name}. Ctrl-C cancels a turn, /new starts afresh, /exit ends.",
                dim=True,
            )
            if self.exists and self._decide(self.sessions.pending(self.session)):
                result = self.converse(None)
        while (line := self._read(interactive)) not in (None, "/exit", "/quit"):
            if line == "/new":
                self.session = new_session_id()
            elif line:
                try:
                    result = self.converse(line)
                except (ModelError, KeyboardInterrupt) as error:
                    if not interactive:
                        raise
                    warn(f"Error: {error}" if isinstance(error, ModelError) else "", fg="red")
        return result

    def _read(self, interactive: bool) -> str | None:
        if self._unread:
            line, self._unread = self._unread, ""
            return line
        try:
            return input("> " * interactive).strip()
        except (EOFError, KeyboardInterrupt):
            warn("", nl=interactive)
            return None


@contextlib.contextmanager
def turns(**options: Any) -> Iterator[Turns]:
    """While it lasts, whatever a tool or a hook prints goes to standard error, and not into the answer."""
    log = logging.getLogger("roundel")
    log.addHandler(Retries())
    log.setLevel(logging.WARNING if options["quiet"] else logging.INFO)
    log.propagate = False
    with diverted() as out:
        yield Turns(out, **options)


def report(result: Result) -> dict[str, Any]:
    return {
        "text": result.text,
        "stop": result.stop,
        "reason": result.reason,
        "rounds": result.rounds,
        "calls": [
            {key: getattr(c, key) for key in ("id", "name", "arguments", "result", "is_error")} for c in result.calls
        ],
        "usage": {**msgspec.structs.asdict(result.usage), "total_tokens": result.usage.total_tokens},
        "session": result.session,
        "pending": result.pending,
        **({} if isinstance(result.output, str) else {"output": result.output}),
    }


def conclude(taken: Turns, result: Result | None, as_json: bool) -> int:
    """Print what is left to print, and give the exit code."""
    if as_json and result and taken.grounding:
        from roundel.cli.citations import citations

        print_json(report(result) | citations(result))
    elif as_json:
        print_json(result and report(result))
    elif result and result.pending:
        for pending in result.pending:
            show_pending(pending, err=True)
        flag = store_flag(taken.agent.sessions)
        warn(
            f"Decide with `roundel approvals{flag}`, then run: roundel sessions resume {result.session}{flag}", dim=True
        )
    return EXITS.get(result.stop, EXIT_STOPPED) if result else 0
