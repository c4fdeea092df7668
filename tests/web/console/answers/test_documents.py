"""Adding and removing documents."""

from support.consoles import finance, without_embedding
from support.responses import events_in

from roundel.extend import home


def test_a_document_is_added_with_progress_and_replaced_by_its_next_version(database, monkeypatch):
    without_embedding(monkeypatch)
    with finance(store=database) as site:

        def upload(name, data):
            return events_in(site.owner.post("/api/collections/Close/files", params={"file": name}, content=data))

        *progress, last = upload("../../token.txt", b"Hotels cost 140.")
        assert progress[-1]["stage"] == "Reading" and progress[-1]["done"] == progress[-1]["total"]
        assert last["added"]["read"] == [{"file": "token.txt", "pages": 1}]
        assert upload("token.txt", b"Hotels cost 140.")[-1]["added"]["unchanged"] == ["token.txt"]
        upload("token.txt", b"Hotels cost 150.")
        assert "damaged" in upload("a.pdf", b"no")[-1]["added"]["failed"][0]["reason"]
        assert [file["name"] for file in site.owner.get("/api/collections/close").json()] == ["token.txt"]
        assert site.gateway.collections.get("close").page("token.txt", 1).text == "Hotels cost 150."
        assert list(home().rglob("token.txt")) == []
        assert site.owner.delete("/api/collections/close/files?file=*").status_code == 404
        assert site.owner.post("/api/collections/new/files?file=a.exe", content=b"x").status_code == 400
        assert site.owner.get("/api/choices").json()["collections"] == ["close"]
