"""One tool. Run: python examples/add.py [MODEL]"""

import sys

from roundel import Agent, Model, tool


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def main(model: Model | str = "local:small") -> None:
    result = Agent(model, tools=[add]).run("What is 42 + 58?")
    print(*result.calls, result, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
