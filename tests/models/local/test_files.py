"""Getting a local model's file, from a stand-in for the hub."""

import hashlib

import pytest
from support.helpers import Playback, PlaybackHandler, run_python

from roundel import Agent, ModelError

FILES = [
    "README.md",
    "mmproj-Q4_K_M.gguf",
    "m-Q8_0.gguf",
    "m-Q4_K_M-00002-of-00002.gguf",
    "m-Q4_K_M-00001-of-00002.gguf",
]
FETCH = """
    import sys
    from roundel import ModelError
    from roundel.models.local.files import fetch
    try:
        print(*sorted(path.name for path in fetch(sys.argv[1]).parent.glob("*.gguf")), fetch(sys.argv[1]).name)
    except ModelError as error:
        print(error)
"""


class Hub(PlaybackHandler):
    def do_HEAD(self):
        self.send_response(200)
        for name, value in {
            "ETag": hashlib.sha1(self.path.encode()).hexdigest(),
            "X-Repo-Commit": "a" * 40,
            "Content-Length": 9,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    def respond(request):
        if "/tree/" not in request.path:
            return {"text": "GGUF" if hub.cuts_short else "GGUF body"}
        listing = [{"type": "file", "path": name, "size": 9, "oid": "1"} for name in FILES]
        return {"body": listing} if "/owner/model/" in request.path else {"status": 404, "body": {}}

    with Playback(respond) as hub:
        hub.RequestHandlerClass = Hub
        hub.cuts_short = False
        for name, value in {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": tmp_path,
            "ROUNDEL_CACHE": tmp_path,
            "NO_PROXY": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield hub


def test_a_repository_is_downloaded_whole_or_not_at_all_and_only_once(hub, tmp_path):
    hub.cuts_short = True
    assert "local:small" in run_python(FETCH, "owner/model").out and not list(tmp_path.rglob("*.gguf"))
    hub.cuts_short = False
    assert run_python(FETCH, "owner/model").out.split() == [FILES[4], FILES[3], FILES[4]]
    hub.requests.clear()
    assert run_python(FETCH, "owner/model").out.split()[-1] == FILES[4] and hub.requests == []
    assert run_python(FETCH, "owner/model:q8_0").out.split()[-1] == "m-Q8_0.gguf"


def test_a_failed_download_points_to_the_small_model(hub):
    assert "Try --model local:small" in run_python(FETCH, "").out
    assert "it has: m-Q8_0.gguf" in run_python(FETCH, "owner/model:Q2").out


@pytest.mark.parametrize(("content", "message"), [(b"<html>", "not a GGUF file"), (b"GGUF half", "cannot load")])
def test_a_file_that_is_no_model_is_a_clear_error(tmp_path, content, message):
    (tmp_path / "m.gguf").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        Agent(f"local:{tmp_path / 'm.gguf'}").run("go")
