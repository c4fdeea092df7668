"""The model chooses among three tools. Run: python examples/choose.py [MODEL]"""

import json
import sys
from typing import Any
from urllib.request import Request, urlopen

from roundel import Agent, Model, tool

WEATHER_SERVICE = "https://api.weather.gov"


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def count_letters(word: str, letter: str) -> int:
    """Count how often a letter occurs in a word."""
    return word.lower().count(letter.lower())


@tool(idempotent=True, timeout=20)
def forecast(latitude: float, longitude: float) -> str:
    """Get the weather forecast for a place in the United States."""
    point = _get(f"{WEATHER_SERVICE}/points/{round(latitude, 4)},{round(longitude, 4)}")
    period = _get(point["forecast"])["periods"][0]
    return f"{period['name']}: {period['detailedForecast']}"


def _get(url: str) -> Any:
    # The service refuses requests that do not say who they are.
    with urlopen(Request(url, headers={"User-Agent": "roundel-example"}), timeout=10) as response:
        return json.load(response)["properties"]


def main(model: Model | str = "local:small") -> None:
    agent = Agent(model, tools=[add, count_letters, forecast])
    for question in [
        "What is 42 + 58?",
        "How many times does the letter r occur in strawberry?",
        "What is the forecast for Seattle (47.6062, -122.3321)?",
    ]:
        result = agent.run(question)
        print(question, *result.calls, result, "", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
