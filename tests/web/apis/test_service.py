"""Webhooks, health and metrics."""

import base64
import hmac
import time
from datetime import UTC, datetime

import standardwebhooks
from prometheus_client.parser import text_string_to_metric_families
from support.gateways import say, served
from support.helpers import Playback, wait_for
from support.responses import said

SECRET = base64.b64encode(b"a secret of more than sixteen bytes").decode()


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
            wait_for(lambda: receiver.requests and site.owner.get("/api/sessions/agent:notices").json()["messages"])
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
