"""Which messages are taken."""

import base64
import json

import pytest
from support.gateways import say, served


@pytest.mark.parametrize(
    ("session", "body", "status", "words"),
    [
        ("a", b"{", 400, "cannot be read"),
        ("a", b'{"text": 5}', 400, "$.text"),
        ("a", b'{"text": " "}', 400, "empty"),
        ("a", b'{"x":' + b"[" * 100_000, 400, "cannot be read"),
        ("a", b'{"text": "x", "agent": "nope"}', 404, "There are: main"),
        ("a", json.dumps({"text": "x" * 40_000}).encode(), 413, "32,000 characters"),
        ("agent:main:main", b'{"text": "x"}', 400, "gateway's own"),
        ("a%00", b'{"text": "x"}', 400, "printable"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_message_says_what_is_wrong(session, body, status, words):
    with served() as site:
        response = site.client("Ann").post(f"/api/sessions/{session}/messages", content=body)
        assert response.status_code == status and words in response.json()["error"]["message"]


def test_files_reach_the_model():
    files = {"a.png": b"\x89PNG", "b.csv": b"item,cost\ntea,12\n", "c.bin": b"\0\1\2"}
    with served() as site:
        say(site.owner, "a", "see", files=[{"name": k, "data": base64.b64encode(v).decode()} for k, v in files.items()])
    [message] = site.model.requests[0].messages
    assert [each.name for each in message.attachments] == ["a.png"]
    assert "tea" in message.text and "cannot be read" in message.text
