"""The stored form of a record, and the version of that form."""

from typing import Any

import msgspec
from msgspec.structs import replace

from roundel.base.errors import StoreError
from roundel.base.messages import ToolResult
from roundel.base.text import snapshot, without_keys
from roundel.journal.entries import History, Record

VERSION = 1
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Record).decode


def encode(record: Record) -> bytes:
    return without_keys(_encode(replace(record, entry=_storable(record.entry))))


def _storable(entry: Any) -> Any:
    """A result's `data` can be any object; the store gets its JSON form."""
    if isinstance(entry, ToolResult) and entry.data is not None:
        return replace(entry, data=msgspec.Raw(snapshot(entry.data)))
    if isinstance(entry, History):
        return History(tuple(map(_storable, entry.messages)))
    return entry


def decode(lines: list[bytes] | list[str], where: str) -> list[Record]:
    records = []
    try:
        for line in lines:
            records.append(_decode(line))  # noqa: PERF401 (the error names how far it got)
    except (ValueError, RecursionError) as error:
        raise damaged(where, f"entry {len(records)} cannot be read ({error})") from None
    return records


def damaged(where: str, what: str) -> StoreError:
    return StoreError(f"{where} is damaged: {what}. Nothing was changed. Restore it from a backup, or delete it.")


def check_version(version: int, where: str) -> None:
    if version > VERSION:
        raise StoreError(f"{where} is in format {version}, and this Roundel reads up to {VERSION}. Upgrade Roundel.")
