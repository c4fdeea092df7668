"""How long the console takes to open a 500-round run and a list of 100,000 sessions, in Chromium.

Each time is from asking for the address, in a signed-in browser with an empty cache, until the page is painted.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from roundel import Agent, Limits, Reply
from roundel.gateway import Gateway
from roundel.gateway.state.chats import Chat
from roundel.testing import ScriptedModel, call

ROUNDS = 500
SESSIONS = 100_000
PEOPLE = 50
MODEL = "anthropic:claude-haiku-4-5"  # only its name is used, so that each round's price is looked up
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PAINTED = """([selector, count]) => document.querySelectorAll(selector).length >= count &&
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""


class Page(NamedTuple):
    """It counts as open once `count` elements fit `selector`."""

    title: str
    token: str
    fragment: str
    selector: str
    count: int


def look_up(account: int) -> str:
    """Read an account."""
    return f"Account {account} has a posting of 1,204.50. " * 40


def fill(store: str) -> str:
    """Store the long run and all the sessions, and give a member's token."""
    gateway = Gateway({}, store=store)
    steps = [*(call("look_up", account=n) for n in range(ROUNDS - 1)), Reply("Done."), Reply("Hello.")]
    limits = Limits(rounds=ROUNDS, requests=2 * ROUNDS)
    agent = Agent(ScriptedModel(steps, name=MODEL), [look_up], limits=limits, store=gateway.store)
    assert agent.run("Read every account.", session="long").rounds == ROUNDS
    records = gateway.store.read(agent.run("Say hello.").session)
    now = time.time()
    with gateway.db.transaction():
        for n in range(SESSIONS - 2):
            gateway.store.create(f"s{n}", records)
            gateway.db.run("UPDATE sessions SET updated = ?, title = ? WHERE id = ?", now - n, f"Question {n}", f"s{n}")
            gateway.chats.add(f"s{n}", Chat(f"P{n % PEOPLE}", "main", ""))
    return gateway.people.issue("P1")


def seconds_to_open(browser: Browser, url: str, page: Page, runs: int) -> list[float]:
    with browser.new_context() as context:
        tab = context.new_page()
        times = []
        tab.goto(f"{url}/#token={page.token}")
        tab.get_by_role("banner").wait_for()
        for _ in range(runs):
            tab.goto("about:blank")
            context.new_cdp_session(tab).send("Network.clearBrowserCache")
            tab.goto(f"{url}/#/{page.fragment}", wait_until="commit")
            while not (milliseconds := tab.evaluate(PAINTED, [page.selector, page.count])):
                time.sleep(0.01)
            times.append(milliseconds / 1000)
        return times


def address_in(log: Path, server: subprocess.Popen[bytes]) -> str:
    """Wait for the gateway to log the address that it has taken."""
    while server.poll() is None:
        if listening := re.search(r"Listening at (http://127\.0\.0\.1:\d+)\. ", log.read_text()):
            return listening[1]
        time.sleep(0.05)
    raise SystemExit(f"The gateway did not start.\n{log.read_text()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="An empty PostgreSQL database, in place of SQLite.")
    parser.add_argument("--runs", type=int, default=7)
    given = parser.parse_args()
    owner = os.urandom(16).hex()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ |= {"ROUNDEL_HOME": folder, "ROUNDEL_TOKEN": owner}
        store = given.store or str(Path(folder, "sessions.db"))
        member = fill(store)
        unused = ["--model", "openai-chat:unused", "--base-url", "http://127.0.0.1:9"]
        command = [sys.executable, "-m", "roundel", "serve", "--port", "0", "--store", store]
        log = Path(folder, "gateway.log")
        with log.open("w") as stderr:
            server = subprocess.Popen([*command, *unused], stderr=stderr)
        try:
            url = address_in(log, server)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            for page in [
                Page(f"A run of {ROUNDS} rounds", owner, "run/long", ".round", ROUNDS),
                Page(f"{SESSIONS:,} sessions, as the owner", owner, "sessions", "tbody tr", 50),
                Page(f"{SESSIONS:,} sessions, as a member", member, "sessions", "tbody tr", 50),
                Page("Charts of the latest 1,000", owner, "operations", ".columns", 2),
            ]:
                times = seconds_to_open(browser, url, page, given.runs)
                median = statistics.median(times)
                print(f"{page.title}: median {median:.2f} s, first {times[0]:.2f}, slowest {max(times):.2f}")
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
