"""A journal as turns, rounds and calls."""

import pytest
from support.consoles import Finance, finance, rounds_of
from support.gateways import say

from roundel import Record, Reply, ToolCall, User
from roundel.journal.entries import Asked, Began, Decided, Trimmed
from roundel.web.console.runs.timeline import timeline_of


def test_a_run_is_told_with_its_calls_sub_agents_and_cost(database):
    with finance(store=database) as site:
        say(site.owner, "a/b", "Why are carrier costs over budget?")
        [turn] = site.owner.get("/api/sessions/a%2Fb/run").json()["turns"]
        first, last = rounds_of(turn)
        analyst, failed = first["calls"]
        assert (turn["stop"], turn["answer"]) == ("answer", last["text"])
        assert (failed["state"], failed["result"]) == ("error", "There is no account Suspense.")
        [inner] = analyst["runs"]
        assert (inner["agent"], inner["answer"], rounds_of(inner)[0]["fork"]) == ("analyst", analyst["result"], 0)
        assert first["end"] <= analyst["start"] <= inner["start"] <= inner["end"] <= analyst["end"] <= last["start"]
        assert (first["window"], first["window_assumed"], turn["usage"]["requests"]) == (16_000, False, 4)
        assert turn["usd"] == site.owner.get("/api/stats").json()["stats"]["cost"]["usd"]
        [long] = rounds_of(inner)[0]["calls"]
        whole = site.owner.get(f"/api/sessions/a/b/result?record={long['rest_at']}").json()["text"]
        assert whole.startswith(long["result"]) and whole.endswith("The last posting.") and whole != long["result"]


def test_a_wait_for_a_person_takes_no_room_on_the_timeline(monkeypatch):
    agent = Finance().agent
    [pending] = agent.run("Pay Northway", session="a").pending
    assert timeline_of("a", agent.sessions.records("a"), {}).turns[0].steps[0].calls[0].state == "waiting"
    later = agent.sessions.records("a")[-1].at + 86_400
    monkeypatch.setattr("roundel.journal.journal.time.time", lambda: later)
    agent.sessions.approve(pending, by="Dana")
    agent.resume("a")
    [turn] = timeline_of("a", agent.sessions.records("a"), {}).turns
    assert turn.steps[0].calls[0].decisions == ["Asked: Allow pay?", "Dana approved"]
    assert turn.end - turn.start < 3600 and turn.steps[0].window_assumed


def turn_with(*entries):
    records = [Record(n, 0, entry) for n, entry in enumerate([Began(), User("Pay."), *entries])]
    [turn] = timeline_of("a", records, {}).turns
    return turn


@pytest.mark.parametrize(
    ("decided", "text"),
    [
        (Decided("q", "Dana", True), "Dana approved"),
        (Decided("q", "Dana", False, comment="Too much."), "Dana refused: Too much."),
        (Decided("q", "Dana", True, choice="Chase"), "Dana answered “Chase”"),
        (Decided("q", "", False), "Withdrawn"),
    ],
)
def test_a_decision_is_put_in_words(decided, text):
    reply = Reply(calls=(ToolCall("c", "pay", "{}"),))
    [step] = turn_with(reply, Asked("q", "c", {}, "Pay?", reviewer="Dana"), decided).steps
    assert step.calls[0].decisions == ["Asked Dana: Pay?", text]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, "nothing changed"),
        ({"cut": 1}, "the first 1 messages became a summary"),
        ({"cleared": 1}, "long results were cleared from the first 1 messages"),
        ({"shortened": 1, "longest": 2000}, "results were cut to 2,000 bytes"),
        ({"window": 8000}, "the window proved to be 8,000 tokens"),
        ({"unsigned": 1, "no_files": 1}, "rejected reasoning was left out; rejected files were left out"),
    ],
)
def test_a_trim_says_what_it_changed_and_shows_a_summary_once(change, words):
    first, second = turn_with(Trimmed(summary="So far."), Trimmed(summary="So far.", **change)).steps
    assert (first.text, second.text, second.title) == ("So far.", "", f"Trimmed: {words}")
