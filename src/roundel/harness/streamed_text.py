"""A model's pieces as events, with nothing shown twice when a broken stream is sent again."""

from collections.abc import Callable

from roundel.base.messages import Reply
from roundel.events import Event, Reasoning, Restart, Text


class StreamedText:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self.pieces: list[str] = []  # kept in case the run is cancelled
        self._thought = False  # some reasoning has been shown
        self._muted = False  # reasoning from before a break stands, and the new stream's is not shown
        self._seen = ""  # text from before a break, which the new stream has yet to pass
        self._matched = 0  # how much of `_seen` it has passed

    def text(self, piece: str) -> None:
        if self._seen and not (piece := self._unseen(piece)):
            return
        self.pieces.append(piece)
        self._emit(Text(piece))

    def reasoning(self, piece: str) -> None:
        if not self._muted:
            self._thought = True
            self._emit(Reasoning(piece))

    def rewind(self) -> None:
        self._seen = "".join(self.pieces)
        self._matched = 0
        self._muted = self._thought

    def _unseen(self, piece: str) -> str:
        seen = self._seen
        start = self._matched
        overlap = seen[start : start + len(piece)]
        if not piece.startswith(overlap):
            self._restart()
            return seen[:start] + piece
        self._matched += len(overlap)
        if self._matched == len(seen):
            self._seen = ""
        return piece[len(overlap) :]

    def _restart(self) -> None:
        self._seen = ""
        self.pieces.clear()
        self._emit(Restart())

    def catch_up(self, reply: Reply) -> None:
        """Show what did not come in pieces: all of the reply, if the model does not stream."""
        if reply.reasoning and not self._thought:
            self.reasoning(reply.reasoning)
        if self._seen and not self._matched:
            self.text(reply.text)
        if self._seen:  # the new reply ended before the old one did
            self._restart()
        if reply.text and not self.pieces:
            self.text(reply.text)
