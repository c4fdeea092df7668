"""A journal, cut into turns, and each turn into what its agent and its sub-agents did."""

from typing import Any

from msgspec import Struct, structs

from roundel.base.messages import Message, ToolResult, User
from roundel.harness.approvals import OVERTAKEN
from roundel.harness.gate import UNKNOWN
from roundel.journal.conversation import Conversation
from roundel.journal.entries import Asked, Decided, Ended, Noted, Record, Started
from roundel.journal.journal import Journal, Writer
from roundel.result import Stop

INTERRUPTIONS = (Stop.cancelled, Stop.budget, Stop.approval, Stop.context_full)


class Take(Struct):
    """One agent's part in one turn."""

    system: str = ""
    tools: dict[str, int] = {}
    messages: list[Message] = []
    results: dict[str, ToolResult] = {}
    started: set[str] = set()
    decisions: dict[str, list[Decided | None]] = {}  # by call, one for each time that approval was asked for
    reasons: set[str] = set()  # why it was interrupted, each time that it was
    ending: str = ""
    was_interrupted: bool = True

    def after(self, played: list[Message]) -> "Take":
        return structs.replace(self, messages=self.messages[len(played) :])

    def was_cut_off(self, call_id: str) -> bool:
        """The run was interrupted before the gate had dealt with this call."""
        result = self.results[call_id]
        return result.is_error and any(result.text.startswith(f"Not run: {reason}") for reason in self.reasons)

    def was_overtaken(self, call_id: str) -> bool:
        """Something else happened before anyone could be asked to approve this call."""
        return call_id not in self.results or self.was_cut_off(call_id) or OVERTAKEN in self.results[call_id].text

    def passed_gate(self, call_id: str) -> bool:
        return call_id in self.started or self.was_cut_off(call_id)

    def completed(self, call_id: str) -> bool:
        result = self.results.get(call_id)
        return (
            call_id in self.started
            and result is not None
            and UNKNOWN not in result.text
            and not self.was_cut_off(call_id)
        )

    def approved(self, call_id: str) -> bool:
        return call_id in self.decisions and call_id in self.started and call_id in self.results


class Turn(Struct):
    number: int = 0
    question: User = User("")
    history: list[Message] = []
    setup: Any = None
    noted: list[Noted] = []  # by hooks, up to the end of this turn
    takes: dict[str, Take] = {}  # by branch


def turns_of(records: list[Record]) -> list[Turn]:
    Journal("replay", records)  # refuses a damaged one
    journal, turns = Journal("replay"), list[Turn]()
    journal.writer = Writer()
    asked: dict[str, str] = {}
    for record in records:
        entry = record.entry
        if isinstance(entry, User) and not entry.note and not record.branch:
            _close(turns, journal)
            turns.append(Turn(len(turns) + 1, entry, list(journal.root.messages), journal.root.began.setup))
        journal.append(entry, record.branch)
        if not turns:
            continue
        conversation = journal.branches[record.branch]
        if record.branch not in turns[-1].takes:
            turns[-1].takes[record.branch] = Take(conversation.system, conversation.tools)
        take = turns[-1].takes[record.branch]
        if isinstance(entry, Started):
            take.started.add(entry.call_id)
        elif isinstance(entry, Asked) and entry.asker:
            asked[entry.id] = entry.call_id
            take.decisions.setdefault(entry.call_id, []).append(None)
        elif isinstance(entry, Decided) and asked.get(entry.id) in take.decisions:
            take.decisions[asked[entry.id]][-1] = entry
        elif isinstance(entry, Ended):
            _end(take, entry, conversation)
    _close(turns, journal)
    return turns


def _end(take: Take, ended: Ended, conversation: Conversation) -> None:
    text = conversation.messages[-1].text if ended.text is None else ended.text
    take.ending, take.was_interrupted = f"{ended.stop}: {text}", ended.stop in INTERRUPTIONS
    if take.was_interrupted:
        take.reasons.add(ended.reason)


def _close(turns: list[Turn], journal: Journal) -> None:
    if turns:
        turns[-1].noted = [record.entry for record in journal.records if isinstance(record.entry, Noted)]
    for branch, take in turns[-1].takes.items() if turns else ():
        conversation = journal.branches[branch]
        # A call that is still open has no result to compare, and neither has any after it.
        messages = conversation.messages[conversation.question :]
        while conversation.open and isinstance(messages[-1], ToolResult):
            messages.pop()
        take.messages, take.results = messages, {result.call_id: result for _, result in conversation.steps}
