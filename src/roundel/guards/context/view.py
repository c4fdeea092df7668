"""What the model sees: the conversation as a `Trimmed` entry shapes it."""

from typing import TypeVar

from msgspec.structs import replace

from roundel.base.messages import Message, Reply, ToolResult, User
from roundel.base.text import clip
from roundel.journal.entries import Trimmed
from roundel.models.tokens import BYTES_PER_TOKEN, byte_length, size_of

READER = "read_earlier_result"
# Clearing a result shorter than this would save next to nothing.
WORTH_CLEARING = 300
SHORTEST_RESULT = 200
LONG_REPLY = 1000
WithFiles = TypeVar("WithFiles", User, ToolResult)


def longest_result(window: int) -> int:
    """No result is shown at more than a quarter of the window."""
    return max(window * BYTES_PER_TOKEN // 4, SHORTEST_RESULT)


class View:
    """Grows a message at a time, so a round costs the same however long the conversation is."""

    def __init__(self, messages: list[Message], trim: Trimmed, longest: int) -> None:
        self.trim = trim
        self.longest = longest
        self.messages: list[Message] = []
        self.size = 0
        self.differs = bool(trim.cut)  # from the conversation
        self.hides_text = bool(trim.cut)
        self._read = trim.cut
        if trim.cut:
            self._add(User(trim.summary, note="summary"))
            # The question that the cut falls under stays, word for word.
            question = next((m for m in messages[trim.cut :: -1] if isinstance(m, User) and not m.note), None)
            if question is not None and question is not messages[trim.cut]:
                if question.attachments and trim.no_files > trim.cut:
                    question = _without_files(question, "was rejected")
                self._add(question)
        self.extend(messages)

    def extend(self, messages: list[Message]) -> None:
        for place in range(self._read, len(messages)):
            message = messages[place]
            if isinstance(message, ToolResult):
                message = self._shortened(self._with_files(message, place), place)
                self.hides_text |= message.text is not messages[place].text
            elif isinstance(message, Reply):
                message = self._reply(message, place)
            elif message.attachments and place < self.trim.no_files:
                message = _without_files(message, "was rejected")
            self.differs |= message is not messages[place]
            self._add(message)
        self._read = len(messages)

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        self.size += size_of(message)

    def _reply(self, reply: Reply, place: int) -> Reply:
        if place < self.trim.shortened and size_of(reply) > (longest := max(self.trim.longest, LONG_REPLY)):
            cleared = '{"note":"[Long arguments, cleared to save room.]"}'
            calls = tuple(replace(c, arguments=cleared) if len(c.arguments) > longest else c for c in reply.calls)
            if calls != reply.calls or len(reply.text) > longest:
                self.hides_text = True
                return replace(reply, text=clip(reply.text, longest), calls=calls, native=None)
        return replace(reply, native=None) if reply.native and place < self.trim.unsigned else reply

    def _with_files(self, result: ToolResult, place: int) -> ToolResult:
        if result.attachments and place < self.trim.no_tool_files:
            return _without_files(result, "was rejected")
        if result.attachments and place < self.trim.shortened and size_of(replace(result, text="")) > self.trim.longest:
            return _without_files(result, "does not fit")
        return result

    def _shortened(self, result: ToolResult, place: int) -> ToolResult:
        text = result.text
        where = f'{READER}(call_id="{result.call_id}")'
        if place < self.trim.cleared and (len(text) > WORTH_CLEARING or result.attachments):
            return replace(result, text=f"[Cleared to save room. {where} has the text.]", attachments=())
        longest = min(self.longest, self.trim.longest) if place < self.trim.shortened else self.longest
        if byte_length(text) <= longest:
            return result
        keep = longest * len(text) // byte_length(text)
        head = keep * 3 // 4
        tail = keep // 4
        gap = f"\n[Shortened: characters {head} to {len(text) - tail} of {len(text)} are left out. "
        gap += f"Use {where} with search or offset to read them.]\n"
        if len(gap) >= len(text) - keep:  # saying what is left out would take more room than it saves
            return result
        return replace(result, text=text[:head] + gap + text[len(text) - tail :])


def _without_files(message: WithFiles, why: str) -> WithFiles:
    return replace(
        message, text=f"[A file that came with this {why}, and you cannot see it.] {message.text}", attachments=()
    )
