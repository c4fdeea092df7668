"""A session's journal, retold as turns, rounds and calls on a timeline."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from roundel.base.messages import Reply, ToolResult, Usage, User
from roundel.base.text import to_json
from roundel.journal import entries
from roundel.journal.conversation import CLOSING, NO_TRIM
from roundel.journal.entries import Record, Trimmed, status_after
from roundel.journal.journal import Journal
from roundel.models.cost import Charge, usd_of
from roundel.models.model import DEFAULT_WINDOW
from roundel.models.vendors import known_window
from roundel.web.console.sources import CHECK

Windows = Mapping[str, int]  # tokens, by model


class CallStep(Struct):
    """Times are seconds that the session has run, so they leave out its waits for a person."""

    name: str
    arguments: str
    start: float
    end: float
    state: Literal["open", "waiting", "done", "error", "dropped"] = "open"
    ran_with: str = ""  # the arguments, if a hook or a person changed them
    result: str = ""
    rest_at: int | None = None  # the record that has the whole result, if it is cut short here
    decisions: list[str] = []
    runs: "list[Turn]" = []  # of sub-agents


class Round(Struct, tag="round"):
    record: int
    number: int  # 0 for a closing request
    fork: int  # the session's replies up to this one; 0 in a sub-agent
    start: float
    end: float
    model: str
    text: str
    reasoning: str
    finish: str
    usage: Usage
    usd: Decimal | None
    window: int
    window_assumed: bool
    calls: list[CallStep]


class Aside(Struct, tag="aside"):
    """What the harness did between rounds."""

    kind: Literal["note", "trim", "passed", "failed", "request"]
    title: str
    text: str = ""


class Turn(Struct):
    agent: str
    question: str
    files: list[str]
    at: float
    start: float
    end: float
    steps: list[Round | Aside] = []
    stop: str = "unfinished"
    reason: str = ""
    answer: str = ""
    check: dict[str, Any] | None = None
    usage: Usage = Usage()  # with that of its sub-agents, as is the cost
    usd: Decimal | None = Decimal(0)


class Story(Struct):
    session: str
    status: str
    turns: list[Turn]


def story_of(session: str, records: list[Record], windows: Windows, longest: int | None = None) -> Story:
    """Results are cut at `longest` characters."""
    Journal(session, records)  # refuses a damaged one
    story = Story(session, status_after(records[-1]) if records else "empty", [])
    clock, tellers = _Clock(), dict[str, _Teller]()
    for record in records:
        if record.branch not in tellers:
            above, _, last = record.branch.rpartition("/")
            parent = tellers[above] if record.branch else None
            turns = parent.calls[last.rpartition("#")[0]].runs if parent else story.turns
            tellers[record.branch] = _Teller(parent, turns, windows, longest)
        tellers[record.branch].tell(record, clock.read(record))
    return story


class _Clock:
    """It stands still between runs, or a day's wait for an approval would leave no room on the timeline."""

    def __init__(self) -> None:
        self._last = self._seconds = 0.0
        self._is_running = False

    def read(self, record: Record) -> float:
        entry, own = record.entry, not record.branch
        if own and isinstance(entry, entries.Began):
            self._is_running = True
        elif self._is_running:
            self._seconds += max(record.at - self._last, 0)
            self._is_running = not (own and isinstance(entry, entries.Ended | entries.Failed))
        self._last = record.at
        return round(self._seconds, 4)


class _Teller:
    """Follows one agent's records: the session's own, or a sub-agent's."""

    def __init__(self, parent: "_Teller | None", turns: list[Turn], windows: Windows, longest: int | None) -> None:
        self.parent, self.turns, self._windows, self._longest = parent, turns, windows, longest
        self.calls: dict[str, CallStep] = {}
        self.turn = Turn("", "", [], 0, 0, 0)
        self._asked: dict[str, CallStep] = {}
        self._began, self._trim = entries.Began(), NO_TRIM
        self._before, self._said, self._closing = 0.0, "", False
        self._rounds = self._replies = 0

    def tell(self, record: Record, now: float) -> None:
        entry = record.entry
        match entry:
            case entries.Began():
                self._began = entry
            case User(note=""):
                self._begin(entry, record.at, now)
            case User():
                self._closing |= entry.note in CLOSING
                self.turn.steps.append(Aside("note", "The harness told the model", entry.text))
            case Reply():
                self._reply(entry, record, now)
            case entries.Started() | ToolResult() | entries.Asked() | entries.Decided():
                self._call(entry, record.n, now)
            case Trimmed():
                self.turn.steps.append(_trim(self._trim, entry))
                self._trim = entry
            case entries.Spent():
                self._charge(entry, record.at)
                used = f"{entry.usage.total_tokens:,} tokens on {entry.model}"
                self.turn.steps.append(Aside("request", f"Another request ({entry.purpose})", used))
            case entries.Checked(passed=True):
                self.turn.steps.append(Aside("passed", f"{entry.by} passed the answer"))
            case entries.Checked():
                self.turn.steps.append(Aside("failed", f"{entry.by} did not pass the answer", entry.reason))
            case entries.Noted() if entry.kind == CHECK:
                self.turn.check = entry.value
            case entries.Ended():
                self.turn.stop, self.turn.reason = entry.stop.value, entry.reason
                self.turn.answer = self._said if entry.text is None else entry.text
            case entries.Failed():
                if not self.turns or self.turn.stop == "answer":  # before its question was recorded
                    self._begin(User(""), record.at, now)
                self.turn.stop, self.turn.reason = "error", entry.error
        self._before = now
        for teller in self._upwards():
            teller.turn.end = now

    def _upwards(self) -> Iterator["_Teller"]:
        yield self
        if self.parent:
            yield from self.parent._upwards()

    def _begin(self, message: User, at: float, now: float) -> None:
        files = [each.name or each.media_type for each in message.attachments]
        self.turn, self._rounds, self._closing = Turn(self._began.agent, message.text, files, at, now, now), 0, False
        self.turns.append(self.turn)

    def _reply(self, reply: Reply, record: Record, now: float) -> None:
        calls = {call.id: CallStep(call.name, call.arguments, now, now) for call in reply.calls}
        self.calls |= calls
        self._rounds, self._replies, self._said = self._rounds + 1, self._replies + 1, reply.text
        dropped = [CallStep(call.name, call.arguments, now, now, "dropped") for call in reply.dropped]
        window = self._window(reply.model)
        self.turn.stop = "unfinished"
        self.turn.steps.append(
            Round(
                record.n,
                number=0 if self._closing else self._rounds,
                fork=0 if self.parent else self._replies,
                start=self._before,
                end=now,
                model=reply.model,
                text=reply.text,
                reasoning=reply.reasoning,
                finish=reply.finish,
                usage=reply.usage,
                usd=self._charge(reply, record.at),
                window=window or DEFAULT_WINDOW,
                window_assumed=not window,
                calls=[*calls.values(), *dropped],
            )
        )

    def _window(self, model: str) -> int | None:
        """The journal has it only once a request has overflowed."""
        if self._trim.window and self._trim.model == model:
            return self._trim.window
        return self._windows.get(model) or self._windows.get(self._began.model) or known_window(model.partition(":")[2])

    def _charge(self, request: Reply | entries.Spent, at: float) -> Decimal | None:
        usd = usd_of(Charge("", request.model, request.usage, request.usd, at))
        for turn in (teller.turn for teller in self._upwards()):
            turn.usage += request.usage
            turn.usd = None if usd is None or turn.usd is None else turn.usd + usd
        return usd

    def _call(self, entry: entries.Started | ToolResult | entries.Asked | entries.Decided, n: int, now: float) -> None:
        call = self._asked[entry.id] if isinstance(entry, entries.Decided) else self.calls[entry.call_id]
        match entry:
            case entries.Started():
                call.state, call.start = "open", call.start if call.runs else now
                call.ran_with = "" if entry.arguments is None else to_json(entry.arguments)
                self.turn.stop = "unfinished"
            case entries.Asked():
                self._asked[entry.id], call.state = call, "waiting"
                call.decisions.append(f"Asked{f' {entry.reviewer}' if entry.reviewer else ''}: {entry.question}")
            case entries.Decided():
                call.state = "open"
                call.decisions.append(_decision(entry))
            case ToolResult():
                call.state, call.result = "error" if entry.is_error else "done", entry.text[: self._longest]
                call.rest_at = n if len(call.result) < len(entry.text) else None
        call.end = now


def _decision(decided: entries.Decided) -> str:
    what = f"answered “{decided.choice}”" if decided.choice else "approved" if decided.approved else "refused"
    return (f"{decided.by} {what}" if decided.by else "Withdrawn") + (f": {decided.comment}" * bool(decided.comment))


def _trim(old: Trimmed, new: Trimmed) -> Aside:
    changes = {
        f"the first {new.cut} messages became a summary": new.cut != old.cut,
        f"long results were cleared from the first {new.cleared} messages": new.cleared != old.cleared,
        f"results were cut to {new.longest:,} bytes": (new.shortened, new.longest) != (old.shortened, old.longest),
        f"the window proved to be {new.window:,} tokens": new.window != old.window,
        "rejected reasoning was left out": new.unsigned != old.unsigned,
        "rejected files were left out": (new.no_files, new.no_tool_files) != (old.no_files, old.no_tool_files),
    }
    what = "; ".join(change for change, made in changes.items() if made) or "nothing changed"
    return Aside("trim", f"Trimmed: {what}", new.summary * (new.summary != old.summary))
