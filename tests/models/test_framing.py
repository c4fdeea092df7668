"""A stream's events come out the same wherever the network cuts it."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.providers import frame

from roundel import ModelError
from roundel.models.framing import AwsEventStream, ServerSentEvents


def cut(data, places):
    places = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:end] for start, end in itertools.pairwise(places) if start < end]


@given(
    st.lists(st.lists(st.text("ab: {é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=3), max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", ": data: comment\n", "event: x\nid: 1\n", ": alive\n\n"]),
    st.sampled_from(["", " "]),
    st.lists(st.integers(0, 999)),
)
def test_server_sent_events_survive_any_cut_and_spelling(events, newline, noise, space, places):
    text = "".join(noise + "".join(f"data:{space}{line}\n" for line in lines) + "\n" for lines in events)
    reader = ServerSentEvents()
    found = [data for piece in cut(text.replace("\n", newline).encode(), places) for data in reader.feed(piece)]
    assert [data.decode() for data in found + reader.close()] == ["\n".join(lines) for lines in events]


@given(st.lists(st.text(), min_size=1, max_size=5), st.lists(st.integers(0, 999)), st.integers(0, 999))
def test_aws_frames_survive_any_cut_and_damage_is_noticed(payloads, places, damaged):
    data = b"".join(frame("x", {"text": text}) for text in payloads)
    reader = AwsEventStream()
    assert [json.loads(found)["x"]["text"] for piece in cut(data, places) for found in reader.feed(piece)] == payloads
    broken = bytearray(data)
    broken[damaged % len(data)] ^= 0x10
    with pytest.raises(ModelError, match="checksum"):
        AwsEventStream().feed(bytes(broken))
