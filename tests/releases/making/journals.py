"""Sessions that between them have every kind of entry and every field, in one store."""

import contextlib
import json
import os
import sqlite3
import typing
from pathlib import Path

import msgspec
from releases.making.replay import kill_inside
from releases.office import PICTURE, Office, Rules, headcount, secretary
from support.helpers import roundel

from roundel import Agent, Attachment, Change, Deny, Hook, ModelError, Reply, Sessions, Usage
from roundel.grounded import Grounded, verdict_of
from roundel.testing import ScriptedModel, ScriptedServer, call

TOOLS = '''from pathlib import Path

from roundel import tool


@tool(approval=True)
def order(item: str, count: int) -> str:
    """Order supplies."""
    with Path("orders.txt").open("a") as orders:
        print(count, item, file=orders)
    return f"Ordered {count} {item}."
'''
FILES = {
    "tools.py": TOOLS,
    "agent.toml": 'name = "buyer"\ntools = ["calculator"]\n',
    "mcp.json": '{"mcpServers": {"off": {"command": "none", "disabled": true}}}\n',
    "skills/ordering/SKILL.md": "---\nname: ordering\ndescription: How to order.\n---\nOrder in tens.\n",
    "tasks.toml": '[[task]]\nname = "france"\nprompt = "Its capital?"\ncontains = ["Paris"]\n\n'
    '[[task]]\nname = "peru"\nprompt = "Its capital?"\ncontains = ["Lima"]\n',
}
MODEL = "openai-chat:gpt-4o-mini"


class Editor(Hook):
    def before_round(self, run):
        if not run.rounds and len(run.messages) == 1:
            run.say("Today is a bank holiday.", "calendar")

    def after_model(self, reply, run):
        if "darn" in reply.text:
            return Deny("Mind your language.")

    def on_answer(self, text, run):
        run.keep("length", {"characters": len(text)})
        return Change(f"{text} Regards.") if text.endswith(".") else Deny("End with a full stop.")


def write_files():
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    with contextlib.closing(sqlite3.connect("ledger.db")) as db:
        db.executescript("CREATE TABLE accounts (name, balance_gbp); INSERT INTO accounts VALUES ('Stock', 8120)")


def conversation(store):
    """Its id is no safe name for a file, and its text has what a store might mangle."""
    thought = Reply(
        "Let me look.",
        (call("scan", name="bill"), call("scan", name="blank"), call("helper", task="What is Ana owed?")),
        reasoning="The bill comes first.",
        usage=Usage(900, 80, 500, 100, 30, 1),
        usd=0.0125,
        model="thinker-1",
        native=[{"type": "thinking", "signature": "c2lnbmVk"}],
    )
    script = [thought, call("balance", to="Ana"), "She is owed 40.", "It is darn 40.", "It is 40", "It is 40."]
    script += [Reply("I will pay", (call("pay", '{"to": "An'),), finish="truncated"), Reply("No.", finish="refused")]
    script += [Reply("Searching.", finish="paused"), ModelError("The provider is down."), "Found."]
    options = {"hooks": [Rules(), Editor()], "setup": {"desk": 7}, "name": "clerk"}
    agent = Office(script, store=store, **options).agent
    session = "Ana: März/2026"
    bill = Attachment(b"%PDF-1.4 a made-up bill", "application/pdf", "bill.pdf")
    agent.run('What\'s on this bill? 100% "sure" \\ 日本語 🧾\nThanks.', files=[bill, PICTURE], session=session)
    agent.run("Pay it.", session=session)
    agent.run("Pay it twice.", session=session)
    with contextlib.suppress(ModelError):
        agent.run("Find the order.", session=session)
    agent.resume(session)

    earlier = agent.sessions.messages(session)[:7]
    Office(["Welcome back."], store=store).agent.run("I am back.", history=earlier, session="history")


def unfinished(store):
    def start(session, *script):
        agent = Office(script, store=store).agent
        return agent, agent.run("Do the books.", session=session).pending

    start("approval", [call("pay", to="Ana"), call("refund", to="Ben", amount=500)])
    start("sub-agent-approval", call("helper", task="Refund Cy."), call("refund", to="Cy", amount=30))
    agent, [refund] = start("edited", call("refund", to="Ben", amount=500))
    agent.sessions.approve(refund, by="Dana", arguments={"amount": 450})
    agent, [first] = start("question", call("chase_twice", to="Cy"))
    agent.sessions.answer(first, "Chase", by="Dana", comment="Gently.")
    agent.resume("question")
    with contextlib.suppress(ModelError):
        start("failed", call("pay", to="Ana"), ModelError("The provider is down."))
    kill_inside(store, "killed", [call("post", to="Slow"), call("pay", to="Ana")])

    agent, [refund] = start("queued", call("refund", to="Slow", amount=20))
    agent.sessions.approve(refund, by="Dana", arguments={"amount": 15})
    kill_inside(store, "queued")  # the approved call runs first, while the new message waits


def cut_off_while_streaming(store):
    agent = Office(["The first words, and the rest."], store=store).agent

    def cancel_at_text(event):
        if event.type == "Text":
            agent.cancel()

    agent.run("Tell me.", session="cancelled", on_event=cancel_at_text)


def sub_agent_with_its_own_session(store):
    def consult() -> str:
        """Ask the adviser."""
        return (
            Agent(ScriptedModel([Reply("Wait.", usd=0.5)]), store=store, name="adviser")
            .run("Now?", session="advice")
            .text
        )

    Agent(ScriptedModel([call("consult"), "We wait."]), [consult], store=store).run("Should we?", session="consulting")


def trims(store):
    def script(request):
        if request.purpose == "summary":
            return "The minutes so far were about the roof."
        last = request.messages[-1]
        if last.role == "tool":
            return "It was about the roof. " * 25
        return call("read_minutes", page=int(last.text.split()[-1]))

    agent = secretary(script, store)
    for page in range(1, 7):
        agent.run(f"Read page {page}", session="summarised")

    pages = [call("read_minutes", page=page) for page in range(1, 6)]
    secretary([pages, "Five pages."], store).run("Read five pages.", session="shortened")

    signed = Reply("", (call("scan", name="bill"),), native=[{"signature": "b2xk"}])
    script = [signed, "Scanned.", ModelError("Invalid signature.", "request"), ModelError("Bad image.", "request")]
    script += [ModelError("Too long.", "overflow", window=50_000), "Still here."]
    agent = Office(script, store=store).agent
    agent.run("Scan this.", files=[PICTURE], session="rejected")
    agent.run("Are you there?", session="rejected")


def grounded(store):
    answer = (
        "Total revenue for May 2026 was £21.1m [S1], up £825k [S2]. A hotel may cost £140 [S3] a night. "
        "Stock is £8,120 [S4]. Headcount is 37 [S5]. The litigation reserve is £7,500 [S6]."
    )
    script = [
        call("open_document", file="accounts", page=2),
        call("calculator", expression="21063 - 20238"),
        call("open_document", file="travel", page=1),
        call("query_ledger", sql="SELECT name, balance_gbp FROM accounts"),
        call("headcount"),
        call("open_document", file="budget", page=2),
        "Total revenue for May 2026 was £20.2m [S1] [S99].",
        answer,
    ]
    hook = Grounded("finance", ledger="ledger.db", stamp=["headcount"])
    result = Agent(ScriptedModel(script), [headcount], hooks=[hook], store=store).run("How are we?", session="grounded")
    assert verdict_of(result).check.ok, result.messages[-4:]


def command(script, *words, code=0):
    with ScriptedServer(script) as server:
        os.environ.update(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="not-a-real-key")  # the fallback's
        return roundel(*words, "--model", MODEL, "--base-url", server.url, code=code)


def commands(close_options):
    command(
        [call("order", item="pens", count=10)],
        *("run", "Order pens.", "--session", "run", "--agent", "agent.toml", "--tools", "tools.py"),
        *("--mcp", "mcp.json", "--skills", "skills", "--workspace", "papers", "--system", "You buy supplies."),
        *("--rounds", "7", "--seconds", "600", "--usd", "5", "--max-tokens", "333", "--effort", "low"),
        *("--fallback", "openai-chat:gpt-4o"),
        code=4,
    )
    command(
        [call("search_documents", query="hotel cost a night"), "A hotel may cost up to £140 a night [S1]."],
        *("ask", "What may a hotel cost?", "--session", "ask", "-C", "finance", "--ledger", "ledger.db"),
    )
    command(
        [[call("fetch_statement"), call("fetch_cashbook")], call("run_matching")],
        *("close", "--session", "close", *close_options),
        code=4,
    )


def saved_files(store):
    """What people keep outside a store: exports, a replay as a test, and an eval's results."""
    Path("exports").mkdir()
    roundel("sessions", "export", "Ana: März/2026", "--output", "exports/conversation.jsonl")
    roundel("sessions", "export", "approval", "--output", "exports/approval.jsonl")
    command([call("calculator", expression="6 * 7"), "42"], "run", "What is 6 * 7?", "--session", "sum")
    roundel("replay", "sum", "--live", "calculator", "--save", "exports/test_sum.py")
    Sessions(store).delete("sum")
    command(lambda _: "Paris.", "eval", "tasks.toml", "--save", "exports/eval.json", "--store", "eval.db", code=1)
    Path("eval.db").unlink()


def require_every_field(store):
    sessions = Sessions(store)
    ids = [info.id for info in sessions.list(None)]
    entries = [json.loads(line)["entry"] for each in ids for line in sessions.export(each).splitlines()[1:]]
    record = type(sessions.records(ids[0])[0])
    for kind in typing.get_args(typing.get_type_hints(record)["entry"]):
        tag = kind.__struct_config__.tag
        used = {key for entry in entries if entry["type"] == tag for key in entry}
        unused = {field.encode_name for field in msgspec.structs.fields(kind)} - used
        assert not unused, f"No {tag} entry has {unused}"


def record(store, close_options):
    os.environ["ROUNDEL_STORE"] = store
    for sessions in (
        conversation,
        unfinished,
        cut_off_while_streaming,
        sub_agent_with_its_own_session,
        trims,
        grounded,
    ):
        sessions(store)
    commands(close_options)
    require_every_field(store)
