"""The contract of Amazon Bedrock AgentCore Runtime."""

import json

import pytest
from support.gateways import asked, served
from support.responses import data_in


@pytest.mark.parametrize("trusted", [False, True])
def test_the_agentcore_contract(trusted):
    with served(lambda request: f"{asked(request)} {len(request.messages)}", {"agentcore": trusted}) as site:
        nobody = site.client()
        session = {"X-Amzn-Bedrock-AgentCore-Runtime-Session-Id": "s" * 33}
        assert nobody.get("/ping").json() == {"status": "Healthy"}
        assert nobody.post("/invocations", json={"prompt": "x"}).status_code == (200 if trusted else 401)
        post = (nobody if trusted else site.owner).post
        assert post("/invocations", json={"prompt": "a"}, headers=session).json()["response"] == "a 1"
        *pieces, last = map(
            json.loads, data_in(post("/invocations", json={"prompt": "b", "stream": True}, headers=session))
        )
        assert "".join(piece["text"] for piece in pieces) == last["response"] == "b 3"
