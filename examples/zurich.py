"""Two calls in one round. Run: python examples/zurich.py [MODEL]

With no model named, a script stands in for one. The agent is the same either way.
"""

import sys
from datetime import datetime
from zoneinfo import ZoneInfo

from roundel import Agent, Model, Request, Result
from roundel.testing import ScriptedModel, call


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"It is sunny and 18 degrees in {city}."  # made up; choose.py calls a real service


def get_time(city: str) -> str:
    """Get the time in a European city."""
    return f"It is {datetime.now(ZoneInfo(f'Europe/{city.title()}')):%H:%M} in {city}."


def scripted() -> Model:
    def answer(request: Request) -> str:
        return " ".join(result.text for result in request.messages[-2:])

    return ScriptedModel([[call("get_weather", city="Zurich"), call("get_time", city="Zurich")], answer])


def main(model: Model | str | None = None) -> Result:
    agent = Agent(model or scripted(), tools=[get_weather, get_time], hooks=[print])
    result = agent.run("What is the weather and the time in Zurich?")
    print(f"{agent.model.name}: {result}")
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
