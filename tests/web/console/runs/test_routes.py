"""Forking a run."""

from support.consoles import finance
from support.gateways import say


def test_a_fork_is_the_forkers_and_goes_on_from_its_round(database):
    with finance(store=database) as site:
        ann = site.client("Ann")
        ben = site.client("Ben", "admin")
        say(ann, "a", "Why are carrier costs over budget?")
        fork = ben.post("/api/sessions/a/fork", json={"rounds": 1}).json()["session"]
        assert ann.get(f"/api/sessions/{fork}").status_code == 404
        assert [[each["id"] for each in client.get("/api/recent").json()] for client in (ann, ben)] == [["a"], [fork]]
        assert say(ben, fork, "hello")["text"] == "re: hello"
        assert [m.role for m in site.model.requests[-1].messages] == ["user", "assistant", "tool", "tool", "user"]
        assert ann.post("/api/sessions/a/fork", json={"rounds": 3}).status_code == 400
        assert site.gateway.db.value("SELECT count(*) FROM chats") == 2
