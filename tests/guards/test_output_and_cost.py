import dataclasses
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel
from support.helpers import Playback, add
from support.providers import whole

from roundel import Agent, Limits, Price, Reply, Usage, UsageError, connect, tool
from roundel.testing import ScriptedModel, call


class Total(BaseModel):
    total: int


@dataclasses.dataclass
class Line:
    amount: Decimal


def test_f12_typed_output_works_with_tools_and_is_corrected(mode, store):
    script = [call("lookup"), "It is seven.", '{"total":"lots"}', '{"total":7}']
    agent = Agent(mode.model(script), tools=[tool(lambda: 7, name="lookup")], output=Total, store=store)
    result = mode.run(agent, session="s")
    assert (result.stop, result.output, len(result.calls)) == ("answer", Total(total=7), 1)
    assert "total: Input should be a valid integer" in mode.requests[3].messages[-1].text
    assert agent.resume("s").output == Total(total=7)


def test_f12_an_answer_that_never_fits_is_a_typed_failure(mode):
    result = mode.run(Agent(mode.model(lambda _: '{"total":"lots"}'), output=Total))
    assert (result.stop, result.output, len(mode.requests)) == ("invalid_output", None, 3) and "total" in result.reason


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (Total, 'Here:\n```json\n{"total": 7}\n```', Total(total=7)),
        (list[Line], '{"value": [{"amount": "0.10"}]}', [Line(Decimal("0.10"))]),
        (list[int], "[1, 2]", [1, 2]),
        (Literal["yes", "no"], '{"value": "no"}', "no"),
        (Total | None, '{"value": null}', None),
        (dict[str, int], '{"value": {"a": 1}}', {"a": 1}),
        (str, "Plain words.", "Plain words."),
    ],
)
def test_any_type_with_a_json_form_will_do(kind, text, value):
    result = Agent(ScriptedModel([text]), output=kind).run("go")
    assert (result.stop, result.output) == ("answer", value)


def test_a_type_without_a_json_form_is_refused():
    with pytest.raises(UsageError, match="no JSON form"):
        Agent(ScriptedModel([]), output=Playback)


def test_the_closing_answer_is_typed_too():
    result = Agent(
        ScriptedModel([call("add", a=1, b=1), '{"total": 2}']), tools=[add], output=Total, limits=Limits(1)
    ).run("go")
    assert (result.stop, result.output) == ("round_cap", Total(total=2))


def test_cost_by_run_model_and_sub_agent(store):
    # Haiku 4.5 lists at $1 in, $5 out, $0.10 for a cache read and $1.25 for a write, a million tokens.
    usage = Usage(10_000, 1000, cached_tokens=6000, cache_write_tokens=2000)
    helper = Agent(ScriptedModel([Reply("ok", usage=usage)], name="anthropic:claude-haiku-4-5")).as_tool(
        "helper", "Helps."
    )
    steps = [Reply("", (call("helper", task="Help."),), usage=usage), Reply("ok", usage=usage)]
    agent = Agent(ScriptedModel(steps, name="mine", price=Price(2, 10, cached=1)), tools=[helper], store=store)
    cost = agent.run("go").cost
    assert cost.by_agent == {"agent": Decimal("0.048"), "helper": Decimal("0.0101")} and cost.usd == Decimal("0.0581")
    assert list(cost.by_model) == ["mine", "anthropic:claude-haiku-4-5"] and agent.sessions.stats().cost == cost


def test_an_unknown_price_is_never_counted_as_free():
    assert Agent(ScriptedModel(["ok"])).run("go").cost.usd is None


def test_a_spending_limit_stops_a_run_with_its_sub_agents():
    def respond(request):
        return whole("anthropic", "", [("c", "add", {"a": len(request.raw), "b": 0})])

    with Playback(respond) as server:
        inner = Agent(connect("anthropic:claude-haiku-4-5", base_url=server.url), tools=[add])
        outer = ScriptedModel([call("helper", task="Help.")], price=Price(0, 0))
        result = Agent(outer, tools=[inner.as_tool("helper", "Helps.")], limits=Limits(usd=0.0001)).run("go")
    assert (result.stop, len(server.requests), result.cost.usd) == ("budget", 3, Decimal("0.000105"))


def test_a_spending_limit_needs_a_price_for_every_model():
    for model in ("ollama:qwen3", connect("openai:gpt-5", fallback="openai:no-such-model")):
        with pytest.raises(UsageError, match="price="):
            Agent(model, limits=Limits(usd=1))
    unpriced = Agent(ScriptedModel(["ok"]))
    priced = ScriptedModel([call("helper"), "ok"], price=Price(1, 1))
    with pytest.raises(UsageError, match="price="):
        Agent(priced, tools=[unpriced.as_tool("helper", "Helps.")], limits=Limits(usd=1))
    result = Agent(priced, tools=[tool(lambda: unpriced.run("go"), name="helper")], limits=Limits(usd=1)).run("go")
    assert "needs a price" in result.calls[0].result and unpriced.model.requests == []
