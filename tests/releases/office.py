"""The agent whose sessions are kept. Recordings hold its prompt and its tools' checksums, so add but do not edit."""

import asyncio
import threading

from roundel import Agent, Ask, Attachment, Context, Deny, Halt, Hook, ToolError, ToolOutput, tool
from roundel.testing import ScriptedModel

PICTURE = Attachment(b"\x89PNG\r\n\x1a\n\x00\xff a made-up receipt", "image/png", "receipt.png")


class Rules(Hook):
    """Objects to a call by the name in its `to`."""

    def before_tool(self, call, run):
        match call.arguments.get("to"):
            case "Blocked":
                return Deny("That payee is blocked.")
            case "Frozen":
                return Halt("The account is frozen.")
            case "Puzzle":
                raise LookupError("no rule fits")
            case "Abroad":
                return Ask("Pay abroad?", "Dana")

    def after_tool(self, call, run):
        match call.arguments.get("to"):
            case "Secret":
                return Deny("It is confidential.")
            case "Alarm":
                return Halt("An alarm went off.")
            case "Garbled":
                raise ValueError("cannot read it")


class Office:
    """An agent with every kind of tool, and a sub-agent. `ran` lists the calls that really ran.

    `meanwhile` is awaited inside each call to a payee named Slow.
    """

    def __init__(self, script=(), *, meanwhile=None, model=None, **options):
        self.ran = []
        self.meanwhile = meanwhile
        self.paper = threading.Event()
        self.model = model or ScriptedModel(script)
        self.tools = [
            tool(self.balance, idempotent=True),
            tool(self.pay),
            tool(self.balance, name="quick_balance", idempotent=True, timeout=0.05),
            tool(self.pay, name="quick_pay", timeout=0.05),
            tool(self.pay, name="post", sequential=True),
            tool(self.pay, name="refund", approval=True),
            tool(self.chase),
            tool(self.chase_twice, idempotent=True),
            tool(self.chase_twice, name="chase_unsafely"),
            tool(self.scan),
            tool(self.print_cheque, sequential=True, timeout=0.05),
        ]
        self.helper = Agent(self.model, self.tools, system="You help.", name="helper")
        tools = [*self.tools, self.helper.as_tool("helper", "Does a task."), self.outsource]
        self.agent = Agent(self.model, tools, **{"system": "You keep the books.", "hooks": [Rules()], **options})

    async def _work(self, what, to):
        self.ran.append(f"{what} {to}")
        if to == "Slow" and self.meanwhile:
            await self.meanwhile()
        if to == "Stuck":
            await asyncio.Event().wait()
        if to == "Broken":
            raise ZeroDivisionError("division by zero")
        if to == "Nobody":
            raise ToolError("There is no such account.")

    async def balance(self, to: str) -> str:
        """Say what is owed to someone."""
        await self._work("balance", to)
        return f"{to} is owed 40."

    async def pay(self, to: str, amount: int = 10) -> str:
        """Pay someone."""
        await self._work("pay", to)
        return f"Paid {amount} to {to}."

    async def chase(self, to: str) -> Ask:
        """Ask the controller about a debtor."""
        await self._work("chase", to)
        return Ask(f"What about {to}?", "Dana", ["Write off", "Chase"])

    async def chase_twice(self, context: Context[object], to: str) -> Ask | str:
        """Ask the controller about a debtor, and then how soon."""
        await self._work("chase_twice", to)
        choices = [answer.choice for _, answer in context.answers]
        if not choices:
            return Ask(f"What about {to}?", "Dana", ["Write off", "Chase"], again=True)
        if len(choices) == 1:
            return Ask("When?", "Dana", ["Today", "Next week"], again=True)
        return ": ".join(choices)

    async def scan(self, name: str) -> ToolOutput:
        """Scan a paper."""
        await self._work("scan", name)
        if name == "blank":
            return ToolOutput("The paper is blank.", data={"pages": 0}, is_error=True)
        return ToolOutput(f"Scanned {name}.", data={"pages": 1, "tags": ["café", None]}, attachments=[PICTURE])

    def print_cheque(self, to: str) -> str:
        """Print a cheque, once there is paper."""
        self.ran.append(f"print_cheque {to}")
        self.paper.wait(10)
        return "Printed."

    async def outsource(self, task: str) -> str:
        """Have another office do a task."""
        return (await self.helper.arun(task)).text


def read_minutes(page: int) -> str:
    """Read a page of the minutes."""
    return f"Page {page} begins. " + "The meeting went on. " * 45 + f"Page {page} ends."


def secretary(script, store, window=1200):
    """An agent whose window is so small that it must trim."""
    return Agent(ScriptedModel(script, context_window=window), [read_minutes], store=store)


def headcount() -> str:
    """Count the staff."""
    return "Headcount: 37"
