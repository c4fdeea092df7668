"""The console's routes, and a run as one file. The pages themselves are in test_browser.py."""

import base64
import io
import json
import re
import subprocess
import sys
import zipfile

import msgspec
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from support.consoles import (
    PDF,
    RAW_ERROR,
    REVENUE,
    SYSTEM,
    Finance,
    add_accounts,
    demo,
    finance,
    month_files,
    sent,
    without_embedding,
)
from support.gateways import ListChannel, say, served
from support.helpers import add, roundel, run_python, wait_for

from roundel import Agent, Sessions
from roundel.base.home import home
from roundel.documents import Collection
from roundel.gateway import Address
from roundel.grounded import Grounded
from roundel.testing import ScriptedModel, call
from roundel.web.console.runs.timeline import timeline_of
from roundel.web.console.shared.files import safe_name


def rounds_of(turn):
    return [step for step in turn["steps"] if step["type"] == "round"]


def events(response):
    return [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: ")]


def test_a_run_is_told_with_its_calls_sub_agents_and_cost(database):
    with finance(store=database) as site:
        say(site.owner, "a/b", "Why are carrier costs over budget?")
        [turn] = site.owner.get("/api/sessions/a%2Fb/run").json()["turns"]
        first, last = rounds_of(turn)
        analyst, failed = first["calls"]
        assert (turn["stop"], turn["answer"]) == ("answer", last["text"])
        assert (failed["state"], failed["result"]) == ("error", "There is no account Suspense.")
        [inner] = analyst["runs"]
        assert (inner["agent"], inner["answer"], rounds_of(inner)[0]["fork"]) == ("analyst", analyst["result"], 0)
        assert first["end"] <= analyst["start"] <= inner["start"] <= inner["end"] <= analyst["end"] <= last["start"]
        assert (first["window"], first["window_assumed"], turn["usage"]["requests"]) == (16_000, False, 4)
        assert turn["usd"] == site.owner.get("/api/stats").json()["stats"]["cost"]["usd"]
        [long] = rounds_of(inner)[0]["calls"]
        whole = site.owner.get(f"/api/sessions/a/b/result?record={long['rest_at']}").json()["text"]
        assert whole.startswith(long["result"]) and whole.endswith("The last posting.") and whole != long["result"]


@pytest.mark.parametrize("window", [16_000, 3000])
def test_what_is_shown_as_sent_is_what_the_model_was_sent(window):
    made = Finance(context_window=window)
    with served(made.model, agents=made.agent) as site:
        for text in ("Read every ledger", "hello", "Read every ledger"):
            say(site.owner, "a", text)
        turns = site.owner.get("/api/sessions/a/run").json()["turns"]
        assert any(step.get("kind") == "trim" for turn in turns for step in turn["steps"])
        requests = [request for request in made.model.requests if request.purpose == "round"]
        page = re.search(r'id="data">(.*?)</script>', site.owner.get("/api/sessions/a/page").text)[1]
        packed = json.loads(page)["requests"]
        for step, request in zip([step for turn in turns for step in rounds_of(turn)], requests, strict=True):
            shown = site.owner.get(f"/api/sessions/a/request?record={step['record']}").json()
            assert [(m["role"], m["text"]) for m in shown["messages"]] == [(m.role, m.text) for m in request.messages]
            assert (shown["system"], shown["tools"]) == (request.system, [tool.name for tool in request.tools])
            place, count = packed["rounds"][str(step["record"])]
            assert packed["texts"][place] | {"messages": packed["texts"][place]["messages"][:count]} == shown


def test_a_wait_for_a_person_takes_no_room_on_the_timeline(monkeypatch):
    agent = Finance().agent
    [pending] = agent.run("Pay Northway", session="a").pending
    assert timeline_of("a", agent.sessions.records("a"), {}).turns[0].steps[0].calls[0].state == "waiting"
    later = agent.sessions.records("a")[-1].at + 86_400
    monkeypatch.setattr("roundel.journal.journal.time.time", lambda: later)
    agent.sessions.approve(pending, by="Dana")
    agent.resume("a")
    [turn] = timeline_of("a", agent.sessions.records("a"), {}).turns
    assert turn.steps[0].calls[0].decisions == ["Asked: Allow pay?", "Dana approved"]
    assert turn.end - turn.start < 3600 and turn.steps[0].window_assumed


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


def test_a_running_session_is_listed_as_running():
    with finance() as site:
        site.owner.post("/api/sessions/a/messages", json={"text": "Tell a story", "live": True})
        wait_for(lambda: site.model.requests, 60)
        assert site.owner.get("/api/sessions").json()[0]["status"] == "running"
        assert site.owner.get("/api/sessions/a/run").json()["status"] == "running"
        site.go_on.set()


def test_the_downloaded_test_passes_until_the_agent_changes(tmp_path):
    home().mkdir()
    (home() / "roundel.toml").write_text('[agents.main]\nprompt = "Be brief."\n')
    script = [call("remember", fact="Ann likes revenue"), call("open_document", file=PDF, page=2), "It is there."]
    with served([*script, "Again."], {"agents": {"main": {"prompt": "Be brief."}}}) as site:
        add_accounts(site)
        ann = site.client("Ann", collections=["close"])
        assert [say(ann, "a", "revenue", collection="close")["stop"] for _ in "12"] == ["answer", "answer"]
        assert any(getattr(m, "note", "") == "memory" for m in site.gateway.sessions.messages("a"))
        zipfile.ZipFile(io.BytesIO(site.owner.get("/api/sessions/a/test").content)).extractall(tmp_path)
    test = {"__file__": str(tmp_path / "test_a.py")}
    exec((tmp_path / "test_a.py").read_text(), test)
    test["test_a"](tmp_path)
    (home() / "roundel.toml").write_text('[agents.main]\nprompt = "Be long."\n')
    with pytest.raises(AssertionError, match="the system prompt differs"):
        test["test_a"](tmp_path)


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


def test_a_sub_agents_collection_needs_a_grant_too():
    model = ScriptedModel(["Hello."])
    reader = Agent(model, hooks=[Grounded(Collection("payroll"))]).as_tool("reader", "Reads.")
    with served(model, agents=Agent(model, [reader])) as site:
        assert site.client("Ann").get("/api/choices").json()["agents"] == []
        assert site.client("Ben", collections=["payroll"]).get("/api/choices").json()["agents"] == ["main"]


@pytest.mark.parametrize("turned", [0, 90])
def test_of_equal_numbers_the_one_in_the_cited_row_and_column_is_marked(tmp_path, turned):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(400, 400))
    canvas.setPageRotation(turned)
    if turned:  # as a landscape page is stored
        canvas.transform(0, 1, -1, 0, 400, 0)
    rows = [["", "2025", "2026"], ["Fuel", "500", "500"], ["Fuel cards", "1,500", "500.5"], ["Rent", "500", "500"]]
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            canvas.setFillColor("red" if (down, across) == (3, 2) else "black")
            canvas.drawString(40 + 100 * across, 300 - 20 * down, text)
    canvas.save()

    def drawn(*figure):
        order = msgspec.msgpack.encode([str(tmp_path / "a.pdf"), 1, *figure])
        command = [sys.executable, "-m", "roundel.web.console.answers.drawing"]
        return msgspec.msgpack.decode(subprocess.run(command, input=order, capture_output=True, check=True).stdout)

    assert len(drawn("500", "", "")["boxes"]) == 4
    picture = drawn("500", "Rent", "Year to 2026")
    [(left, top, width, height)] = picture["boxes"]
    image = Image.open(io.BytesIO(picture["png"])).convert("RGB")
    inside = image.crop([share * image.width for share in (left, top, left + width, top + height)])
    assert (255, 0, 0) in [colour for _, colour in inside.getcolors(10_000)]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../etc/a.pdf", "a.pdf"),
        ("C:\\Users\\me\\Bilanz März (2).xlsx", "Bilanz März (2).xlsx"),
        ("..", "file"),
        ("", "file"),
        (".token", "token"),
        ("a\0b*[x]:\u202e.txt", "a_b__x___.txt"),
        ("NUL.csv", "_NUL.csv"),
        ("é" * 300 + ".md", "é" * 100 + ".md"),
    ],
)
def test_a_files_name_is_never_a_path(given, kept):
    assert safe_name(given) == kept


def test_a_document_is_added_with_progress_and_replaced_by_its_next_version(database, monkeypatch):
    without_embedding(monkeypatch)
    with finance(store=database) as site:

        def upload(name, data):
            return events(site.owner.post("/api/collections/Close/files", params={"file": name}, content=data))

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


def test_each_person_decides_only_what_is_theirs_under_their_own_name(database):
    with finance(store=database) as site:
        ann = site.client("Ann")
        dana = site.client("Dana")
        eve = site.client("Eve", "reviewer")
        say(ann, "pay", "Pay Northway")
        say(ann, "ask", "Chase INV-26590")
        [payment] = eve.get("/api/inbox").json()
        [question] = dana.get("/api/inbox").json()
        assert ann.get("/api/inbox").json() == [] and site.owner.get("/api/inbox").json()[0]["title"] == "Pay Northway"
        assert (payment["title"], question["title"], question["person"]) == ("", "", "Ann")
        assert [eve.get(f"/api/sessions/pay{part}").status_code for part in ("", "/run", "/page")] == [404, 404, 404]
        assert eve.post("/api/sessions/pay/fork", json={}).status_code == 404

        def decide(client, waiting, **how):
            which = {key: waiting["pending"][key] for key in ("session", "id")}
            return client.post("/api/decisions", json={**which, "approved": True, "by": "owner", **how}).status_code

        assert [decide(ann, payment), decide(eve, question, choice="Chase"), decide(dana, question)] == [404, 404, 400]
        assert [decide(eve, payment, arguments={"amount": 9}), decide(dana, question, choice="Chase")] == [200, 200]
        assert eve.get("/api/inbox").json() == [] and decide(site.owner, payment) in (400, 404)
        wait_for(lambda: not site.gateway.inbox.depths(), 60)
        said = [ann.get(f"/api/sessions/{name}").json()["messages"][-1]["text"] for name in ("pay", "ask")]
        assert "Eve changed" in said[0] and "Paid 9 to" in said[0] and 'Dana answered "Chase"' in said[1]


def test_a_question_from_the_command_line_is_answered_and_left_for_it_to_resume():
    with finance() as site:
        Finance().agent.replace(store=site.gateway.place).run("Chase INV-26590", session="cli")
        dana = site.client("Dana", "reviewer")
        [waiting] = dana.get("/api/inbox").json()
        decision = {"session": "cli", "id": waiting["pending"]["id"], "approved": True, "choice": "Chase"}
        assert dana.post("/api/decisions", json=decision).json() == {"resumes": False}
        assert Sessions(site.gateway.place).records("cli")[-1].entry.by == "Dana"


def test_a_month_is_prepared_by_one_person_and_signed_by_another():
    with finance() as site:
        ann = site.client("Ann", "reviewer")
        dana = site.client("Dana", "reviewer")
        files = month_files("may") | {"previous": sent(demo() / "bank/signed-april.json", "../../april.json")}
        assert "Nobody called Dan " in ann.post("/api/months", json=files | {"options": {"reviewer": "Dan"}}).text
        name = ann.post("/api/months", json=files | {"options": {"reviewer": "Dana"}}).json()["name"]
        assert [path.parent.parent.name for path in home().rglob("april.json")] == ["inputs"]

        def act(client, what, **rest):
            response = client.post(f"/api/months/{name}/acts", json={"what": what, **rest})
            return response.json()["error"]["message"] if response.is_error else ""

        [flag] = dana.get(f"/api/months/{name}").json()["groups"]
        decision = {"lines": [flag["cashbook"][0]["id"]], "choice": "carry forward"}
        assert "Only Dana" in act(ann, "decide", **decision) and "cannot be signed yet" in act(dana, "sign")
        assert act(dana, "decide", **decision) == ""
        assert "Dana has changed this month" in act(dana, "sign", seen=1)
        assert ann.post("/api/months", json=files).json()["name"] == name  # the decision is kept
        assert "someone else must sign" in act(ann, "sign") and act(dana, "sign") == ""
        assert act(dana, "unmatch", lines=["B3"]).endswith("Reopen it to change it.")
        assert [(x["preparers"], x["signed_by"]) for x in ann.get("/api/months").json()] == [(["Ann"], "Dana")]
        found = ann.get(f"/api/months/{name}?show=matches&search=61244.18").json()
        assert found["found"] == 1 and found["groups"][0]["bank"][0]["text"] == "BACS PAYROLL"
        june = month_files("june")
        assert ann.post("/api/months", json=june | {"options": {"previous": name}}).status_code == 201
        path = str(demo() / "bank/signed-april.json")
        assert ann.post("/api/months", json=june | {"options": {"previous": path}}).status_code == 404


def test_a_refused_file_is_not_kept_and_the_refusal_names_no_path_or_option():
    def file(name, text):
        return {"name": name, "data": base64.b64encode(text.encode()).decode()}

    lines = "Date,Description,Amount\n01/02/2026,A,5.00\n02/02/2026,B,-3.00\n"
    files = {"statement": file("bank.csv", lines), "cashbook": file("book.csv", lines + "03/02/2026,C,1.00\n")}
    with finance() as site:
        refusals = [
            site.owner.post("/api/months", json=files | {"options": options}).json()["error"]["message"]
            for options in (
                {
                    "cashbook_layout": {"dates": "dmy", "columns": {"amount": "Sum"}},
                    "statement_layout": {"dates": "dmy"},
                },
                {"cashbook_layout": {"dates": "dmy"}, "statement_layout": {"dates": "dmy"}, "accounts": ["123"]},
            )
        ]
    assert "“Columns” (cashbook)" in refusals[0] and " bank.csv has" in refusals[1] and "“Account”" in refusals[1]
    assert not any("--" in text or str(home()) in text for text in refusals)
    assert list(home().rglob("*.csv")) == []


def test_operations_on_jobs_letters_and_people(database):
    with finance(store=database, channels=[ListChannel()]) as site:
        owner = site.owner
        ben = site.client("Ben", "admin")
        assert owner.post("/api/jobs", json={"name": "vat", "job": {"every": "1d", "text": "File it."}}).is_success
        assert all(owner.post("/api/jobs/vat", json={"action": each}).is_success for each in ("run", "pause"))
        assert [each["outcome"] for each in owner.get("/api/jobs/vat").json()] == ["sent"]
        site.gateway.outbox.put("k", Address("gone", "1"), "Lost.")
        wait_for(lambda: owner.get("/api/operations").json()["letters"], 60)
        now = owner.get("/api/operations").json()
        assert (now["jobs"][0]["state"], now["letters"][0]["state"]) == ("off", "dead")
        assert owner.post("/api/retries", json={"id": now["letters"][0]["id"]}).json() == {"count": 1}
        assert ben.post("/api/pairings", json={"code": "X", "name": " Owner"}).status_code == 403
        assert ben.delete("/api/people/OWNER").status_code == 403
        assert ben.post("/api/people", json={"name": "owner"}).status_code == 400
        assert owner.put("/api/people/ben", json={"role": "member"}).is_success
        assert ben.get("/api/people").status_code == 403


def test_the_consoles_files_are_served_and_no_others():
    with served() as site:
        nobody = site.client()
        page = nobody.get("/")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        for path in re.findall(r'(?:href|src)="([^"]+)"', page.text):
            tag = nobody.get(path).raise_for_status().headers["etag"]
            assert path.startswith("static/") and nobody.get(path, headers={"if-none-match": tag}).status_code == 304
        for path in ("..%2Fpages.py", "%2Fetc%2Fpasswd", "vendor", "%00"):
            assert nobody.get(f"/static/{path}").status_code == 404


def test_the_routes_load_nothing_heavy():
    code = """
        import sys
        from roundel import web
        from roundel.testing import ScriptedModel
        web.app(model=ScriptedModel([]))
        heavy = {"numpy", "pypdfium2", "PIL", "roundel.grounded", "roundel.reconcile.months", "genai_prices"}
        print(sorted(heavy & set(sys.modules)))
    """
    assert run_python(code).out == "[]\n"


def test_the_command_writes_the_page_with_no_extra(tmp_path):
    store = str(tmp_path / "s.db")
    Agent(ScriptedModel([call("add", a=1, b=2), "</script>3"]), [add], store=store).run("Add.", session="<a>")
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["starlette", "uvicorn", "cronsim", "numpy", "jinja2", "genai_prices"]))
        from roundel.cli.main import main
        main()
    """
    done = run_python(code, "sessions", "show", "<a>", "--html", "--store", store)
    story = json.loads(re.search(r'id="data">(.*?)</script>', done.out)[1])["story"]
    assert (done.code, story["turns"][0]["answer"]) == (0, "</script>3") and "<title>&lt;a&gt;" in done.out
    assert "not both" in roundel("sessions", "show", "<a>", "--html", "--json", "--store", store, code=2).stdout
