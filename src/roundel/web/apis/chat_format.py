"""A conversation as OpenAI's clients and AG-UI's send it."""

import base64
import binascii
import mimetypes
from typing import Annotated, Any

from msgspec import Meta, Struct

from roundel.base.errors import UsageError
from roundel.base.messages import Reply, User
from roundel.base.text import clean
from roundel.gateway.message import Sent


class ChatMessage(Struct):
    role: str
    content: str | list[dict[str, Any]] | None = None
    id: Annotated[str, Meta(max_length=200)] | None = None


def read_chat(messages: list[ChatMessage]) -> tuple[list[User | Reply], str, list[Sent]]:
    """The earlier messages, and the last one's text and files. The caller's own calls and results are left out."""
    rules = [_parts(each)[0] for each in messages if each.role in ("system", "developer")]
    spoken = [each for each in messages if each.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise UsageError("The last message must be the user's.")
    earlier = [(each.role, _parts(each)[0]) for each in spoken[:-1]]
    history = [(User if role == "user" else Reply)(text) for role, text in earlier if text.strip()]
    if any(map(str.strip, rules)):  # a caller must not be able to replace the agent's own system prompt
        history.insert(0, User("\n".join(["[From the application that the person is using:]", *rules]), note="caller"))
    return history, *_parts(spoken[-1])


def _parts(message: ChatMessage) -> tuple[str, list[Sent]]:
    if not isinstance(message.content, list):
        return clean(message.content or ""), []
    texts = [str(part.get("text", "")) for part in message.content if part.get("type") == "text"]
    others = [part for part in message.content if part.get("type") not in ("text", "refusal")]
    return clean("\n".join(texts)), [_file(part) for part in others]


def _file(part: dict[str, Any]) -> Sent:
    """Only what is in the request itself: fetching an address that a caller names would be a way into the network."""
    match part:
        case {"image_url": {"url": str(url)}} | {"image_url": str(url)} | {"file": {"file_data": str(url)}}:
            head, _, data = url.partition(";base64,") if url.startswith("data:") else ("", "", "")
            kind, name = head[5:], part["file"].get("filename") if isinstance(part.get("file"), dict) else ""
        case {"source": {"type": "data", "value": str(data), "mimeType": str(kind)}}:
            name = ""
        case {"type": "binary", "data": str(data), "mimeType": str(kind)}:
            name = part.get("filename")
        case _:
            data = ""
    try:
        if content := base64.b64decode(data):
            return Sent(clean(str(name or f"file{mimetypes.guess_extension(kind) or ''}")), content, kind)
    except (binascii.Error, ValueError):
        pass
    raise UsageError("A message's parts must be text, or images and files in base64. Addresses are not fetched.")
