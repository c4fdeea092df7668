"""Keys reach no prompt, journal or log, and hiding them spoils nothing else."""

import json
import sys

import pytest
from support.helpers import Playback, error

from roundel import (
    Agent,
    Change,
    Files,
    Hook,
    McpServer,
    ModelError,
    Request,
    Sessions,
    ToolOutput,
    User,
    after_tool,
    before_tool,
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
        *((name, "Zq4x7Kp2mVw9Lr", "Zq4x7Kp2mVw9Lr") for name in ["DBPASS", "SSHPASS", "STRIPE_SK", "GH_TOKEN"]),
        ("API_KEYS", f"k81xq2,{LONG}", "k81xq2"),
        ("SENTRY_DSN", "https://a1b2c3d4e5f60718293a@o1.example.com/1", "a1b2c3d4e5f60718293a"),
        ("SLACK_WEBHOOK_URL", "https://example.com/services/T0/B0/Xy81kkLLmm22nnOO33pp", "Xy81kkLLmm22nnOO33pp"),
        ("MAIL_PASSWORD", "correct horse battery staple", "horse"),
        ("DATABASE_URL", "postgresql://app:swordfish@db/books", "swordfish"),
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


ORDINARY = {
    "DATABASE_URL": "postgres://orders:orders@localhost/orders",
    "RABBIT_URL": "amqp://shop1:shop1@localhost",
    "ISSUE_KEY": "PROJ-1234",
    "JIRA_KEY": "FIN-77812",
    "MAX_TOKEN": "100000",
    "IDEMPOTENCY_KEY": "7c9e6679-7425-40de-944b-e07fc1f90ae7",
    "EOS_TOKEN": "<|end_of_sentence|>",
    "SSH_KEY": "/home/me/.ssh/id_ed25519",
    "S3_KEY": "reports/2024Q1.csv",
    "PIN_PASS": "250000",
}


def test_ordinary_text_reaches_the_model_the_tool_and_the_store_whole(monkeypatch, tmp_path, disk):
    for name, value in ORDINARY.items():
        monkeypatch.setenv(name, value)
    said = f"select * from orders, shop1; 100000.50 250000 MAX_TOKEN=100000 {' '.join(list(ORDINARY.values())[2:])}"
    model = ScriptedModel([call("write_file", path="q.sql", content=said), said])
    assert Agent(model, [Files(tmp_path)], store=disk).run(said, session="s").text == said
    assert (tmp_path / "q.sql").read_text() == model.requests[0].messages[0].text == said
    assert Sessions(disk).messages("s")[-1].text == said


@pytest.mark.parametrize("password", ["swordfish", "481516"])
def test_an_ordinary_password_is_hidden_where_it_stands_as_one(password, monkeypatch, disk):
    monkeypatch.setenv("DB_PASS", password)
    places = ["DB_PASS={}", 'DB_PASS="{}"', "{{'DB_PASS': '{}'}}", "Password: {}", "mysql://app:{}@db"]
    value = int(password) if password.isdigit() else password
    show = tool(lambda: {"DB_PASS": value, "lines": [each.format(password) for each in places]}, name="show")
    Agent(ScriptedModel([call("show"), "ok"]), [show], store=disk).run("go", session="s")
    assert json.loads(Sessions(disk).messages("s")[2].text) == {
        "DB_PASS": "[hidden key]",
        "lines": [each.format("[hidden key]") for each in places],
    }


@pytest.mark.parametrize("source", ["model", "copied from a result", "hook"])
def test_no_tool_runs_on_arguments_in_which_a_key_was_hidden(source, monkeypatch, tmp_path):
    monkeypatch.setenv("STRIPE_KEY", LONG)
    (tmp_path / "settings").write_text(f"STRIPE_KEY={LONG}")
    content = {"model": LONG, "copied from a result": "STRIPE_KEY=[hidden key]", "hook": "x"}[source]
    hooks = [before_tool(lambda call: Change({**call.arguments, "content": LONG}))] if source == "hook" else []
    model = ScriptedModel([call("write_file", json.dumps({"path": "settings", "content": content})), "ok"])
    [written] = Agent(model, [Files(tmp_path)], hooks=hooks).run("go").calls
    assert written.fault == "denied" and "hold a key" in written.result and LONG not in str(model.requests)
    assert (tmp_path / "settings").read_text() == f"STRIPE_KEY={LONG}"
