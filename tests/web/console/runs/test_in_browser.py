"""A run's timeline, live and saved, in Chromium."""

import re
import zipfile

import pytest
from playwright.sync_api import expect
from support.browsers import confirm, opened, shows
from support.consoles import REVENUE, add_accounts
from support.gateways import say
from support.helpers import roundel

pytestmark = pytest.mark.browser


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
