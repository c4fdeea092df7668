"""Files on a message, as a model can take them: pictures and PDFs as they are, and other documents as their text."""

import contextlib
import tempfile
from pathlib import Path

from roundel.base.messages import MEDIA_TYPES, Attachment
from roundel.base.text import clip
from roundel.base.threads import off_loop
from roundel.documents.pages import Unreadable
from roundel.gateway.message import Message, Sent

MAX_CHARACTERS = 50_000


async def prompt_of(messages: list[Message]) -> tuple[str, list[Attachment]]:
    texts, attachments = [], []
    for message in messages:
        texts.append(message.text)
        for file in message.files:
            kind = (
                file.media_type
                if file.media_type in MEDIA_TYPES.values()
                else MEDIA_TYPES.get(Path(file.name).suffix.lower())
            )
            if kind and file.data:
                attachments.append(Attachment(file.data, kind, file.name))
            else:
                texts.append(await off_loop(lambda file=file: _read(file)))  # type: ignore[misc]
    return "\n\n".join(filter(str.strip, texts)), attachments


def _read(file: Sent) -> str:
    """In another process, since a stranger's file may crash or hang a reader."""
    from roundel.documents.workers import Workers

    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Workers()) as workers:
        path = Path(folder, "upload")
        path.write_bytes(file.data)
        try:
            pages = workers.read(str(path), file.name, False).document.pages
        except Unreadable as error:
            return f"[The attached file cannot be read. {error}]"
    text = clip("\n\n".join(page.text for page in pages), MAX_CHARACTERS)
    return f"[The attached file {clip(file.name, 200)} says:]\n{text}"
