"""Beginning a chat."""

from support.gateways import Clock, say, served

from roundel import Agent
from roundel.documents import Collection
from roundel.grounded import Grounded
from roundel.testing import ScriptedModel


def test_empty_chats_and_forks_count_against_a_members_rate(database):
    with served(config={"limits": {"per_minute": 3}}, store=database, clock=(clock := Clock())) as site:
        ann = site.client("Ann")
        say(ann, "a", "hi")
        paths = ["/api/sessions", "/api/sessions/a/fork"]
        assert [ann.post(path, json={}).status_code for path in paths * 2] == [201, 201, 429, 429]
        assert {site.owner.post(path, json={}).status_code for path in paths * 2} == {201}
        clock.now += 61
        assert [ann.post(path, json={}).status_code for path in paths] == [201, 201]


def test_a_sub_agents_collection_needs_a_grant_too():
    model = ScriptedModel(["Hello."])
    reader = Agent(model, hooks=[Grounded(Collection("payroll"))]).as_tool("reader", "Reads.")
    with served(model, agents=Agent(model, [reader])) as site:
        assert site.client("Ann").get("/api/choices").json()["agents"] == []
        assert site.client("Ben", collections=["payroll"]).get("/api/choices").json()["agents"] == ["main"]
