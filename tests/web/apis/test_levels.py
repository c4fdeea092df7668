"""A checked answer's levels, as data in each API."""

import json

from support.answers import ANSWERS, add_results, analyst
from support.gateways import say, served
from support.responses import data_in

ON_RESULTS = {"agents": {"main": {"documents": "results"}}}


def test_every_api_adds_the_same_check_and_leaves_the_text_alone(database, tmp_path):
    add_results(tmp_path, store=database)
    chat = {"model": "main", "messages": [{"role": "user", "content": "found"}]}
    with served(analyst, ON_RESULTS, store=database) as site:
        post = site.owner.post
        own = say(site.owner, "a", "found", id="1")
        assert say(site.owner, "a", "found", id="1") == own
        completion = post("/v1/chat/completions", json=chat).json()
        *_, last_chunk, _done = data_in(post("/v1/chat/completions", json=chat | {"stream": True}))
        *_, finished = data_in(post("/agui/main", json={"threadId": "t", "runId": "r", "messages": chat["messages"]}))
        invoked = post("/invocations", json={"prompt": "found"}).json()
    assert own["text"] == completion["choices"][0]["message"]["content"] == invoked["response"] == ANSWERS["found"]
    others = [completion["roundel"], json.loads(last_chunk)["roundel"], json.loads(finished)["result"], invoked]
    assert [other["check"] for other in others] == [own["check"]] * 4
    matched, found = own["check"]["figures"]
    assert (matched["level"], found["level"]) == ("matched", "found")
    assert own["text"][found["start"] : found["end"]] == "£7,412k"
    assert "Carrier costs" in found["label"] and found["doubt"]
    assert [(source["stamp"], source["file"]) for source in own["check"]["sources"]] == [("S1", "results.csv")]


def test_a_failed_figure_has_its_reason_and_the_overview_counts_no_drafts(database, tmp_path):
    add_results(tmp_path, store=database)
    with served(analyst, ON_RESULTS, store=database) as site:
        say(site.owner, "a", "matched")
        outcome = say(site.owner, "a", "failed")
        counts = site.owner.get("/api/stats").json()["figures"]
    *_, failed = outcome["check"]["figures"]
    assert (outcome["stop"], failed["level"], failed["text"]) == ("unverified", "failed", "£20,239k")
    assert failed["reason"] and counts == {"matched": 2, "found": 1, "failed": 1, "ungraded": 0}


def test_an_answer_that_is_not_checked_has_no_check():
    with served() as site:
        run = {"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": "Hello"}]}
        *_, finished = data_in(site.owner.post("/agui/main", json=run))
        own = say(site.owner, "a", "Hello")
    assert own == json.loads(finished)["result"] == {"text": "re: Hello", "stop": "answer"}
