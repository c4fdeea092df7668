"""A release's sessions open in each kind of store with nothing lost, and their work goes on."""

import contextlib
import json
import runpy
import sqlite3
from pathlib import Path

import psycopg
import pytest
from releases.kept import command, lost
from releases.office import PICTURE, Office, headcount, secretary
from support.helpers import roundel, value

from roundel import Agent, Sessions, Usage
from roundel.grounded import Grounded, verdict_of
from roundel.reconcile import Months
from roundel.testing import Report, ScriptedModel, ScriptedServer, call, evaluate, load_tasks

CONVERSATION = "Ana: März/2026"
STATUSES = {
    "answer": [
        CONVERSATION,
        "advice",
        "ask",
        "consulting",
        "grounded",
        "history",
        "rejected",
        "shortened",
        "summarised",
    ],
    "approval": ["approval", "close", "edited", "question", "run", "sub-agent-approval"],
    "cancelled": ["cancelled"],
    "error": ["failed"],
    "unfinished": ["killed", "queued"],
}
every_store = pytest.mark.parametrize("kind", ["sqlite", "jsonl", "postgres"])


def records_in(export):
    header, *records = map(json.loads, export.splitlines())
    return header["session"], records


def as_written(kind, store):
    """Each session's records, read from the release's own form before today's code has touched it."""
    if kind == "jsonl":
        return dict(records_in(path.read_bytes()) for path in Path(store.removeprefix("jsonl:")).glob("*.jsonl"))
    db = sqlite3.connect(store) if kind == "sqlite" else psycopg.connect(store, options="-c search_path=roundel")
    sessions = {}
    with contextlib.closing(db):
        for session, record in db.execute(
            "SELECT id, json FROM sessions JOIN records ON place >> 32 = key ORDER BY place"
        ):
            sessions.setdefault(session, []).append(json.loads(record))
    return sessions


@every_store
def test_nothing_is_lost(restore_store, kind):
    store = restore_store("desktop", kind, upgrade=False)
    written = as_written(kind, store)
    if kind == "postgres":
        command("db", "upgrade")
    sessions = Sessions(store)
    assert lost(written, dict(records_in(sessions.export(session)) for session in written)) == []

    listed = {info.id: info for info in sessions.list(None)}
    assert {key: info.status for key, info in listed.items()} == {
        session: status for status, names in STATUSES.items() for session in names
    }
    assert listed["ask"].title == "What may a hotel cost?"
    assert listed["ask"].created == pytest.approx(written["ask"][0]["at"], abs=0.001)
    assert listed["ask"].updated == pytest.approx(written["ask"][-1]["at"], abs=0.001)
    assert sorted((each.session, each.name) for each in sessions.pending()) == [
        ("approval", "refund"),
        ("close", "run_matching"),
        ("question", "chase_twice"),
        ("run", "order"),
        ("sub-agent-approval", "refund"),
    ]
    check_conversation(sessions.messages(CONVERSATION))
    assert sessions.messages("history")[:7] == sessions.messages(CONVERSATION)[:7]
    for session in written:
        assert command("sessions", "show", session)
    assert "thinker-1" in command("stats", "--json")


def check_conversation(messages):
    question, note, reply, scanned, blank, helped, *rest = messages
    assert question.text == 'What\'s on this bill? 100% "sure" \\ 日本語 🧾\nThanks.'
    assert [file.name for file in question.attachments] == ["bill.pdf", "receipt.png"]
    assert question.attachments[1] == PICTURE
    assert (note.note, note.text) == ("calendar", "Today is a bank holiday.")
    assert (reply.reasoning, reply.model, reply.usd) == ("The bill comes first.", "thinker-1", 0.0125)
    assert reply.usage == Usage(900, 80, 500, 100, 30, 1)
    assert reply.native == [{"type": "thinking", "signature": "c2lnbmVk"}]
    assert (scanned.data, list(scanned.attachments)) == ({"pages": 1, "tags": ["café", None]}, [PICTURE])
    assert (blank.is_error, blank.text) == (True, "The paper is blank.")
    assert helped.text == "She is owed 40."
    replies = [each for each in rest if each.role == "assistant"]
    assert [each.finish for each in replies] == ["done", "done", "truncated", "refused", "paused", "done"]
    assert replies[2].dropped[0].arguments == '{"to": "An'


def resumed(store, session):
    """The result, and the calls that ran."""
    office = Office(lambda request: f"Last: {request.messages[-1].text}", store=store)
    return office.agent.resume(session), office.ran


@every_store
def test_what_waited_for_a_person_goes_on(restore_store, kind):
    sessions = Sessions(store := restore_store("desktop", kind))

    [refund] = sessions.pending("approval")
    assert (refund.arguments, refund.question) == ({"to": "Ben", "amount": 500}, "Allow refund?")
    command("approvals", "approve", refund.id, "--by", "Dana")
    result, ran = resumed(store, "approval")
    assert [each.result for each in result.calls] == ["Paid 10 to Ana.", "Paid 500 to Ben."]
    assert (result.stop, ran) == ("answer", ["pay Ben"])

    result, ran = resumed(store, "edited")
    assert "Dana changed the arguments" in result.text
    assert "Paid 450 to Ben." in result.text

    [inner] = sessions.pending("sub-agent-approval")
    assert inner.agent == "helper"
    sessions.approve(inner, by="Dana")
    result, ran = resumed(store, "sub-agent-approval")
    assert (result.text, ran) == ("Last: Last: Paid 30 to Cy.", ["pay Cy"])

    [question] = sessions.pending("question")
    assert (question.question, question.reviewer, list(question.choices)) == ("When?", "Dana", ["Today", "Next week"])
    sessions.answer(question, "Today", by="Dana")
    assert resumed(store, "question")[0].text == "Last: Chase: Today"


@every_store
def test_what_was_cut_off_goes_on_and_nothing_runs_twice(restore_store, kind):
    store = restore_store("desktop", kind)

    result, ran = resumed(store, "killed")
    assert "outcome is unknown" in result.calls[0].result
    assert (result.stop, ran) == ("answer", ["pay Ana"])  # the second call had not started

    result, ran = resumed(store, "queued")
    assert (result.text, ran) == ("Last: Do the books.", [])
    assert "outcome is unknown" in result.messages[2].text
    assert [each.role for each in result.messages] == ["user", "assistant", "tool", "user", "assistant"]

    result, ran = resumed(store, "failed")
    assert (result.text, ran) == ("Last: Paid 10 to Ana.", [])

    result, _ = resumed(store, "cancelled")
    assert (result.messages[1].finish, result.stop) == ("cancelled", "answer")

    # A finished turn gives its result again.
    assert resumed(store, CONVERSATION)[0].text == "Found. Regards."
    assert resumed(store, CONVERSATION)[0].kept == {"length": {"characters": 6}}
    assert [(each.agent, each.usd) for each in resumed(store, "consulting")[0].charges][1] == ("adviser", 0.5)

    agent = Office([call("pay", to="Cy"), "Paid."], store=store).agent
    assert agent.run("Now Cy.", session=CONVERSATION).calls[0].result == "Paid 10 to Cy."


@every_store
def test_the_model_sees_what_the_trims_left(restore_store, kind):
    store = restore_store("desktop", kind)

    def next_request(session):
        agent = secretary(["Yes."], store, window=100_000)  # so roomy that only the kept trims hide anything
        agent.run("Are you there?", session=session)
        return agent.model.requests[0].messages

    seen = next_request("summarised")
    assert "The minutes so far were about the roof." in seen[0].text
    assert [each.text for each in seen if each.text.startswith("Read page")] == ["Read page 5", "Read page 6"]
    assert ["The meeting went on." in each.text for each in seen if each.role == "tool"] == [False, True]

    results = [each for each in next_request("shortened") if each.role == "tool"]
    assert [0 < each.text.count("The meeting went on.") < 20 for each in results] == [True] * 5
    script = [call("read_earlier_result", call_id=results[2].call_id), "Read."]
    [read] = secretary(script, store, window=100_000).run("All of page 3?", session="shortened").calls
    assert read.result.count("The meeting went on.") == 45

    seen = next_request("rejected")
    assert not any(getattr(each, "attachments", None) or getattr(each, "native", None) for each in seen)


@every_store
def test_stamps_and_verdicts_outlast_the_file(restore_store, kind):
    store = restore_store("desktop", kind)
    script = [call("open_document", file="travel"), "A hotel could cost £140 [S3] a night, and now £165 [S7]."]
    hook = Grounded("finance", ledger="ledger.db", stamp=["headcount"])
    agent = Agent(ScriptedModel(script), [headcount], hooks=[hook], store=store)

    verdict = verdict_of(agent.resume("grounded"))
    assert [(figure.text, figure.stamp, figure.ok) for figure in verdict.check.figures] == [
        (text, f"S{number}", True)
        for number, text in enumerate(["£21.1m", "£825k", "£140", "£8,120", "37", "£7,500"], 1)
    ]
    revenue = verdict.check.figures[0]
    assert (revenue.found, revenue.row, revenue.column) == ("21,063", "Total revenue", "May 2026")
    assert [source.kind for source in verdict.sources] == ["page", "calculation", "page", "query", "tool", "page"]
    assert (verdict.sources[0].file, verdict.sources[0].page) == ("Acme accounts May 2026.pdf", 2)
    assert verdict.sources[5].hidden
    assert "£140" in command("docs", "open", "travel", 1, "-C", "finance", "--version", verdict.sources[2].version)

    result = agent.run("And today?", session="grounded")
    assert (result.stop, result.rounds) == ("answer", 2)


def test_the_page_of_a_session_shows_its_check(restore_store):
    restore_store("desktop", "sqlite")
    assert "21,063" in roundel("sessions", "show", "grounded", "--html").stdout


@contextlib.contextmanager
def model_for_commands(script, monkeypatch):
    """Gives the server, and the option that points a session's recorded model at it."""
    with ScriptedServer(script) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)  # for the recorded fallback
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
        yield server, ("--base-url", server.url)


def test_roundel_run_goes_on_with_its_recorded_options(restore_store, monkeypatch, tmp_path):
    sessions = Sessions(restore_store("desktop", "jsonl"))
    assert value("replay", "run")["ok"]
    sessions.approve(sessions.pending("run")[0], by="Dana")
    with model_for_commands(["Ordered."], monkeypatch) as (server, option):
        assert value("sessions", "resume", "run", *option)["text"] == "Ordered."
    assert (tmp_path / "orders.txt").read_text() == "10 pens\n"
    [body] = server.bodies
    assert (body["model"], body["reasoning_effort"]) == ("gpt-4o-mini", "low")
    assert 333 in (body.get("max_tokens"), body.get("max_completion_tokens"))
    assert body["messages"][0]["content"].startswith("You buy supplies.")
    assert {"calculator", "order", "load_skill"} <= {each["function"]["name"] for each in body["tools"]}


def test_roundel_ask_goes_on_with_its_sources(restore_store, monkeypatch):
    restore_store("desktop", "postgres")
    script = [call("query_ledger", sql="SELECT name, balance_gbp FROM accounts"), "A hotel was £140 [S1] a night."]
    with model_for_commands(script, monkeypatch) as (_, option):
        answer = value("ask", "What was it?", "--session", "ask", *option)
    assert "8120" in answer["calls"][0]["result"].replace(",", "")
    assert answer["check"]["ok"]
    assert [source["file"] for source in answer["sources"]] == ["policies/travel.md"]


def test_roundel_close_goes_on_once_the_reviewer_answers(restore_store, monkeypatch):
    [question] = Sessions(restore_store("desktop", "sqlite")).pending("close")
    assert "Cheque 000101" in question.question
    command("approvals", "answer", question.id, "write back", "--by", "Dana")
    with model_for_commands(["The old cheque is to be written back."], monkeypatch) as (_, option):
        assert "is ready for Dana to sign" in value("sessions", "resume", "close", *option)["text"]
    month = Months().load("2025-12")
    assert [(act.by, act.choice) for act in month.acts if act.what == "decide"] == [("Dana", "write back")]
    assert (month.policy.flag_days, month.policy.accounts, month.ledger_balance) == (40, {"charges": "7901"}, 660)


def test_exports_are_imported_and_go_on(restore, store):
    exports = restore("desktop") / "exports"
    agent = Office(["Paid."], store=store).agent
    for path in (exports / "conversation.jsonl", exports / "approval.jsonl"):
        session, written = records_in(path.read_bytes())
        assert agent.sessions.import_(path.read_bytes()) == session
        assert lost(written, records_in(agent.sessions.export(session))[1]) == []
    check_conversation(agent.sessions.messages(CONVERSATION))
    agent.sessions.approve(agent.sessions.pending("approval")[0], by="Dana")
    assert agent.resume("approval").calls[1].result == "Paid 500 to Ben."


def test_a_replay_that_was_saved_as_a_test_passes(restore):
    runpy.run_path(restore("desktop") / "exports/test_sum.py")["test_sum"]()


def test_a_saved_eval_is_compared_with_a_new_one(restore):
    saved = restore("desktop") / "exports/eval.json"
    new = evaluate(Agent(ScriptedModel(lambda request: "Paris or Lima.")), load_tasks("tasks.toml").task)
    new.save("new.json")
    assert "peru" in command("eval", "new.json", "--compare", saved)
    earlier = Report.load(saved)
    assert [(shift.task, shift.before, shift.after) for shift in new.compare(earlier)] == [("peru", 0, 1)]
    earlier.save("again.json")
    assert lost(json.loads(saved.read_text()), json.loads(Path("again.json").read_text())) == []
