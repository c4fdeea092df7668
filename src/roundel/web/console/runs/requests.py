"""What the model was sent for each of its replies, rebuilt from the journal as the context guard built it."""

from collections.abc import Iterator

from msgspec import Struct

from roundel.base.messages import Message, Reply, ToolResult, User
from roundel.guards.context.view import READER, View, longest_result
from roundel.journal.conversation import Conversation
from roundel.journal.entries import Record
from roundel.journal.journal import Journal
from roundel.web.console.runs.timeline import Round, Turn


class SentMessage(Struct, omit_defaults=True):
    role: str
    text: str
    label: str = ""  # a result's tool, or a note's kind
    calls: list[str] = []
    files: list[str] = []
    trimmed: bool = False


class SentRequest(Struct):
    system: str
    tools: list[str]
    messages: list[SentMessage]


class Packed(Struct):
    """Every request of a session. Between two trims, each one's messages begin the next one's, and are kept once."""

    texts: list[SentRequest] = []
    rounds: dict[int, tuple[int, int]] = {}  # by a reply's record: which of `texts`, and how many of its messages


def request_for(record: int, records: list[Record], turns: list[Turn]) -> SentRequest | None:
    views = _views(records[: record + 1], turns)
    return next((_request(conversation, view) for n, conversation, view in views if n == record), None)


def pack(records: list[Record], turns: list[Turn]) -> Packed:
    packed, places = Packed(), dict[tuple[View, str, tuple[str, ...]], int]()
    for n, conversation, view in _views(records, turns):
        place = places.setdefault((view, conversation.system, tuple(_tools(conversation, view))), len(places))
        if place == len(packed.texts):
            packed.texts.append(_request(conversation, view))
        known = packed.texts[place].messages
        known += _shown(view.messages[len(known) :], conversation)
        packed.rounds[n] = place, len(known)
    return packed


def _views(records: list[Record], turns: list[Turn]) -> Iterator[tuple[int, Conversation, View]]:
    """How things stood just before each reply."""
    journal, views, windows = Journal(""), dict[str, View](), dict(_windows(turns))
    for record in records:
        if record.n in windows:
            conversation, view = journal.branch(record.branch), views.get(record.branch)
            longest = longest_result(windows[record.n])
            if view is None or view.trim is not conversation.trim or view.longest != longest:
                view = views[record.branch] = View(conversation.messages, conversation.trim, longest)
            view.extend(conversation.messages)
            yield record.n, conversation, view
        journal.extend([record])


def _windows(turns: list[Turn]) -> Iterator[tuple[int, int]]:
    for step in (step for turn in turns for step in turn.steps if isinstance(step, Round)):
        yield step.record, step.window
        for call in step.calls:
            yield from _windows(call.runs)


def _request(conversation: Conversation, view: View) -> SentRequest:
    return SentRequest(conversation.system, _tools(conversation, view), _shown(view.messages, conversation))


def _tools(conversation: Conversation, view: View) -> list[str]:
    return [*conversation.tools, *[READER] * bool(view.hides_results and conversation.ids)]


def _shown(messages: list[Message], conversation: Conversation) -> list[SentMessage]:
    whole = set(map(id, conversation.messages))
    return [
        SentMessage(
            message.role,
            message.text,
            message.name if isinstance(message, ToolResult) else message.note if isinstance(message, User) else "",
            [f"{call.name} {call.arguments}" for call in message.calls] if isinstance(message, Reply) else [],
            [] if isinstance(message, Reply) else [each.name or each.media_type for each in message.attachments],
            id(message) not in whole,
        )
        for message in messages
    ]
