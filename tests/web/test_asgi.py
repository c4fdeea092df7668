"""The app as a whole: other sites, mounting it, and what it loads."""

import json
import re

import httpx
from starlette.applications import Starlette
from starlette.routing import Mount
from support.gateways import asgi_server, echo, say, served
from support.helpers import run_python
from support.responses import said

from roundel import Agent, web
from roundel.testing import ScriptedModel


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


def test_the_routes_load_nothing_heavy():
    code = """
        import sys
        from roundel import web
        from roundel.testing import ScriptedModel
        web.app(model=ScriptedModel([]))
        heavy = "numpy pypdfium2 PIL roundel.grounded roundel.reconcile.store genai_prices prometheus_client".split()
        print([name for name in heavy if name in sys.modules])
    """
    assert run_python(code).out == "[]\n"


def test_head_is_answered_as_get_is():
    with served() as site:
        assert [client.head("/api/me").status_code for client in (site.owner, site.client())] == [200, 401]
