"""The check that a limit in dollars can be kept."""

from collections.abc import Iterable

from roundel.base.errors import UsageError
from roundel.base.extras import require_extra
from roundel.base.messages import Usage
from roundel.harness.tool import Tool
from roundel.models.cost import Charge, usd_of
from roundel.models.model import MinimalModel, as_model


def require_prices(model: MinimalModel, tools: Iterable[Tool]) -> None:
    """Refuse a model, or a sub-agent's, that has no known price: a limit on it would never stop anything."""
    for tool in tools:
        if tool.agent:
            require_prices(tool.agent.model, tool.agent.tools.values())
    for one in as_model(model).models:
        if one.price is not None or one.name.startswith("openrouter:"):  # which states the cost of each reply
            continue
        require_extra("cost", "genai_prices")
        if usd_of(Charge("", one.name, Usage(1, 1), None, 0)) is None:
            raise UsageError(
                f"Limits(usd=...) needs a price for {one.name}, and none is known. State it with "
                "connect(..., price=Price(input, output)) in dollars a million tokens, or use Limits(tokens=...)."
            )
