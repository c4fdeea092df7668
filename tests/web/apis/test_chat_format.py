"""The files in a message, as each kind of client sends them."""

import pytest

from roundel import UsageError
from roundel.gateway.message import Sent
from roundel.web.apis.chat_format import ChatMessage, read_chat

URL = "data:image/png;base64,YWJj"
TAKEN = {
    "an image": ({"image_url": {"url": URL}}, "file.png"),
    "an image as a bare URL": ({"image_url": URL}, "file.png"),
    "a file": ({"file": {"file_data": URL, "filename": "a.png"}}, "a.png"),
    "AG-UI's source": ({"source": {"type": "data", "value": "YWJj", "mimeType": "image/png"}}, "file.png"),
    "AG-UI's binary": ({"type": "binary", "data": "YWJj", "mimeType": "image/png", "filename": "a.png"}, "a.png"),
}
REFUSED = {
    "an address": {"image_url": "http://127.0.0.1:1/a.png"},
    "not base64": {"image_url": "data:image/png,abc"},
    "broken base64": {"image_url": "data:image/png;base64,YWJjZ"},
    "empty": {"image_url": "data:image/png;base64,"},
    "an unknown kind": {"type": "input_audio"},
}


@pytest.mark.parametrize(("part", "name"), TAKEN.values(), ids=TAKEN)
def test_a_part_is_a_file(part, name):
    assert read_chat([ChatMessage("user", [part])]).files == [Sent(name, b"abc", "image/png")]


@pytest.mark.parametrize("part", REFUSED.values(), ids=REFUSED)
def test_a_part_is_refused(part):
    with pytest.raises(UsageError, match="in base64"):
        read_chat([ChatMessage("user", [part])])
