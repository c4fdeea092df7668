"""Keys reach no prompt, journal or log, and hiding them spoils nothing else."""

import json
import sys

import pytest
from support.helpers import Playback, error

from roundel import (
    Agent,
    Change,
    Hook,
    McpServer,
    ModelError,
    Request,
    Sessions,
    ToolOutput,
    User,
    after_tool,
    connect,
    tool,
)
from roundel.base import text
from roundel.extend import consult
from roundel.testing import ScriptedModel, call

LONG = "s3cr3t-0123456789abcdefghij"


@pytest.fixture(autouse=True)
def no_known_keys(monkeypatch):
    monkeypatch.setattr(text, "_keys", ())


def everywhere(said, store, caplog):
    """All that the model, the store and the log got when tools and a hook let this out."""

    def fail():
        raise RuntimeError(f"401 for {said} and {[said]}")

    @after_tool
    def spill(call):
        if call.name == "hooked":
            raise RuntimeError(said)

    tools = [fail, tool(lambda: ToolOutput({"a": f"is\n{said}"}, [said]), name="give"), tool(lambda: 1, name="hooked")]
    model = ScriptedModel([[call("fail"), call("give"), call("hooked")], "ok"])
    Agent(model, tools, hooks=[spill], store=store).run(f"Use {said}.", session="s")
    assert len(Sessions(store).messages("s")) == 6 and json.loads(model.requests[-1].messages[3].text)
    return "\n".join(
        [*(m.text for m in model.requests[-1].messages), Sessions(store).export("s").decode(), caplog.text]
    )


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        *((name, LONG, LONG) for name in ["STRIPE_KEY", "PGPASSWORD", "MYSQL_PWD", "GITHUB_PAT", "SECRET_KEY_BASE"]),
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("MAIL_PASSWORD", "swordfish", "swordfish"),
        ("DB_PASS", 'a"b\\zq91x', "zq91x"),
        ("SSH_PRIVATE_KEY", f"-----BEGIN KEY-----\n{LONG}\n-----END KEY-----", LONG),
        ("DATABASE_URL", "postgresql://app:tr0ub4dor@db/books", "tr0ub4dor"),
        ("BOOKS", "Server=db;Password=tr0ub4dor;", "tr0ub4dor"),
        ("FEED_URL", "https://example.com/rates?api_key=k81xq2", "k81xq2"),
    ],
)
def test_a_secret_in_the_environment_is_hidden(name, value, secret, monkeypatch, disk, caplog):
    monkeypatch.setenv(name, value)
    seen = everywhere(value, disk, caplog)
    assert secret not in seen and "[hidden key]" in caplog.text


def test_a_short_key_that_roundel_was_given_is_hidden(disk, caplog):
    with Playback([error(401, "Bad key sk-1234.")]) as server, pytest.raises(ModelError, match=r"key \[hidden key\]"):
        Agent(connect("openai-chat:m", base_url=server.url, api_key="sk-1234")).run("go")
    McpServer("a", sys.executable, ["--api-key", "k81xq2", "--token=t55rr0"], env={"DB_PASSWORD": "hunter2"})
    seen = everywhere("sk-1234 k81xq2 t55rr0 hunter2", disk, caplog)
    assert [key for key in ("sk-1234", "k81xq2", "t55rr0", "hunter2") if key in seen] == []


def test_a_key_that_is_loaded_after_the_agent_was_made_is_kept_out_of_errors(monkeypatch):
    def charge():
        monkeypatch.setenv("STRIPE_KEY", LONG)
        raise RuntimeError(LONG)

    assert LONG not in Agent(ScriptedModel([call("charge"), "ok"]), [charge]).run("go").calls[0].result


def test_a_key_that_a_hook_puts_in_a_request_is_hidden(monkeypatch):
    class Adds(Hook):
        async def before_round(self, run):
            await consult(run, run.model, Request(LONG, [User(LONG)]))

        def before_model(self, request, run):
            return Change(request.replace(system=f"Use {LONG}", messages=[*request.messages, User(LONG)]))

    monkeypatch.setenv("STRIPE_KEY", LONG)
    model = ScriptedModel(["fine", "ok"])
    assert Agent(model, hooks=[Adds()]).run("go").text == "ok" and LONG not in str(model.requests)


def test_settings_and_placeholders_are_left_alone(monkeypatch, tmp_path):
    settings = {
        "SORT_KEY": "created_at",
        "MAX_TOKENS": "100000",
        "SSH_KEY": str(tmp_path),
        "STRIPE_PUBLIC_KEY": "pk_0123456789abcdefgh",
        "PGPASSWORD": "postgres",
        "LOCAL_API_KEY": "ollama",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    said = " ".join(settings.values())
    assert Agent(ScriptedModel([said])).run("go").text == said


@pytest.mark.parametrize("password", ["answer", "started", "call_id", "481516"])
def test_a_short_password_spoils_no_record_and_no_number(password, monkeypatch, disk):
    monkeypatch.setenv("DB_PASSWORD", password)
    echo = tool(lambda n: {"n": n + 1, "text": f"x{password}x"}, name="echo")
    Agent(ScriptedModel([call("echo", n=481516), "ok"]), [echo], store=disk).run("go", session="s")
    again = Agent(ScriptedModel([]), store=disk).resume("s")
    assert (again.stop, json.loads(again.calls[0].result)) == ("answer", {"n": 481517, "text": f"x{password}x"})
