"""What more than one channel needs."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from roundel.base.text import clean

log = logging.getLogger("roundel")
UNKNOWN_TYPE = "application/octet-stream"


@contextmanager
def skipping(account: str) -> Iterator[None]:
    """Log and swallow an error in reading one message, which would otherwise come again for ever and block the rest."""
    try:
        yield
    except Exception as error:
        log.warning("%s skipped a message that it could not read: %s", account, describe(error))


def with_forwards(text: str, forwards: Iterable[str]) -> str:
    """The text with forwarded messages marked below it, so that they are neither the sender's words nor a command."""
    return "\n\n".join([text, *(f"[Forwarded:]\n{each}" for each in forwards if each)]).strip()


def describe(error: BaseException) -> str:
    """An error's message with any key hidden, or its class if it has no message."""
    return clean(str(error)) or type(error).__name__
