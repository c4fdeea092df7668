"""Jobs, dead letters and people."""

from support.consoles import finance
from support.gateways import ListChannel
from support.helpers import wait_for

from roundel.gateway import Address


def test_operations_on_jobs_letters_and_people(database):
    with finance(store=database, channels=[ListChannel()]) as site:
        owner = site.owner
        ben = site.client("Ben", "admin")
        assert owner.post("/api/jobs", json={"name": "vat", "job": {"every": "1d", "text": "File it."}}).is_success
        assert all(owner.post("/api/jobs/vat", json={"action": each}).is_success for each in ("run", "pause"))
        assert [each["outcome"] for each in owner.get("/api/jobs/vat").json()] == ["sent"]
        site.gateway.outbox.put("k", Address("gone", "1"), "Lost.")
        wait_for(lambda: owner.get("/api/operations").json()["letters"])
        now = owner.get("/api/operations").json()
        assert (now["jobs"][0]["state"], now["letters"][0]["state"]) == ("off", "dead")
        assert owner.post("/api/retries", json={"id": now["letters"][0]["id"]}).json() == {"count": 1}
        assert ben.post("/api/pairings", json={"code": "X", "name": " Owner"}).status_code == 403
        assert ben.delete("/api/people/OWNER").status_code == 403
        assert ben.post("/api/people", json={"name": "owner"}).status_code == 400
        assert owner.put("/api/people/ben", json={"role": "member"}).is_success
        assert ben.get("/api/people").status_code == 403
