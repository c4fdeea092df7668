"""How much of a journal a member sees."""

from support.consoles import RAW_ERROR, SYSTEM, finance
from support.gateways import say


def test_a_member_is_not_shown_the_prompt_or_raw_errors_even_in_a_fork(database):
    with finance(store=database) as site:
        ann = site.client("Ann")
        assert [say(ann, "a", text)["stop"] for text in ("Delegate a failure", "Fail")] == ["answer", "error"]
        fork = ann.post("/api/sessions/a/fork", json={}).json()["session"]

        def everything(client, session):
            run = client.get(f"/api/sessions/{session}/run")
            records = range(len(site.gateway.store.read(session)))
            parts = [f"/{what}?record={n}" for what in ("request", "result") for n in records] + ["", "/page"]
            return run.text + "".join(client.get(f"/api/sessions/{session}{part}").text for part in parts)

        for session in ("a", fork):
            for secret in (SYSTEM, RAW_ERROR):
                assert secret in everything(site.owner, session)
                assert secret not in everything(ann, session)
            assert "Delegate a failure" in everything(ann, session)
        run = {"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": "Delegate a failure"}]}
        live = ann.post("/agui/main", json=run).text
        assert "TOOL_CALL_RESULT" in live and RAW_ERROR not in live
