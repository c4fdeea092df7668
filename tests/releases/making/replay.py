"""A recording of each way in which a call can fail, and what the release's replay made of each."""

import asyncio
import json
import multiprocessing
import os
import signal

from releases.office import Office, Rules
from releases.verdicts import verdicts_on

from roundel import Hook, Limits, Sessions
from roundel.testing import call

STORE = "replay.db"
# The calls of one reply, after which the model answers.
ONE_ROUND = {
    "no-error": [call("balance", to="Ana"), call("pay", to="Ana"), call("scan", name="bill")],
    "unknown-tool": [call("wire", to="Ana")],
    "broken-json": [call("pay", '{"to": '), call("pay", "[1, 2]")],
    "wrong-arguments": [call("pay", payee="Ana"), call("pay", to="Ana", amount="a lot")],
    "tool-raised": [call("pay", to="Broken"), call("pay", to="Nobody"), call("scan", name="blank")],
    "timeout-idempotent": [call("quick_balance", to="Stuck")],
    "timeout": [call("quick_pay", to="Stuck")],
    "denied": [call("pay", to="Blocked"), call("pay", to="Puzzle")],
    "halted": [call("post", to="Frozen"), call("post", to="Ana")],
    "repeated": [call("post", to="Ana")] * 7,
    "withheld": [call("pay", to="Secret"), call("pay", to="Garbled")],
    "withheld-and-halted": [call("post", to="Alarm"), call("post", to="Ana")],
    "question-not-idempotent": [call("chase_unsafely", to="Ana")],
    "waiting": [call("pay", to="Ana"), call("refund", to="Ben")],
}


def office(*script, **options):
    return Office([*script, "Done.", "Done again."], store=STORE, **options)


def start(session, *script, **options):
    """Run until the first stop. Gives the agent, and the calls that wait."""
    agent = office(*script, **options).agent
    return agent, agent.run("Do the books.", session=session).pending


def stuck_threads():
    first = call("print_cheque", to="Ana")
    for session, script in {"timeout-thread": [first], "still-running": [first, first, call("post", to="Ben")]}.items():
        made = office(*script)
        made.agent.run("Do the books.", session=session)
        made.paper.set()


def decisions():
    agent, [refund] = start("refused", call("refund", to="Ana"))
    agent.sessions.refuse(refund, by="Dana", reason="There is no invoice.")
    agent.resume("refused")

    agent, [question] = start("declined", call("chase", to="Ana"))
    agent.sessions.refuse(question, by="Dana")
    agent.resume("declined")

    agent, [question] = start("answered", call("chase", to="Ana"))
    agent.sessions.answer(question, "Chase", by="Dana", comment="Gently.")
    agent.resume("answered")

    for session, edit in {"edited": {"amount": 5}, "edited-and-denied": {"to": "Blocked"}}.items():
        agent, [refund] = start(session, call("refund", to="Ana", amount=50))
        agent.sessions.approve(refund, by="Dana", arguments=edit)
        agent.resume(session)

    start("cannot-wait", call("outsource", task="Refund Ana."), call("refund", to="Ana"), "I could not.")


def new_messages():
    scripts = {
        "overtaken-approval": [call("refund", to="Ana")],
        "overtaken-question": [call("chase", to="Ana")],
        "overtaken-sub-agent": [call("helper", task="Refund Ana."), call("refund", to="Ana"), "I did not."],
    }
    for session, script in scripts.items():
        agent, _ = start(session, *script)
        agent.run("Never mind.", session=session)

    agent, [first] = start("overtaken-before-asking", call("refund", to="Abroad"))
    agent.sessions.approve(first, by="Dana")  # a second approval is needed too
    agent.run("Never mind.", session="overtaken-before-asking")


def cancel_inside(session, *script, resume=True):
    async def cancel():
        made.agent.cancel()
        await asyncio.Event().wait()

    made = office(*script, meanwhile=cancel)
    for pending in made.agent.run("Do the books.", session=session).pending:
        if session != "cancelled-while-waiting":
            made.agent.sessions.approve(pending, by="Dana", arguments={"amount": 5})
            made.agent.resume(session)
    if resume:
        made.agent.resume(session)


class Cancelling(Hook):
    """Cancels the run when a call is about to start."""

    def before_tool(self, call, run):
        run.cancel()


class Stalling(Hook):
    """Cancels the run, and never finishes checking a result."""

    async def after_tool(self, call, run):
        run.cancel()
        await asyncio.Event().wait()


def cancels():
    cancel_inside("cancelled-during", call("pay", to="Slow"))
    cancel_inside("cancelled-during-idempotent", call("balance", to="Slow"))
    cancel_inside("cancelled-during-edited", call("refund", to="Slow"))
    cancel_inside("cancelled-before", [call("post", to="Slow"), call("pay", to="Ana"), call("refund", to="Ben")])
    cancel_inside("cancelled-for-good", [call("post", to="Slow"), call("wire")], resume=False)
    cancel_inside("cancelled-while-waiting", [call("refund", to="Ana"), call("pay", to="Slow")])
    cancel_inside("cancelled-sub-agent", call("helper", task="Pay."), call("pay", to="Ana"), call("pay", to="Slow"))
    start("cancelled-at-the-gate", call("pay", to="Ana"), hooks=[Rules(), Cancelling()])
    start("cancelled-unchecked", [call("post", to="Ana"), call("post", to="Ben")], hooks=[Rules(), Stalling()])


def budgets():
    start("budget-seconds", [call("post", to="Stuck"), call("pay", to="Ana")], limits=Limits(seconds=1))
    office().agent.resume("budget-seconds")
    start("budget-requests", call("pay", to="Ana"), limits=Limits(requests=1))
    start("budget-sub-agent", call("helper", task="Pay."), call("pay", to="Ana"), limits=Limits(requests=2))


async def die():
    os.kill(os.getpid(), signal.SIGKILL)


def _run_until_killed(store, session, script):
    Office(script, meanwhile=die, store=store).agent.run("Do the books.", session=session)


def kill_inside(store, session, *script):
    """Run in another process, which is killed inside its call to the payee named Slow."""
    child = multiprocessing.get_context("spawn").Process(target=_run_until_killed, args=(store, session, script))
    child.start()
    child.join(60)
    assert child.exitcode == -signal.SIGKILL


def kills():
    kill_inside(STORE, "killed", [call("post", to="Slow"), call("pay", to="Ana")])
    office().agent.resume("killed")
    kill_inside(STORE, "killed-idempotent", call("balance", to="Slow"))
    office().agent.resume("killed-idempotent")
    kill_inside(STORE, "killed-sub-agent", call("helper", task="Pay."), call("pay", to="Slow"))
    office("I do not know if it was paid.").agent.resume("killed-sub-agent")
    kill_inside(STORE, "killed-then-a-message", call("pay", to="Slow"))
    office().agent.run("Did it work?", session="killed-then-a-message")
    kill_inside(STORE, "killed-for-good", call("pay", to="Slow"))
    office().agent.resume(Sessions(STORE).fork("killed-for-good", "forked"))


def make(source, target):
    for session, calls in ONE_ROUND.items():
        start(session, calls)
    for record in (stuck_threads, decisions, new_messages, cancels, budgets, kills):
        record()
    sessions = Sessions(STORE)
    for info in sessions.list(None):
        (target / f"{info.id}.jsonl").write_bytes(sessions.export(info.id))
    verdicts = {path.stem: verdicts_on(path) for path in sorted(target.glob("*.jsonl"))}
    (target / "verdicts.json").write_text(json.dumps(verdicts, indent=1) + "\n")
