"""The two ways in which providers cut a stream into events."""

import struct
from zlib import crc32

from roundel.base.errors import ModelError


class ServerSentEvents:
    """Gives each event's data. Names are not needed: every dialect repeats them in the data."""

    def __init__(self) -> None:
        self._rest = bytearray()
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._after_return:  # the other half of a CRLF
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        start = max(len(self._rest) - 1, 0)
        self._rest += chunk
        end = self._rest.rfind(b"\n\n", start)
        if end < 0:
            return []
        events = bytes(self._rest[:end]).removeprefix(b"\xef\xbb\xbf").split(b"\n\n")
        del self._rest[: end + 2]
        found = []
        for event in events:
            before, _, data = event.partition(b"data: ")
            if not data or b"\n" in data or (before and (before[-1] != 10 or b"data:" in before)):
                data = b"\n".join(
                    line[5:].removeprefix(b" ") for line in event.split(b"\n") if line.startswith(b"data:")
                )
                if not data and event.startswith(b"error: "):  # llama.cpp's older builds
                    data = b'{"error":%s}' % event[7:]
            if data:
                found.append(data)
        return found

    def close(self) -> list[bytes]:
        """Some servers leave out the blank line after their last event."""
        return self.feed(b"\n\n")


class AwsEventStream:
    """Gives each frame as `{"TYPE": payload}`.

    botocore has a parser for this, which takes several times as long a frame as all the rest of a streamed piece.
    """

    def __init__(self) -> None:
        self._rest = bytearray()
        self._wanted = 12
        self._openings: dict[bytes, bytes] = {}

    def feed(self, chunk: bytes) -> list[bytes]:
        self._rest += chunk
        if len(self._rest) < self._wanted:
            return []
        data, start, found = bytes(self._rest), 0, []
        self._wanted = 12
        while len(data) - start >= 12:
            size, header_size, check = _prelude(data, start)
            end, body = start + size, start + 12 + header_size
            if end > len(data) and crc32(data[start : start + 8]) == check:
                self._wanted = size
                break
            if body + 4 > end or crc32(data[start : end - 4]).to_bytes(4) != data[end - 4 : end]:
                raise ModelError("The stream is corrupt: a checksum does not match.", "connection")
            headers = data[start + 12 : body]
            found.append(
                (self._openings.get(headers) or self._opening(headers)) + (data[body : end - 4] or b"{}") + b"}"
            )
            start = end
        del self._rest[:start]
        return found

    def _opening(self, raw: bytes) -> bytes:
        headers, at = {}, 0
        while at < len(raw):
            name, at = raw[at + 1 : at + 1 + raw[at]], at + 2 + raw[at]
            kind = raw[at - 1]
            size = _FIXED_SIZES[kind] if kind in _FIXED_SIZES else 2 + int.from_bytes(raw[at : at + 2])
            headers[name], at = raw[at + 2 : at + size], at + size
        if b":event-type" not in headers:
            code = headers.get(b":exception-type") or headers.get(b":error-code", b"unknown")
            return b'{"exception":"%s","error":' % code
        self._openings[raw] = b'{"%s":' % headers[b":event-type"]
        return self._openings[raw]

    def close(self) -> list[bytes]:
        return []


_prelude = struct.Struct(">III").unpack_from
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # by a header's type; the others state their size
