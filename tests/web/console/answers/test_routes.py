"""Verdicts, sources and pictures of pages."""

from support.consoles import PDF, REVENUE, add_accounts, finance
from support.gateways import say


def test_a_cited_page_is_drawn_until_the_grant_or_the_file_goes(database):
    with finance(store=database) as site:
        add_accounts(site)
        add_accounts(site, "secret")
        ann = site.client("Ann", collections=["close"])
        assert ann.get("/api/choices").json() == {"agents": ["main"], "collections": ["close"]}
        assert [ann.get(f"/api/collections/{name}").status_code for name in ("close", "secret")] == [200, 404]
        assert ann.post("/api/sessions", json={"collection": "secret"}).status_code == 403
        say(ann, "a", REVENUE, collection="close")
        [(record, verdict)] = ann.get("/api/sessions/a/checks").json().items()
        assert ann.get("/api/sessions/a").json()["messages"][-1]["record"] == int(record)
        may, _, rise, *_ = verdict["check"]["figures"]
        inputs = ann.get("/api/sessions/a/source", params={"stamp": rise["stamp"]}).json()["calculation"]["inputs"]
        assert [(x["found"], x["row"]) for x in inputs] == [("21,063", "Total revenue"), ("20,238", "Total revenue")]
        where = {key: may[key] for key in ("stamp", "found", "row", "column")}
        assert len(ann.get("/api/sessions/a/picture", params=where).json()["boxes"]) == 1

        site.owner.put("/api/people/Ann", json={"role": "member", "collections": []})
        for part in ("picture", "source", "checks", "run", "page"):
            assert ann.get(f"/api/sessions/a/{part}", params=where).status_code == 403
        assert ann.post("/api/sessions/a/fork", json={}).status_code == 403

        for name in ("close", "secret"):
            assert site.owner.delete(f"/api/collections/{name}/files", params={"file": PDF}).json() == {"count": 1}
        assert site.owner.get("/api/sessions/a/picture", params=where).json() is None
        assert "21,063" in site.owner.get("/api/sessions/a/source", params=where).json()["source"]["text"]
