"""A recorded session as an offline test: its replies are played to today's agent, and the two are compared."""

import copy
import difflib
import functools
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct

from roundel.agent.agent import Agent
from roundel.base.errors import UsageError, nearest
from roundel.base.messages import Message, Reply, ToolResult
from roundel.base.text import clip
from roundel.config.setup import Setup
from roundel.guards.context.reader import reader
from roundel.harness.gate import NO_SUCH_TOOL
from roundel.harness.hooks import Change, Halt, Hook
from roundel.harness.run import Run
from roundel.harness.tool import Tool, ToolOutput
from roundel.journal.entries import Asked, Record
from roundel.journal.journal import branch_of
from roundel.journal.jsonl import parse
from roundel.journal.sessions import Sessions
from roundel.models.model import Price, Request
from roundel.result import Call, Result, Stop
from roundel.testing.recorded_turns import Take, Turn, turns_of

WOULD_RUN = "(the call passes the gate, and would run)"


class Difference(Struct, frozen=True):
    turn: int
    round: int
    agent: str
    what: str
    recorded: str
    now: str

    def __str__(self) -> str:
        changes = difflib.unified_diff(
            self.recorded.splitlines(), self.now.splitlines(), "recorded", "now", n=1, lineterm=""
        )
        lines = [f"  {clip(line, 400)}" for line in changes if not line.startswith("@@")]
        return "\n".join([f"Turn {self.turn}, round {self.round} of {self.agent}: {self.what} differs.", *lines[:40]])


class Replay(Struct, frozen=True):
    """`differences` has any changes to the prompt, and then the first step at which the runs part."""

    turns: int
    rounds: int
    differences: list[Difference]

    @property
    def ok(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        return (
            "\n".join(map(str, self.differences))
            or f"The same as recorded (turns: {self.turns}, rounds: {self.rounds})."
        )


class Recorded:
    """A model that gives a run's recorded replies."""

    name, context_window, price = "replay", 10**9, Price(0, 0)

    def __init__(self, take: Take | None = None) -> None:
        self._replies = iter([m for m in take.messages if isinstance(m, Reply)] if take else ())

    async def reply(self, request: Request) -> Reply:
        return next(self._replies)


class Player(Hook):
    """Follows one turn into its sub-agents, so that none of them reaches a model or, unasked, a tool."""

    inherited = True

    def __init__(self, live: Collection[str] | bool, prompt: bool) -> None:
        self._live, self._prompt = live, prompt
        self.changes: dict[tuple[str, str], Difference] = {}  # to the prompt
        self.parting: Difference | None = None
        self.turn = Turn()
        self.rounds = 0

    def on_start(self, run: Run) -> Halt | None:
        take = self.turn.takes.get(run.branch) if run.branch or not run.parent else None
        if take is None:
            return self._part(
                run, "a sub-agent's task", "(none like it is recorded)", run.inbox[0].text if run.inbox else ""
            )
        run.state[self] = take
        for noted in (
            self.turn.noted if run.inbox and not run.parent else ()
        ):  # a tool that does not run cannot note them
            run.record(noted)
        run.model = Recorded(take.after(run.messages[run.conversation.question :] if not run.inbox else []))
        # The recording may have paged through a long result, which nothing shortens here.
        run.tools = {name: self._stand_in(tool) for name, tool in {reader.name: reader, **run.tools}.items()}
        if self._prompt:
            self._compare_prompt(run, take)
        return None

    def _compare_prompt(self, run: Run, take: Take) -> None:
        before, now = take.tools, run.agent.offer
        tools = "\n".join(sorted(name + " (changed)" * (before.get(name, sum_) != sum_) for name, sum_ in now.items()))
        for what, old, new in [
            ("the system prompt", take.system, run.agent.system),
            ("the set of tools", "\n".join(sorted(before)), tools),
        ]:
            if old != new:
                self.changes.setdefault(
                    (run.agent.name, what), Difference(self.turn.number, 1, run.agent.name, what, old, new)
                )

    def _is_live(self, tool: Tool, run: Run, call_id: str) -> bool:
        """Even a live tool runs only where it ran, and ended, in the recording. So does a sub-agent."""
        start = branch_of(run.branch, call_id, "")
        inner = [take for branch, take in self.turn.takes.items() if branch.startswith(start)] if tool.agent else []
        if tool is reader or not run.state[self].completed(call_id):
            return False
        if tool.agent:
            return bool(inner) and not inner[0].was_interrupted
        return self._live if isinstance(self._live, bool) else tool.name in self._live

    def _stand_in(self, tool: Tool) -> Tool:
        """The tool with today's schema and approval, and the recorded result in place of its function."""

        async def recorded(take: Take, call_id: str) -> ToolOutput:
            result = take.results.get(call_id)
            if result is None or not take.passed_gate(call_id):
                return ToolOutput(WOULD_RUN)
            return ToolOutput(result.text, result.data, result.attachments, result.is_error)

        def bind(values: dict[str, Any], run: Run, call_id: str) -> Any:
            if self._is_live(tool, run, call_id):
                return tool.bind(values, run, call_id)
            return functools.partial(recorded, run.state[self], call_id)

        stand_in = copy.copy(tool)
        stand_in.bind = bind  # type: ignore[method-assign]
        return stand_in

    def before_model(self, request: Request, run: Run) -> Halt | None:
        take: Take = run.state[self]
        if halt := self._compare(run, take):
            return halt
        if any(
            isinstance(message, Reply) for message in take.after(run.messages[run.conversation.question :]).messages
        ):
            self.rounds += 1
            return None
        if take.was_interrupted:
            return Halt("The recording ends here.", Stop.cancelled)
        return self._part(run, "the end of the run", take.ending, "(another request)")

    def after_tool(self, call: Call, run: Run) -> Change | None:
        """A recorded result has been through the hooks once already."""
        take: Take | None = run.state.get(self)
        tool, result = run.agent.tools.get(call.name), take and take.results.get(call.id)
        if not (take and result):
            return None
        if call.id not in run.conversation.started:
            # The list of tools in such an error depends on whether a trim had added the reader by then.
            both_unknown = tool is None and result.text.startswith(NO_SUCH_TOOL)
            return Change(result.text) if both_unknown or take.was_cut_off(call.id) else None
        is_live = tool and self._is_live(tool, run, call.id)
        return Change(result.text) if take.passed_gate(call.id) and not is_live else None

    def on_end(self, result: Result, run: Run) -> None:
        take: Take | None = run.state.get(self)
        if take is None or result.stop is Stop.approval or self._compare(run, take) or take.was_interrupted:
            return
        if (ending := f"{result.stop}: {result.text}") != take.ending:
            self._part(run, "the end of the run", take.ending, ending)

    def _compare(self, run: Run, take: Take) -> Halt | None:
        conversation = run.conversation
        for old, new in zip(take.messages, run.messages[conversation.question :], strict=False):
            if _shown(old) != _shown(new):
                what = f"the result of {new.name}" if isinstance(new, ToolResult) else f"the {new.role}'s message"
                return self._part(run, what, _shown(old), _shown(new))
        for call_id in conversation.started:
            if take.approved(call_id) and call_id not in conversation.asked:
                return self._part(
                    run, f"the approval of {take.results[call_id].name}", "a person was asked", "nobody is"
                )
        return Halt("The replay has parted.") if self.parting else None

    def _part(self, run: Run, what: str, recorded: str, now: str) -> Halt:
        self.parting = self.parting or Difference(
            self.turn.number, max(run.rounds, 1), run.agent.name, what, recorded, now
        )
        return Halt("The replay has parted.")

    def decide(self, sessions: Sessions, result: Result) -> bool:
        """Give each waiting call its recorded decision. False if the turn cannot go on."""
        waiting = {
            r.entry.id: (r.branch, r.entry.call_id) for r in sessions.records("replay") if isinstance(r.entry, Asked)
        }
        for pending in result.pending:
            branch, call_id = waiting[pending.id]
            times, decisions = (
                list(waiting.values()).count((branch, call_id)),
                self.turn.takes[branch].decisions.get(call_id, []),
            )
            if times > len(decisions) and not self.turn.takes[branch].was_overtaken(call_id):
                what = f"the approval of {pending.name}"
                self.parting = self.parting or Difference(
                    self.turn.number, result.rounds, pending.agent, what, "nobody was asked", "a person is"
                )
                return False
            decided = decisions[times - 1] if times <= len(decisions) else None
            if decided is None or not decided.by:  # it was withdrawn, or is waiting still
                return False
            sessions.decide(pending, decided)
        return bool(result.pending)


def _shown(message: Message) -> str:
    calls = [f"{call.name} {call.arguments}" for call in message.calls] if isinstance(message, Reply) else []
    return "\n".join(["error: " * getattr(message, "is_error", False) + message.text, *calls])


def replay(
    recording: str | os.PathLike[str] | list[Record],
    agent: Agent | None = None,
    *,
    live: Collection[str] | bool = False,
    prompt: bool = True,
    deps: Any = None,
) -> Replay:
    """Play a session's replies to an agent. No model is asked, and no tool runs unless `live` says so.

    Args:
        recording: An exported session's file, or `sessions.records(id)`.
        agent: Today's agent. For a session of the command line, it is rebuilt from the recorded options by default.
        live: The tools that really run, by name, or True for all. The others give their recorded results.
        prompt: Whether a changed system prompt or tool description counts as a difference.
        deps: For the tools that run.
    """
    records = recording if isinstance(recording, list) else parse(Path(recording).read_bytes(), str(recording))[1]
    turns = turns_of(records)
    if not turns:
        raise UsageError("The session has no turn to replay.")
    if agent is None:
        if turns[-1].setup is None:
            raise UsageError("The session was run from Python, so its agent must be named.")
        with Setup().over(turns[-1].setup).build(Recorded()) as built:
            return replay(records, built, live=live, prompt=prompt, deps=deps)
    live = [live] if isinstance(live, str) else live
    called = sorted(
        {r.name for turn in turns for take in turn.takes.values() for r in take.results.values()} | set(agent.tools)
    )
    for name in set() if isinstance(live, bool) else set(live) - set(called):
        raise UsageError(f"There is no tool {name!r} to run live.{nearest(name, called)}")
    player = Player(live, prompt)
    for player.turn in turns:
        today = agent.replace(model=Recorded(), hooks=[*agent.hooks, player], store=None)
        question = player.turn.question
        result = today.run(
            question.text, files=question.attachments, history=player.turn.history, session="replay", deps=deps
        )
        while player.decide(today.sessions, result):
            result = today.resume("replay", deps=deps)
        if player.parting:
            break
    return Replay(player.turn.number, player.rounds, [*player.changes.values(), *filter(None, [player.parting])])


def assert_replays(
    recording: str | os.PathLike[str] | list[Record], agent: Agent | None = None, **options: Any
) -> None:
    """For a test: `replay`, failing with the first place where the runs part."""
    __tracebackhide__ = True
    if not (outcome := replay(recording, agent, **options)).ok:
        raise AssertionError(str(outcome))
