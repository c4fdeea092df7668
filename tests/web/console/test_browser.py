"""The console as people use it, in Chromium. No test may log an error, and `audit` runs axe in light and dark."""

import asyncio
import contextlib
import re
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount
from support.consoles import PDF, REVENUE, WORKBOOK, Finance, Tab, add_accounts, chromium, demo, finance, month_files
from support.gateways import ListChannel, asgi_server, say
from support.helpers import roundel, wait_for

from roundel import web
from roundel.gateway import Address, Gateway, Rejected
from roundel.web.console.answers import documents

pytestmark = [pytest.mark.browser, pytest.mark.timeout(300)]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def channel():
    return ListChannel(owner="")


@pytest.fixture
def site(channel):
    with finance(channels=[channel]) as running:
        yield running


@contextlib.contextmanager
def opened(browser, url, **options):
    tab = Tab(browser, url, **options)
    with tab.context:
        yield tab
    assert tab.faults == []


@pytest.fixture
def tab_of(browser, site):
    """A tab for the owner, or for a new person."""

    def make(name=None, role="member", collections=(), **options):
        token = site.gateway.people.issue(name, role, collections) if name else site.gateway.token
        return stack.enter_context(opened(browser, site.url, **options)).sign_in(token)

    with contextlib.ExitStack() as stack:
        yield make


def shows(where, text):
    """Waits until it does."""
    where = where.page.get_by_role("main") if isinstance(where, Tab) else where
    expect(where).to_contain_text(text)


def confirm(tab, verb):
    tab.dialog.get_by_role("button", name=verb, exact=True).click()
    expect(tab.dialog).to_have_count(0)


def test_the_audit_would_notice(tab_of):
    tab = tab_of()
    tab.page.get_by_role("heading").evaluate("(heading) => heading.style.color = 'black'")
    with pytest.raises(AssertionError, match="dark"):
        tab.audit()


def test_signing_in_by_link_and_by_form_under_a_prefix(browser):
    gateway = Gateway(agents=Finance().agent)
    inner = web.app(gateway)
    outer = Starlette(routes=[Mount("/tools/agent", inner)], lifespan=inner.lifespan)
    with asgi_server(outer) as url, opened(browser, f"{url}/tools/agent") as tab:
        page = tab.sign_in(gateway.token).page
        assert page.url == f"{tab.url}/" and gateway.token not in page.evaluate("JSON.stringify(localStorage)")
        history = tab.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
        assert not any(gateway.token in entry["url"] for entry in history)
        tab.say("hello")
        shows(tab, "re: hello")
        page.reload()
        shows(tab, "re: hello")
        tab.allow(401)
        tab.button("Sign out").click()
        for token, outcome in (("wrong", "That token is not valid"), (gateway.token, "re: hello")):
            page.get_by_label("Your token").fill(token)
            tab.button("Sign in").click()
            shows(tab, outcome)
            tab.audit()


def test_chat_streams_takes_files_and_stops(site, tab_of):
    tab = tab_of()
    shows(tab, "What would you like to know?")
    tab.audit()
    tab.say("Tell a story")
    expect(tab.page.locator(".draft strong")).to_have_text("time")
    tab.audit()
    tab.button("Stop").click()
    shows(tab, "Stopped")
    tab.say("Tell a story")
    expect(tab.page.locator(".draft strong")).to_have_text("time")
    site.go_on.set()
    shows(tab.page.locator(".reply:not(.draft)"), "Once upon a time there was a ledger.")
    tab.drop(tab.page.locator(".composer"), {"notes.txt": b"Hotels cost 140."})
    tab.page.get_by_label("Attach files").set_input_files(demo() / "documents" / PDF)
    expect(tab.button(f"Remove {PDF}")).to_be_visible()
    tab.say("Read these")
    shows(tab.page.locator(".reply").last, "Hotels cost 140.")
    shows(tab.page.locator(".asked").last, f"Read thesenotes.txt{PDF}")
    assert [each.name for each in site.model.requests[-1].messages[-1].attachments] == [PDF]
    tab.say("Fail")
    shows(tab, "The turn failed.")
    tab.audit()


def test_a_models_text_is_inert(site, tab_of):
    say(site.owner, "a", "Be hostile")
    tab = tab_of()
    for page in ("chat", "run"):
        tab.go(f"{page}/a")
        reply = tab.page.locator(".reply" if page == "chat" else ".said")
        shows(reply, "<img src=x onerror=alert(1)><script>alert(2)</script>")
        shows(reply, "Image not loaded: chart run data here your bank (example.com) <b> bold")
        expect(reply.locator("img, script")).to_have_count(0)
        expect(reply.get_by_role("link")).to_have_attribute("href", "https://example.com/login")
    tab.audit()


def test_a_run_is_watched_read_forked_and_downloaded(site, tab_of):
    say(site.owner, "a", "Why are carrier costs over budget?")
    say(site.owner, "a", "Read every ledger")
    tab = tab_of()
    page = tab.page
    tab.link("Sessions").click()
    page.get_by_role("link", name="See the run of Why").click()
    shows(page.get_by_role("group", name="Sub-agent analyst"), "JNL-508295 came late.")
    shows(tab, "Trimmed: long results were cleared")
    shows(tab, re.compile(r"Fullest: \d+% of 16,000 tokens"))
    page.locator("summary", has_text="Carrier costs").click()
    tab.button("Show the whole result").click()
    shows(tab, "The last posting.")
    page.locator(".column.warn").first.click()
    tab.audit()
    tab.button("What the model was sent").click()
    shows(tab.dialog, "Trimmed[Cleared to save room.")
    shows(tab.dialog, "System promptYou work for Caldergate.")
    tab.audit()
    page.keyboard.press("Escape")
    expect(tab.button("What the model was sent")).to_be_focused()
    assert zipfile.ZipFile(tab.download("Replay test").path()).namelist() == ["test_a.py", "test_a.jsonl"]
    assert tab.download("HTML").suggested_filename == "a.html"

    site.owner.post("/api/sessions/a/messages", json={"text": "Tell a story", "live": True})
    shows(page.get_by_role("region", name="Turn 3"), "Asking the model")
    site.go_on.set()
    shows(page.get_by_role("region", name="Turn 3"), "there was a ledger.Answered")

    tab.button("Fork from here").click()
    shows(tab, "This is a fork.")
    tab.say("hello")
    shows(tab, "re: hello")
    assert not any(m.text in ("All are read.", "Tell a story") for m in site.model.requests[-1].messages)
    tab.link("See the run").click()
    tab.allow(404)  # a reading may be under way as it goes
    tab.button("Delete this session").click()
    confirm(tab, "Delete")
    expect(page.get_by_role("row")).to_have_count(2)


def test_a_saved_run_opens_with_no_server(browser, site, tmp_path):
    add_accounts(site)
    say(site.owner, "a", REVENUE, collection="close")
    say(site.owner, "a", "Pay Northway")
    say(site.owner, "b", "Be hostile")
    for session in "ab":
        page = roundel("sessions", "show", session, "--html", "--store", site.gateway.place).stdout
        (tmp_path / f"{session}.html").write_text(page, "utf-8")
    with opened(browser, tmp_path.as_uri(), offline=True) as tab:
        tab.page.goto(f"{tab.url}/b.html")
        shows(tab, "</script><!--")
        tab.page.goto(f"{tab.url}/a.html")
        shows(tab, "Waiting for a person")
        tab.page.locator("summary", has_text="Round 2").click()
        tab.audit()
        tab.button("What the model was sent").click()
        shows(tab.dialog, "4 messages")
        tab.button("Close").click()
        tab.button("£21.1m, checked").click()
        expect(tab.dialog.locator(".found")).to_have_text("21,063")


def test_documents_are_dropped_in_and_each_figure_opens_its_source(site, tab_of):
    tab = tab_of("Dana", "reviewer")
    page = tab.page
    tab.link("Documents").click()
    tab.button("New collection").click()
    page.get_by_label("Name").fill("Close")
    confirm(tab, "Continue")
    shows(page.get_by_role("navigation", name="Collections"), "close")
    files = {name: (demo() / "documents" / name).read_bytes() for name in (PDF, WORKBOOK)}
    with documents._changing:  # so that the bars are still there to be seen
        tab.drop(page.locator(".drop"), files | {"broken.pdf": b"no"})
        expect(page.get_by_role("progressbar")).to_have_count(3)
    shows(tab, "Not added")
    shows(tab, "2 files")
    tab.audit()
    tab.link("Ask about these").click()
    tab.say(REVENUE)
    shows(tab, "5 figures checked")
    tab.audit()
    tab.button("£21.1m, checked").click()
    expect(tab.dialog.get_by_role("img", name=f"Page 2 of {PDF}")).to_be_visible()
    expect(tab.dialog.locator(".paper .found")).to_be_in_viewport()
    tab.button("Zoom").click()
    expect(tab.dialog.locator(".zoomed .found")).to_be_in_viewport()
    tab.audit()
    tab.button("Close").click()
    tab.button("£10,387k, checked").click()
    shows(tab.dialog, "cell B6")
    expect(tab.dialog.locator(".found")).to_have_text("10,387")
    tab.audit()
    tab.button("Close").click()
    tab.button("£825k, checked").click()
    shows(tab.dialog, "21063 - 20238")
    tab.audit()
    tab.dialog.get_by_role("button", name="Open S").last.click()
    expect(tab.dialog.locator(".found")).to_have_count(1)
    tab.button("Back to the calculation").click()
    tab.button("Close").click()
    tab.say("Guess")
    expect(tab.button("£99.9m, failed the check")).to_be_visible()
    tab.audit()
    tab.link("Documents").click()
    tab.button(f"Remove {PDF}").click()
    confirm(tab, "Remove")
    shows(tab, "1 file")


def test_a_member_asks_and_a_reviewer_decides_on_a_phone(site, tab_of):
    ann = tab_of("Ann")
    ann.say("Pay Northway")
    shows(ann, "This is waiting for the owner or a reviewer to decide.")
    expect(ann.button("Approve")).to_have_count(0)
    say(site.owner, "ask", "Chase INV-26590")
    dana = tab_of("Dana", "reviewer", **PHONE)
    dana.button("Menu").click()
    dana.link("Inbox 2").click()
    shows(dana, "What should happen to INV-26590?")
    dana.audit()
    dana.button("Change the details").click()
    dana.page.get_by_label("amount").fill("18,000")
    dana.button("Approve").click()
    shows(dana, "“amount” cannot be read.")
    dana.page.get_by_label("amount").fill("18000")
    dana.button("Approve").click()
    shows(ann, "Paid 18000 to Northway Freight.")
    dana.button("Write off").click()
    shows(dana, "Nothing is waiting for you")
    dana.audit()
    ann.link("See the run").click()
    ann.page.locator("summary", has_text="pay").first.click()
    shows(ann, "Dana approved")
    owner = tab_of()
    owner.link("Sessions").click()
    owner.link("Pay Northway").click()
    shows(owner, "You can read this session, but not write in it.")
    owner.button("Continue in a fork").click()
    owner.say("hello")
    shows(owner, "re: hello")


def test_an_approval_shows_exactly_what_would_run(site, tab_of):
    say(site.owner, "a", "Pay two")
    tab = tab_of()
    tab.go("inbox")
    shows(tab, r"toAna\u{202e}amount12345678901234567891")
    tab.button("Refuse").last.click()
    expect(tab.button("Approve")).to_have_count(1)
    tab.go("chat/a")
    tab.button("Approve").click()
    shows(tab, "Done.")
    results = [m.text for m in site.gateway.sessions.messages("a") if m.role == "tool"]
    assert results[0].startswith("Paid 12345678901234567891 to") and "owner refused" in results[1]


def test_a_month_is_reconciled_decided_signed_and_downloaded(site, tab_of):
    ann = tab_of("Ann", "reviewer")
    bank = demo() / "bank"
    page = ann.page
    ann.link("Reconciliation").click()
    ann.link("New reconciliation").click()
    for zone, name in (("Bank statement", "statement-may.sta"), ("Cashbook", "statement-may.sta")):
        ann.drop(page.locator(".drop", has_text=zone), {name: (bank / name).read_bytes()})
    page.get_by_label("Last month").select_option("previous")
    page.get_by_label("Last month's signed file").set_input_files(bank / "signed-april.json")
    page.get_by_text("More options").click()
    ann.allow(400)
    ann.button("Reconcile").click()
    shows(page.get_by_role("alert"), "the same file")
    ann.audit()
    page.get_by_label("Cashbook", exact=True).set_input_files(bank / "cashbook-may.csv")
    ann.button("Reconcile").click()
    shows(page.get_by_role("listitem", name="F1"), "Hexley Signs")
    ann.audit()

    page.get_by_role("button", name="Matches").click()
    page.get_by_label("Find a line").fill("payroll")
    expect(page.locator(".group")).to_have_count(1)
    shows(page.get_by_role("list", name="Cashbook"), "Wages and salaries")
    ann.button("Unmatch").click()
    confirm(ann, "Unmatch")
    page.get_by_role("button", name="Outstanding").click()
    for text in ("BACS PAYROLL", "Wages and salaries"):
        page.locator(".line", has_text=text).get_by_role("checkbox").check()
    ann.audit()
    ann.button("Match these").click()
    confirm(ann, "Match")
    ann.button("Carry forward").click()
    page.get_by_label("Comment").fill("They will bank it.")
    ann.audit()
    confirm(ann, "Carry forward")
    shows(ann, "Ready to sign. You prepared this month, so someone else must sign it.")
    expect(ann.button("Sign off")).to_be_disabled()

    dana = tab_of("Dana", "reviewer")
    dana.link("Reconciliation").click()
    dana.link("May 2026").click()
    dana.button("Sign off").click()
    confirm(dana, "Sign as Dana")
    shows(dana, "Signed by Dana")
    dana.button("Balances and checks").click()
    shows(dana, "Openings agree: passed")
    dana.audit()
    with dana.download("Workbook").path().open("rb") as file:
        history = [row[1:3] for row in openpyxl.load_workbook(file)["History"].iter_rows(5, values_only=True)]
    assert history == [*(("Ann", act) for act in ("prepare", "unmatch", "match", "decide")), ("Dana", "sign")]

    dana.go("new-month")
    dana.page.get_by_label("Bank statement").set_input_files(bank / "statement-june.sta")
    dana.page.get_by_label("Cashbook", exact=True).set_input_files(bank / "cashbook-june.csv")
    dana.page.get_by_label("Last month").select_option(label="May 2026 · GB33CALD20417731550928 · GBP")
    dana.button("Reconcile").click()
    dana.page.locator(".group", has_text="NORDVIK").get_by_role("button", name="Accept").click()
    confirm(dana, "Accept")
    dana.page.locator(".group", has_text="Hexley").get_by_role("button", name="Similar lines").click()
    shows(dana.dialog, "2026-05")
    dana.button("Close").click()
    dana.button("Proposed journals").click()
    shows(dana.page.get_by_role("row", name="NORDVIK"), "18.00")

    page.reload()
    ann.button("Reopen").click()
    page.get_by_label("Reason").fill("A late journal.")
    confirm(ann, "Reopen")
    ann.button("History").click()
    shows(page.get_by_role("row", name="reopen"), "AnnreopenA late journal.")


def test_operations(site, channel, tab_of):
    say(site.owner, "a", "Why are carrier costs over budget?")
    say(site.owner, "a", "Fail")
    asyncio.run_coroutine_threadsafe(channel.say("hi", sender="771"), site.gateway.signals.loop).result()
    wait_for(lambda: channel.texts("771"))
    channel.faults = [Rejected("The bot is blocked.")]
    site.gateway.outbox.put("k", Address("app", "42"), "Your report is ready.")
    tab = tab_of()
    page = tab.page
    tab.link("Operations").click()
    expect(page.get_by_role("img", name="2 rounds: 1 turn")).to_be_visible()
    expect(page.get_by_role("img", name=re.compile(r"Spend a day.*\$0\.0\d*[1-9]"))).to_be_visible()
    shows(page.locator(".bars"), "Answered1Failed1")
    tab.audit()
    tab.link("Agents").click()
    shows(tab, "pay(to, amount)60 s timeoutneeds approval")
    shows(tab, "Nobody checks that the answer is true.")
    tab.audit()
    tab.link("Channels 1").click()
    shows(tab, "Connected")
    tab.audit()
    tab.button("Pair").click()
    page.get_by_label("Their name here").fill("Carl")
    confirm(tab, "Pair")
    assert site.gateway.people.paired() == {"app:771": "Carl"}
    tab.link("Dead letters 1").click()
    shows(tab, "The bot is blocked.")
    tab.audit()
    tab.button("Send again").click()
    wait_for(lambda: channel.texts("42") == ["Your report is ready."], 60)
    tab.link("Schedules").click()
    tab.button("New schedule").click()
    for label, text in {"Name": "vat", "Time": "in 2h", "Words": "File the VAT return."}.items():
        tab.dialog.get_by_label(label, exact=True).fill(text)
    tab.audit()
    confirm(tab, "Schedule")
    tab.button("Pause").click()
    shows(tab, "Paused")
    tab.button("Run now").click()
    wait_for(lambda: site.gateway.outbox.notices("agent:notices"), 60)
    tab.button("Log").click()
    shows(tab.dialog, "answer")
    tab.button("Close").click()
    tab.button("Remove vat").click()
    confirm(tab, "Remove")
    tab.link("Inbox").click()
    shows(tab, "File the VAT return.")
    tab.audit()


def test_the_owner_issues_and_revokes_a_token(browser, site, tab_of):
    add_accounts(site)
    add_accounts(site, "payroll")
    say(site.owner, "private", "The owner's own")
    owner = tab_of()
    owner.link("People").click()
    owner.button("Add a person").click()
    owner.page.get_by_label("Name", exact=True).fill("Ann")
    owner.page.get_by_role("checkbox", name="close").check()
    owner.audit()
    owner.button("Issue a token").click()
    address = owner.page.get_by_label("Link that signs them in").input_value()
    owner.audit()
    confirm(owner, "Done")
    with opened(browser, site.url) as ann:
        ann.page.goto(address)
        expect(ann.page.get_by_role("navigation", name="Pages")).to_have_text("SessionsInboxDocuments")
        ann.link("Documents").click()
        expect(ann.page.get_by_role("navigation", name="Collections")).to_have_text("close")
        ann.allow(401, 404)
        for page, text in {"sessions": "No sessions yet", "chat/private": "no session", "people": "Not for"}.items():
            ann.go(page)
            shows(ann, text)
            ann.audit()
        owner.button("Change").click()
        owner.page.get_by_role("radio", name="Reviewer").check()
        confirm(owner, "Save")
        ann.page.reload()
        expect(ann.link("Reconciliation")).to_be_visible()
        owner.button("Revoke").click()
        confirm(owner, "Revoke")
        ann.go("sessions")
        shows(ann, "You have been signed out.")


def test_the_wide_pages_fit_a_phone_and_a_failed_load_can_be_tried_again(site, tab_of):
    for n in range(51):
        site.gateway.sessions.import_(_session(), f"old-{n}")
    say(site.owner, "a", "Why are carrier costs over budget?")
    month = site.owner.post("/api/months", json=month_files("june")).json()["name"]
    tab = tab_of(**PHONE)
    pages = {"run/a": "Round 2", f"month/{month}": "Accept", "operations": "Spend a day", "sessions": "Show older"}
    for page, text in pages.items():
        tab.go(page)
        shows(tab, text)
        tab.audit()
    tab.button("Show older").click()
    expect(tab.page.locator("tbody tr")).to_have_count(52)
    tab.page.get_by_label("Search sessions").fill("carrier")
    expect(tab.page.locator("tbody tr")).to_have_count(1)
    tab.allow(502)
    tab.page.route("**/api/months", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    tab.go("months")
    shows(tab, "The request failed (502).")
    tab.audit()
    tab.button("Try again").click()
    shows(tab, "June 2026")


def _session():
    agent = Finance().agent
    return agent.sessions.export(agent.run("hello").session)
