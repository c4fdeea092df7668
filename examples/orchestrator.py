"""An agent that hands work to two others. Run: python examples/orchestrator.py [MODEL]"""

import sys

from roundel import Agent, Model, calculator


def main(model: Model | str = "local:small") -> None:
    tutor = Agent(model, tools=[calculator], system="You are a maths tutor. Use the calculator, then explain.")
    writer = Agent(model, system="You improve the wording of short texts.")
    orchestrator = Agent(
        model,
        tools=[
            tutor.as_tool("maths_tutor", "Solves and explains maths problems."),
            writer.as_tool("writing_helper", "Improves the wording of a text."),
        ],
        system="Hand each request to the right helper, and pass on its answer.",
    )
    for request in ["What is 17 * 23?", "Improve the wording of this text: me and him goes to the shop."]:
        result = orchestrator.run(request)
        print(request, *result.calls, result, f"({result.usage.requests} requests in all)", "", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
