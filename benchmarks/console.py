"""How long the console takes to open a 500-round run and a list of 100,000 sessions, in Chromium.

Each time is from asking for the address, in a signed-in browser with an empty cache, until the page is painted.
"""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from roundel import Agent, Limits
from roundel.base.messages import Reply
from roundel.gateway import Gateway
from roundel.testing import ScriptedModel, call

ROUNDS = 500
SESSIONS = 100_000
PEOPLE = 50
MODEL = "anthropic:claude-haiku-4-5"  # only its name is used, so that each round's price is looked up
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PAINTED = """([selector, count]) => document.querySelectorAll(selector).length >= count &&
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""


def look_up(account: int) -> str:
    """Read an account."""
    return f"Account {account} has a posting of 1,204.50. " * 40


def fill(store: str) -> str:
    """Gives a member's token."""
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
            chat = "INSERT INTO chats (session, person, agent, collection) VALUES (?, ?, 'main', '')"
            gateway.db.run(chat, f"s{n}", f"P{n % PEOPLE}")
    return gateway.people.issue("P1")


def times_of(browser: Browser, url: str, token: str, page: str, selector: str, count: int, runs: int) -> list[float]:
    with browser.new_context() as context:
        tab = context.new_page()
        times = []
        tab.goto(f"{url}/#token={token}")
        tab.get_by_role("banner").wait_for()
        for _ in range(runs):
            tab.goto("about:blank")
            context.new_cdp_session(tab).send("Network.clearBrowserCache")
            tab.goto(f"{url}/#/{page}", wait_until="commit")
            while not (milliseconds := tab.evaluate(PAINTED, [selector, count])):
                time.sleep(0.01)
            times.append(milliseconds / 1000)
        return times


def wait_until_listening(port: int) -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.05)
    raise SystemExit("The gateway did not start.")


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
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        unused = ["--model", "openai-chat:unused", "--base-url", "http://127.0.0.1:9"]
        command = [sys.executable, "-m", "roundel", "serve", "--port", str(port), "--store", store, "--log", "error"]
        server = subprocess.Popen([*command, *unused])
        try:
            wait_until_listening(port)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            for what, *page in [
                (f"A run of {ROUNDS} rounds", owner, "run/long", ".round", ROUNDS),
                (f"{SESSIONS:,} sessions, as the owner", owner, "sessions", "tbody tr", 50),
                (f"{SESSIONS:,} sessions, as a member", member, "sessions", "tbody tr", 50),
                ("Charts of the latest 1,000", owner, "operations", ".columns", 2),
            ]:
                times = times_of(browser, f"http://127.0.0.1:{port}", *page, given.runs)
                print(
                    f"{what}: median {statistics.median(times):.2f} s, first {times[0]:.2f}, slowest {max(times):.2f}"
                )
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
