"""What replay makes of a recording, with the agent that made it and with changed ones."""

from releases.office import Office

from roundel import Ask, Deny, Hook, Limits, tool
from roundel.testing import replay

SAME = "same"


class Forbidding(Hook):
    inherited = True

    def before_tool(self, call, run):
        return Deny("Nothing is allowed.")


class Asking(Hook):
    inherited = True

    def before_tool(self, call, run):
        return Ask("Really?")


def renamed(payee: str) -> str:
    return payee


def changed_agents(office):
    """The office's agent, with one thing changed at a time."""
    agent = office.agent

    def with_tools(**changes):
        tools = {**agent.own_tools, **changes}
        return agent.replace(tools=[each for each in tools.values() if each])

    return {
        "no hooks": agent.replace(hooks=[]),
        "denies every call": agent.replace(hooks=[Forbidding()]),
        "asks about every call": agent.replace(hooks=[*agent.hooks, Asking()]),
        "needs no approval": with_tools(refund=tool(office.pay, name="refund")),
        "lacks pay": with_tools(pay=None),
        "has wire": with_tools(wire=tool(office.pay, name="wire")),
        "pay takes other arguments": with_tools(pay=tool(renamed, name="pay")),
        "one round": agent.replace(limits=Limits(rounds=1)),
    }


def verdict(outcome):
    """Where a replay parted, as in "Turn 1, round 1 of agent: the result of pay"."""
    if outcome.ok:
        return SAME
    [first] = outcome.differences
    return f"Turn {first.turn}, round {first.round} of {first.agent}: {first.what}"


def with_changed_agents(recording):
    """Only behaviour counts here, since a changed set of tools would be caught before any call."""
    agents = changed_agents(Office())
    return {name: verdict(replay(recording, agent, prompt=False)) for name, agent in agents.items()}


def with_live_tools(recording):
    office = Office()
    return {"verdict": verdict(replay(recording, office.agent, live=True)), "ran": sorted(office.ran)}


def verdicts_on(recording):
    return {
        "unchanged": verdict(replay(recording, Office().agent)),
        "live": with_live_tools(recording),
        "changed": with_changed_agents(recording),
    }
