"""Whose a session is."""

from support.gateways import everything_in, say, served

from roundel import Agent
from roundel.testing import ScriptedModel


def test_a_session_is_its_first_writers(database):
    with served(store=database) as site:
        ann = site.client("Ann")
        bob = site.client("Bob")
        Agent(ScriptedModel(["secret"]), store=database).run("from the command line", session="cli")
        say(ann, "a", "mine", id="1")
        for session in ("a", "cli"):
            assert bob.post(f"/api/sessions/{session}/messages", json={"text": "x", "id": "1"}).status_code == 403
            assert {bob.get(f"/api/sessions/{session}{rest}").status_code for rest in ("", "/events")} == {404}
            assert bob.delete(f"/api/sessions/{session}").status_code == 404
        assert site.owner.post("/api/sessions/a/messages", json={"text": "x"}).status_code == 403
        assert bob.get("/api/sessions").json() == [] and len(site.owner.get("/api/sessions").json()) == 2
        assert say(site.owner, "cli", "more")["stop"] == "answer"
        assert ann.delete("/api/sessions/a").json() == {"count": 1}
        assert say(bob, "a", "now mine", id="1")["text"] == "re: now mine"
        assert "mine" not in everything_in(site.model.requests[-1]).replace("now mine", "")
