"""Logs as lines of JSON, or as plain lines on a terminal. They have no keys in them, and no message's text."""

import logging
import sys
import time

from roundel.base.text import to_json
from roundel.extend import clean

FIELDS = ("session", "channel", "job", "letter", "key", "stop", "tokens", "seconds")


class _LineFormatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: record.__dict__[name] for name in FIELDS if name in record.__dict__}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if not self._as_json:
            rest = "".join(f" {name}={value}" for name, value in fields.items())
            line = "".join(c if c.isprintable() else " " for c in record.getMessage() + rest)
            return clean(f"{time.strftime('%H:%M:%S')} {line}\n{trace}".rstrip())
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        head = {"at": at, "level": record.levelname.lower(), "message": record.getMessage()}
        return to_json(head | fields | ({"trace": trace} if trace else {}))


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_LineFormatter(as_json=not sys.stderr.isatty()))
    # Libraries log whole requests below this level.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("roundel").setLevel(level.upper())
