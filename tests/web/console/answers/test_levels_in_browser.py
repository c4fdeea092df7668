"""How each level of figure looks, in Chromium."""

import contextlib
import re

import pytest
from playwright.sync_api import expect
from support.answers import REPORT, REPORT_VERDICT, Keeps, add_results, analyst
from support.browsers import PHONE, opened, shows
from support.gateways import say, served
from support.helpers import ROOT, roundel

from roundel import Agent, Change, Hook
from roundel.testing import ScriptedModel

pytestmark = pytest.mark.browser


def in_green(tab):
    """Every text in the answer that is drawn in the colour of success."""
    return tab.page.locator(".reply, .said").last.evaluate("""(answer) => {
        const probe = answer.appendChild(document.createElement("i"));
        probe.style.color = "var(--good)";
        const green = getComputedStyle(probe).color;
        probe.remove();
        const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
        return [...answer.querySelectorAll("*")]
            .filter((element) => hasText(element) && getComputedStyle(element).color === green)
            .map((element) => element.textContent);
    }""")


@contextlib.contextmanager
def report(browser, *later_hooks, **options):
    model = ScriptedModel([REPORT])
    with served(model, agents=Agent(model, hooks=[Keeps(REPORT_VERDICT), *later_hooks])) as site:
        say(site.owner, "a", "How did the group do?")
        with opened(browser, site.url, **options) as tab:
            tab.sign_in(site.gateway.token).go("chat/a")
            yield tab


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide", "narrow"])
def test_a_found_figure_has_its_note_directly_under_its_paragraph_table_or_item(browser, screen):
    with report(browser, **screen) as tab:
        shows(tab, "10 figures found")
        assert in_green(tab) == ["$4,832m", "6.3%", "$4,832m", "$4,547m", "34.1%", "5 figures checked"]
        paragraph = tab.page.locator(".prose > p + [role=note]")
        shows(paragraph, re.compile(r"a\$611m.*Operating income.*adjusted.*acme:judge, the label does not fit"))
        shows(paragraph, "**June 2029** <b>unless</b> extended.")
        table = tab.page.locator(".scroll + [role=note]")
        expect(table.locator(".footnote")).to_have_count(6)
        shows(table, "g$915mS1 has 915 at Asia Pacific, Fiscal 2025")
        assert [table.inner_text().count(once) for once in ("Segment information", "other words")] == [1, 1]
        shows(tab.page.get_by_role("listitem").filter(has_text="Sales rose").get_by_role("note"), "$4,832m - $4,547m")
        expect(tab.button("$611m, found, not matched, note a")).to_have_count(2)
        tab.audit()
        tab.button("$1.2bn, found, not matched, note b").click()
        shows(tab.dialog, re.compile("Found, not matched.*In the opinion of the model acme:judge, the label fits"))
        expect(tab.dialog.locator(".good")).to_have_count(0)
        tab.audit()


def test_marks_follow_an_answer_that_a_later_hook_adds_to_and_leave_one_that_it_rewrites(browser):
    class Rewrites(Hook):
        def __init__(self, text):
            self.text = text

        def on_answer(self, text, run):
            return Change(self.text)

    with report(browser, Rewrites(f"📈 Draft.\n\n{REPORT}")) as tab:
        expect(tab.button("6.3%, checked")).to_be_visible()
    with report(browser, Rewrites("Net sales were $4,832m.")) as tab:
        shows(tab, "This is not the text that the check saw")
        assert in_green(tab) == []


def test_all_three_levels_in_the_chat_the_run_and_the_overview(browser, tmp_path):
    with served(analyst) as site, opened(browser, site.url) as tab:
        add_results(tmp_path, store=site.gateway.place)
        say(site.owner, "a", "failed", collection="results")
        tab.sign_in(site.gateway.token)
        for view, answer in (("chat/a", ".reply"), ("run/a", ".said")):
            tab.go(view)
            shows(tab.page.locator(answer), re.compile("1 figure checked.*1 figure found.*1 figure failed"))
            shows(tab.page.get_by_role("note"), "Carrier costs, May 2026")
            expect(tab.button("[figure removed], failed the check")).to_be_visible()
            expect(tab.page.locator(answer)).not_to_contain_text("20,239")
            assert in_green(tab) == ["£21,063k", "1 figure checked"]
            tab.audit()
        tab.button("[figure removed], failed the check").click()
        shows(tab.dialog, re.compile(r"£20,239k.*Failed\S"))
        tab.button("Close").click()
        tab.go("operations")
        shows(tab, "1 of 3 checkedChecked1Found, not matched1Failed1")
        tab.audit()


def test_a_saved_page_shows_a_verdict_without_levels_as_ungraded(browser, tmp_path):
    roundel("sessions", "import", ROOT / "tests/releases/0.1.0/desktop/sessions/grounded.jsonl", "old")
    saved = tmp_path / "run.html"
    saved.write_text(roundel("sessions", "show", "old", "--html").stdout, "utf-8")
    with opened(browser, saved.as_uri()) as tab:
        tab.page.goto(tab.url)
        shows(tab, "figures ungraded: passed an earlier check")
        assert in_green(tab) == []
        tab.button("£21.1m, ungraded").click()
        shows(tab.dialog, "21,063 at: Total revenue · May 2026")
        tab.audit()
