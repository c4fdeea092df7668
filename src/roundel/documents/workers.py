"""Reading files in other processes: on every core, and where a file that crashes or hangs a reader harms nothing.

They are plain child processes, because `multiprocessing` would run the user's own script again in each of them.
"""

import os
import signal
import subprocess
import sys
import threading
from queue import Empty, SimpleQueue
from typing import IO

import msgspec

from roundel.documents.pages import Document, Unreadable
from roundel.documents.profile import Outline, outlines
from roundel.documents.readers import read
from roundel.documents.subjects.about import About, about

FILE_SECONDS = 600
OCR_SECONDS = 7200
_LENGTH_BYTES = 8  # each message on a pipe starts with its length


class Reading(msgspec.Struct):
    """A document, with what the index keeps about it and about each of its pages."""

    document: Document
    about: About
    outlines: list[Outline]


class Workers:
    """Any number of threads may read at once; each borrows a process."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._all: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def read(self, path: str, name: str, ocr: bool) -> Reading:
        """Raises `Unreadable` if the file is refused, crashes its reader or takes too long."""
        seconds = OCR_SECONDS if ocr else FILE_SECONDS
        process = self._borrow()
        assert process.stdin and process.stdout
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        try:
            _send(process.stdin, (path, name, ocr))
            reading: Reading | str = msgspec.msgpack.decode(_receive(process.stdout), type=Reading | str)
        except (OSError, msgspec.DecodeError):
            raise Unreadable(f"Reading it crashed, or took over {seconds} s. Save it again, or split it.") from None
        finally:
            timer.cancel()
        self._idle.put(process)
        if isinstance(reading, str):
            raise Unreadable(reading)
        return reading

    def _borrow(self) -> "subprocess.Popen[bytes]":
        if self._closed:
            raise Unreadable("It was not read, because the work was interrupted.")
        try:
            return self._idle.get_nowait()
        except Empty:
            # -P keeps a file in the working folder from standing in for a module.
            command = [sys.executable, "-P", "-m", __name__]
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            self._all.append(process)
            return process

    def close(self) -> None:
        self._closed = True
        for process in self._all:
            process.kill()
            process.wait()


def _send(pipe: IO[bytes], value: object) -> None:
    data = msgspec.msgpack.encode(value)
    pipe.write(len(data).to_bytes(_LENGTH_BYTES) + data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    """Empty if the other end has closed."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    return pipe.read(length)


def _serve() -> None:
    """A worker's life: it answers each request with a `Reading`, or with the reason why there is none."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    with open(os.dup(1), "wb") as out:
        os.dup2(2, 1)  # whatever a library prints must not reach the parent
        while request := _receive(sys.stdin.buffer):
            path, name, ocr = msgspec.msgpack.decode(request)
            try:
                document = read(path, name, ocr=ocr)
                _send(out, Reading(document, about(document, name), list(outlines(document.pages))))
            except Unreadable as error:
                _send(out, str(error))


if __name__ == "__main__":
    _serve()
