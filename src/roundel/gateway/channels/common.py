"""What more than one channel needs."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from roundel.base.text import clean

log = logging.getLogger("roundel")
UNKNOWN_TYPE = "application/octet-stream"


@contextmanager
def skipping(account: str) -> Iterator[None]:
    """For reading one message. One that cannot be read would come again for ever, and block those after it."""
    try:
        yield
    except Exception as error:
        log.warning("%s skipped a message that it could not read: %s", account, describe(error))


def with_forwards(text: str, forwards: Iterable[str]) -> str:
    """Other people's words are marked, so that they are neither the sender's own nor a command."""
    return "\n\n".join([text, *(f"[Forwarded:]\n{each}" for each in forwards if each)]).strip()


def describe(error: BaseException) -> str:
    return clean(str(error)) or type(error).__name__
