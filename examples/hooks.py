"""Hooks that print each decision. Run: python examples/hooks.py [MODEL]"""

import sys

from roundel import Agent, Call, Deny, Hook, Model, Reply, Result, Run


def pay(person: str, amount: int) -> str:
    """Pay a person."""
    return f"Paid {amount} to {person}."


class SmallPaymentsOnly(Hook):
    def after_model(self, reply: Reply, run: Run) -> None:
        print("The model chose to", f"call {len(reply.calls)} tool(s)." if reply.calls else "answer.")

    def before_tool(self, call: Call, run: Run) -> Deny | None:
        if call.arguments["amount"] > 100:
            print("Denied:", call)
            return Deny("Payments over 100 are not allowed.")
        print("Allowed:", call)
        return None

    def on_end(self, result: Result, run: Run) -> None:
        print("Stopped:", result.stop)


def main(model: Model | str = "local:small") -> None:
    agent = Agent(model, tools=[pay], hooks=[SmallPaymentsOnly()])
    print(agent.run("Pay Ana 40 and pay Ben 900."))


if __name__ == "__main__":
    main(*sys.argv[1:])
