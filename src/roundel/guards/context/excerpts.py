"""Messages as plain text: whole, in parts for a summariser, or cut down to excerpts."""

from roundel.base.messages import Message, Reply, ToolResult
from roundel.base.text import clip
from roundel.models.tokens import byte_length

NARROWEST = 80  # characters
MAX_PARTS = 16  # roughly, since each costs a request


def lines_of(messages: list[Message]) -> list[str]:
    lines = []
    for message in messages:
        if isinstance(message, ToolResult):
            lines.append(f"result {message.call_id}: {message.text}")
        elif message.text:
            lines.append(f"{message.role}: {message.text}")
        if isinstance(message, Reply):
            lines += [f"call {call.id}: {call.name} {call.arguments}" for call in message.calls]
        else:
            lines += [f"file, no longer shown: {file.name or file.media_type}" for file in message.attachments]
    return lines


def parts_to_summarise(messages: list[Message], size: int) -> list[str]:
    """Parts of about `size` bytes. Results and arguments give way first, so that what was said is read whole."""
    lines = lines_of(messages)
    room = max(size * sum(map(len, lines)) // max(sum(map(byte_length, lines)), 1), 1)  # in characters
    is_work = [line.startswith(("result ", "call ")) for line in lines]
    said = sum(len(line) + 1 for line, work in zip(lines, is_work, strict=True) if not work)
    width = _width([line for line, work in zip(lines, is_work, strict=True) if work], room - said)
    lines = [_ends(line, width) if work else line for line, work in zip(lines, is_work, strict=True)]
    parts = [""]
    for line in _fitted(lines, room * MAX_PARTS).splitlines(keepends=True):
        for start in range(0, len(line), room):
            if len(parts[-1]) + len(piece := line[start : start + room]) > room:
                parts.append("")
            parts[-1] += piece
    return parts


def excerpts(earlier: str, messages: list[Message], room: int) -> str:
    earlier = clip(earlier, max(room // 2, 1))
    return f"{earlier}\n{_fitted(lines_of(messages), max(room - len(earlier), 1))}".strip()


def _fitted(lines: list[str], room: int) -> str:
    width = _width(lines, room)
    return _ends("\n".join(_ends(line, width) for line in lines), room)


def _width(lines: list[str], room: int) -> int:
    """The length to which the longest lines must be cut for all to fit."""
    width = max(room, NARROWEST)
    while width > NARROWEST and sum(min(len(line), width) + 1 for line in lines) > room:
        width = width * 3 // 4
    return width


def _ends(text: str, width: int) -> str:
    """The start and the end, since a message often closes with what it asks for."""
    half = max(width - 3, 0) // 2
    return text if len(text) <= width else f"{text[:half]} … {text[len(text) - half :]}"
