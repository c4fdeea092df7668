"""A reply's text, for a protocol that cannot take back what it has sent."""

import pytest

from roundel.gateway.message import Outcome
from roundel.web.apis.streaming import TextDeltas

ROUND = {"type": "Round"}


def text(piece):
    return {"type": "Text", "text": piece}


STREAMS = {
    "all was streamed": ([ROUND, text("It is "), text("42.")], "It is 42.", ["It is ", "42."]),
    "nothing was streamed": ([ROUND, {}], "It is 42.", ["It is 42."]),
    "the end was missed": ([text("It is ")], "It is 42.", ["It is ", "42."]),
    "only spaces differ": ([text(" 42. ")], "42.", [" 42. "]),
    "the answer was changed": ([text("41.")], "42.", ["41.", "\n\n42."]),
    "a new round": ([text("Let me see."), ROUND, ROUND, text("42.")], "42.", ["Let me see.", "\n\n42."]),
    "a restart": ([text("It i"), {"type": "Restart"}], "42.", ["It i", "\n\n42."]),
}


@pytest.mark.parametrize(("events", "answer", "pieces"), STREAMS.values(), ids=STREAMS)
def test_the_pieces_end_with_the_answer(events, answer, pieces):
    deltas = TextDeltas()
    given = [deltas.delta(event) for event in [*events, Outcome(answer, "answer")]]
    assert [piece for piece in given if piece] == pieces
