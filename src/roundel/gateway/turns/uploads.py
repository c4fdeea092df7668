"""Files on a message: fetching them within a limit, and putting them in a form that a model can take."""

import contextlib
import logging
import tempfile
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from roundel import Attachment, RoundelError
from roundel.base.messages import MEDIA_TYPES
from roundel.base.threads import off_loop
from roundel.documents.pages import Unreadable
from roundel.extend import clean, clip
from roundel.gateway.channel import Upload
from roundel.gateway.config import Caps
from roundel.gateway.message import Message, Sent
from roundel.gateway.state.people import OWNER

log = logging.getLogger("roundel")
MAX_FILES = 10
MAX_FILE_BYTES = 50_000_000  # on one message, for anyone
MAX_CHARACTERS = 50_000  # of a document's text
TOO_LARGE = "it is too large, or one too many"


class _LeftOut(Exception):
    """Why a file is not taken, in words that can follow "because"."""


def file_limit(caps: Caps, person: str) -> int:
    """How many bytes of files this person may put on one message."""
    return MAX_FILE_BYTES if person == OWNER.name else min(caps.file_megabytes * 10**6, MAX_FILE_BYTES)


async def with_files(message: Message, uploads: tuple[Upload, ...], room: int) -> Message:
    """The message with the files that fit in `room` bytes, and a line in its text on each that is left out."""
    files = []
    notes = []
    for number, upload in enumerate(uploads, 1):
        try:
            data = await _fetch(upload, number, room, message.session)
        except _LeftOut as reason:
            notes.append(f"[The file {clip(upload.name, 100)} was left out, because {reason}.]")
        else:
            files.append(Sent(clean(upload.name), data, upload.media_type))
            room -= len(data)
    return replace(message, text="\n".join([message.text, *notes[:MAX_FILES]]).strip(), files=tuple(files))


async def _fetch(upload: Upload, number: int, room: int, session: str) -> bytes:
    if number > MAX_FILES or upload.size > room:
        raise _LeftOut(TOO_LARGE)
    try:
        data = await upload.fetch()
    except Exception as error:  # each platform's library has its own
        why = clip(str(error), 200) if isinstance(error, RoundelError) else type(error).__name__
        reason = f"it could not be fetched ({why})"
        log.warning("A file was left out, because %s.", reason, extra={"session": session})
        raise _LeftOut(reason) from None
    if len(data) > room:  # a platform need not state a size
        raise _LeftOut(TOO_LARGE)
    return data


async def prompt_of(messages: list[Message]) -> tuple[str, list[Attachment]]:
    """The messages as one prompt. Pictures and PDFs are attached as they are, and other documents as their text."""
    texts = []
    attachments = []
    for message in messages:
        texts.append(message.text)
        for file in message.files:
            media_type = _attachable_type(file)
            if media_type and file.data:
                attachments.append(Attachment(file.data, media_type, file.name))
            else:
                texts.append(await off_loop(partial(_read_text, file)))
    return "\n\n".join(filter(str.strip, texts)), attachments


def _attachable_type(file: Sent) -> str | None:
    """Its stated type, or else the one that its name suggests, if models take that."""
    if file.media_type in MEDIA_TYPES.values():
        return file.media_type
    return MEDIA_TYPES.get(Path(file.name).suffix.lower())


def _read_text(file: Sent) -> str:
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
