"""The gateway's own HTTP API."""

import base64
import hmac
import json
import re
import time
from datetime import UTC, datetime

import httpx
import pytest
import standardwebhooks
from prometheus_client.parser import text_string_to_metric_families
from starlette.applications import Starlette
from starlette.routing import Mount
from support.gateways import Clock, asgi_server, asked, echo, everything_in, for_ever, say, served
from support.helpers import Playback, wait_for

from roundel import Agent, ModelError, web
from roundel.testing import ScriptedModel, call

SECRET = base64.b64encode(b"a secret of more than sixteen bytes").decode()


async def slow(request):
    if asked(request) == "slow":
        await for_ever()
    return echo(request)


def said(client, session):
    return [(each["role"], each["text"]) for each in client.get(f"/api/sessions/{session}").json()["messages"]]


def test_a_message_is_stored_once_and_answered(database):
    with served(store=database) as site:
        first, again = (site.owner.post("/api/sessions/a/messages", json={"id": "1", "text": "hi"}) for _ in "ab")
        assert (first.status_code, again.status_code, first.json()) == (202, 202, again.json())
        assert say(site.owner, "a", "hi", id="1") == {"text": "re: hi", "stop": "answer"}
        assert say(site.owner, "b", "other", id="1")["text"] == "re: other"
        assert say(site.owner, "a", "nul \0 kept")["stop"] == "answer"
        assert said(site.owner, "a")[:3] == [("user", "hi"), ("assistant", "re: hi"), ("user", "nul \0 kept")]
        assert [each["id"] for each in site.owner.get("/api/sessions").json()] == ["a", "b"]
        assert [each["id"] for each in site.owner.get("/api/sessions?search=OTH").json()] == ["b"]
        assert site.owner.get("/api/sessions?search=%25").json() == []


def test_g8_no_token_and_other_sites_are_refused():
    with served(config={"origins": ["https://app.example.com"]}) as site:
        for client in (site.client(), site.client("Ann")):
            client.headers.update({"authorization": "Bearer wrong"} if "authorization" in client.headers else {})
            assert client.post("/api/sessions/a/messages", json={"text": "hi"}).status_code == 401
        for origin, status in {"https://evil.example": 403, "null": 403, site.url: 200}.items():
            assert site.owner.get("/api/me", headers={"origin": origin}).status_code == status
        allowed = site.owner.get("/api/me", headers={"origin": "https://app.example.com"})
        assert allowed.headers["access-control-allow-origin"] == "https://app.example.com"
        assert "default-src 'none'" in allowed.headers["content-security-policy"]
        assert not site.model.requests


def test_a_cookie_needs_its_header_and_ends_with_the_token():
    with served() as site:
        browser = site.client()
        token = site.gateway.people.issue("Ann Lée", "reviewer")
        assert browser.post("/api/sign-in", json={"token": "wrong"}).status_code == 401
        response = browser.post("/api/sign-in", json={"token": token})
        assert token not in response.headers["set-cookie"] and "HttpOnly" in response.headers["set-cookie"]
        csrf = {"x-roundel-csrf": response.json()["csrf"]}
        assert browser.get("/api/me").status_code == site.client().get("/api/me", headers=csrf).status_code == 401
        assert browser.get("/api/me", headers=csrf).json()["name"] == "Ann Lée"
        site.gateway.people.revoke("ann lée")
        assert browser.get("/api/me", headers=csrf).status_code == 401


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


@pytest.mark.parametrize(
    ("session", "body", "status", "words"),
    [
        ("a", b"{", 400, "cannot be read"),
        ("a", b'{"text": 5}', 400, "$.text"),
        ("a", b'{"text": " "}', 400, "empty"),
        ("a", b'{"x":' + b"[" * 100_000, 400, "cannot be read"),
        ("a", b'{"text": "x", "agent": "nope"}', 404, "There are: main"),
        ("a", json.dumps({"text": "x" * 40_000}).encode(), 413, "32,000 characters"),
        ("agent:main:main", b'{"text": "x"}', 400, "gateway's own"),
        ("a%00", b'{"text": "x"}', 400, "printable"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_message_says_what_is_wrong(session, body, status, words):
    with served() as site:
        response = site.client("Ann").post(f"/api/sessions/{session}/messages", content=body)
        assert response.status_code == status and words in response.json()["error"]["message"]


def test_a_full_queue_says_so_and_stop_empties_it(database):
    with served(slow, {"limits": {"queue": 3}}, store=database) as site:
        sent = [site.owner.post("/api/sessions/a/messages", json={"text": "slow"}) for _ in range(4)]
        assert [each.status_code for each in sent] == [202, 202, 202, 429] and sent[-1].headers["retry-after"]
        wait_for(lambda: site.model.requests, 60)
        assert site.owner.get("/api/sessions/a").json()["queued"] == ["slow", "slow"]
        assert site.owner.post("/api/sessions/a/stop").json() == {"count": 3}
        wait_for(lambda: not site.gateway.inbox.depths(), 60)
        assert say(site.owner, "a", "next")["text"] == "re: next" and len(site.model.requests) == 2


def test_live_events_show_text_and_calls(database):
    with served(["hello", call("calculator", expression="6*7"), "It is 42."], store=database) as site:
        say(site.owner, "a", "hi")
        with site.owner.stream("GET", "/api/sessions/a/events") as stream:
            say(site.owner, "a", "go", live=True)
            events = []
            for line in filter(lambda line: line.startswith("data: "), stream.iter_lines()):
                if (events := [*events, json.loads(line[6:])])[-1]["type"] == "End":
                    break
    assert "".join(each["text"] for each in events if each["type"] == "Text") == "It is 42."
    assert [each["result"] for each in events if each["type"] == "Returned"] == ["42"]


def test_files_reach_the_model():
    files = {"a.png": b"\x89PNG", "b.csv": b"item,cost\ntea,12\n", "c.bin": b"\0\1\2"}
    with served() as site:
        say(site.owner, "a", "see", files=[{"name": k, "data": base64.b64encode(v).decode()} for k, v in files.items()])
    [message] = site.model.requests[0].messages
    assert [each.name for each in message.attachments] == ["a.png"]
    assert "tea" in message.text and "cannot be read" in message.text


def test_a_model_error_is_an_outcome_with_details_for_the_owner_alone():
    with served(lambda _: ModelError("account 991 is out of credit", "billing")) as site:
        ann = site.client("Ann")
        assert "991" in say(site.owner, "a", "hi")["text"]
        assert (outcome := say(ann, "b", "hi"))["stop"] == "error"
        assert "991" not in outcome["text"] + ann.get("/api/sessions/b").text


def test_webhooks_need_a_signature_and_replies_carry_one():
    signer = standardwebhooks.Webhook(SECRET)
    body = '{"text": "build failed", "chat": "ci"}'

    def signed(age=0):
        at = datetime.fromtimestamp(int(time.time() - age), UTC)
        stamp = {"webhook-id": "m1", "webhook-timestamp": str(int(at.timestamp()))}
        return stamp | {"webhook-signature": signer.sign("m1", at, body)}

    with Playback(lambda _: {"body": {}}) as receiver:
        channels = {"ci": {"kind": "webhook", "secret": SECRET, "reply_url": receiver.url}}
        channels["hub"] = {"kind": "webhook", "secret": SECRET, "scheme": "github"}
        with served(config={"channels": channels}) as site:
            post = site.client().post
            for headers, content in (({}, body), (signed(), body + " "), (signed(600), body)):
                assert post("/webhooks/ci", content=content, headers=headers).status_code == 401
            assert {post("/webhooks/ci", content=body, headers=signed()).status_code for _ in "ab"} == {202}
            hub = {"x-hub-signature-256": "sha256=" + hmac.new(SECRET.encode(), b"{}", "sha256").hexdigest()}
            assert post("/webhooks/hub", content="{}", headers=hub).status_code == 202
            wait_for(lambda: receiver.requests and site.owner.get("/api/sessions/agent:notices").json()["messages"], 60)
            assert said(site.owner, "agent:notices") == [("notice", "re: {}")]
    [reply] = receiver.requests
    assert signer.verify(reply.raw, dict(reply.headers)) == {"chat": "ci", "text": "re: build failed"}


def test_health_and_metrics():
    with served() as site:
        say(site.owner, "a", "hi")
        assert site.client().get("/health").json() == {"status": "ok"}
        assert site.client("Ann").get("/metrics").status_code == 403
        families = text_string_to_metric_families(site.owner.get("/metrics").text)
        samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert (samples["roundel_turns_total", "answer"], samples["roundel_inbox", "main"]) == (1, 0)


def test_it_can_be_mounted_in_another_app():
    inner = web.app(agents=Agent(ScriptedModel(echo)))
    with asgi_server(Starlette(routes=[Mount("/bot", inner)])) as url:
        headers = {"authorization": f"Bearer {inner.gateway.token}"}
        with httpx.Client(base_url=f"{url}/bot", headers=headers, trust_env=False) as client:
            assert say(client, "a/b", "hi")["text"] == "re: hi" and said(client, "a/b")[0] == ("user", "hi")
            description = client.get("/openapi.json").json()
    assert description["servers"] == [{"url": "/bot"}]
    names = set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(description)))
    assert "NewMessage" in names and names <= description["components"]["schemas"].keys()


def test_pages_of_sessions_miss_none_that_were_used_at_the_same_moment(database):
    with served(store=database) as site:
        for session in "abcde":
            say(site.owner, session, "hi")
        site.gateway.db.run("UPDATE sessions SET updated = 1700000000.123456 WHERE id != 'a'")
        seen = []
        after = {}
        while page := site.owner.get("/api/sessions", params={"limit": 2, **after}).json():
            seen += [each["id"] for each in page]
            after = {"before": page[-1]["updated"], "before_id": page[-1]["id"]}
        assert seen == list("aedcb")


def test_empty_chats_and_forks_count_against_a_members_rate(database):
    with served(config={"limits": {"per_minute": 3}}, store=database, clock=(clock := Clock())) as site:
        ann = site.client("Ann")
        say(ann, "a", "hi")
        paths = ["/api/sessions", "/api/sessions/a/fork"]
        assert [ann.post(path, json={}).status_code for path in paths * 2] == [201, 201, 429, 429]
        assert {site.owner.post(path, json={}).status_code for path in paths * 2} == {201}
        clock.now += 61
        assert [ann.post(path, json={}).status_code for path in paths] == [201, 201]
