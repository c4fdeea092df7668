"""SmolLM2 through llama.cpp, in process. Run with: pytest -m real_model"""

import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from pydantic import BaseModel
from support.helpers import example, texts

from roundel import Agent, connect
from roundel.models.local.files import fetch

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def model():
    model = connect("local:small")
    yield model
    model.close()


def test_the_readmes_first_command():
    command = [sys.executable, "-m", "roundel", "run", "--model", "local:small", "--json", "What is 1234 * 5678?"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [(c["name"], c["result"]) for c in result["calls"]] == [("calculator", "7006652")]
    assert "7006652" in result["text"].replace(",", "")


def test_zurich(model):
    result = example("zurich").main(model)
    assert result.stop == "answer" and {c.name for c in result.calls if not c.is_error} == {"get_weather", "get_time"}
    assert "18" in result.text


def test_add(model, capsys):
    example("add").main(model)
    assert "add(a=42, b=58) -> 100" in capsys.readouterr().out


async def test_a_typed_answer_is_streamed(model):
    class City(BaseModel):
        name: str

    events = [event async for event in Agent(model, output=City).stream("Which city is the capital of France?")]
    assert events[-1].result.output == City(name="Paris") and texts(events) == events[-1].result.text


def test_a_gguf_file_loads_by_path_and_its_port_needs_the_key():
    model = connect(f"local:{fetch('small')}", context_window=512, max_tokens=12)
    assert Agent(model).run("Say hello.").text
    with pytest.raises(HTTPError, match="401"):
        urlopen(model.active._loaded[0].url + "/chat/completions", b"{}")
