"""A journal as turns, rounds and calls."""

from support.consoles import Finance, finance, rounds_of
from support.gateways import say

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
