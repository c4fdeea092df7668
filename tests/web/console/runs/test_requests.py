"""What the model was sent."""

import json
import re

import pytest
from support.consoles import Finance, rounds_of
from support.gateways import say, served


@pytest.mark.parametrize("window", [16_000, 3000])
def test_what_is_shown_as_sent_is_what_the_model_was_sent(window):
    made = Finance(context_window=window)
    with served(made.model, agents=made.agent) as site:
        for text in ("Read every ledger", "hello", "Read every ledger"):
            say(site.owner, "a", text)
        turns = site.owner.get("/api/sessions/a/run").json()["turns"]
        assert any(step.get("kind") == "trim" for turn in turns for step in turn["steps"])
        requests = [request for request in made.model.requests if request.purpose == "round"]
        page = re.search(r'id="data">(.*?)</script>', site.owner.get("/api/sessions/a/page").text)[1]
        packed = json.loads(page)["requests"]
        for step, request in zip([step for turn in turns for step in rounds_of(turn)], requests, strict=True):
            shown = site.owner.get(f"/api/sessions/a/request?record={step['record']}").json()
            assert [(m["role"], m["text"]) for m in shown["messages"]] == [(m.role, m.text) for m in request.messages]
            assert (shown["system"], shown["tools"]) == (request.system, [tool.name for tool in request.tools])
            place, count = packed["rounds"][str(step["record"])]
            assert packed["texts"][place] | {"messages": packed["texts"][place]["messages"][:count]} == shown
