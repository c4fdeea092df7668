"""A model of the user's own, with or without the `Model` protocol as its base."""

import pytest

from roundel import Agent, Failover, Limits, Model, ModelError, Price, Reply, Usage, UsageError


class Bare:
    name = "bare"

    async def reply(self, request):
        return Reply("ok")


class Whole(Bare, Model):
    pass


@pytest.mark.parametrize("kind", [Bare, Whole])
@pytest.mark.parametrize("wrap", [lambda model: model, Failover])
def test_what_a_model_leaves_out_takes_the_default(kind, wrap):
    with Agent(wrap(kind())) as agent:
        agent.model.load()
        assert agent.run("go").text == "ok"
        assert [each.name for each in agent.model.models] == [agent.model.active.name] == ["bare"]
    with pytest.raises(UsageError, match="needs a price for bare"):
        Agent(wrap(kind()), limits=Limits(usd=1))


@pytest.mark.parametrize("kind", [Bare, Whole])
@pytest.mark.parametrize("wrap", [lambda model: model, Failover])
def test_what_a_model_states_is_used(kind, wrap):
    closed = []
    model = kind()
    model.price = Price(1e6, 0)
    model.close = lambda: closed.append(1)
    with Agent(wrap(model), limits=Limits(usd=1000)) as agent:
        result = agent.run("go")
        assert result.cost.usd == result.usage.input_tokens > 0
        model.context_window = 10  # as if it had just learnt it
        assert agent.run("go " * 100).stop == "context_full"
    assert closed == [1]


def test_a_models_own_attributes_are_reached_through_its_agent():
    model = Bare()
    model.calls = [1]
    assert Agent(model).model.calls is model.calls


def test_the_model_that_answers_is_the_one_that_is_charged_at_its_own_price():
    class Down(Whole):
        price = Price(1e6, 1e6)

        async def reply(self, request):
            raise ModelError("No credit.", "billing")

    class Up(Bare):
        name = "up"
        price = Price(2, 0)
        active = models = True  # its own words, which mean nothing to Roundel

        async def reply(self, request):
            return Reply("ok", usage=Usage(500_000, 0))

    for model in (Up(), Failover(Down(), Up())):
        result = Agent(model, limits=Limits(usd=1000)).run("go")
        assert (result.stop, result.cost.by_model) == ("answer", {"up": 1})


def test_a_subclass_without_reply_cannot_be_made():
    with pytest.raises(TypeError, match="reply"):
        type("Misspelt", (Model,), {"name": "m"})()


@pytest.mark.parametrize("usage", [Usage(), Usage(10, 0)])
@pytest.mark.parametrize("price", [Price(1e6, 0), None])
def test_of_two_models_with_one_name_the_one_that_answers_sets_the_price(usage, price):
    class Free(Whole):
        price = Price(0, 0)

        async def reply(self, request):
            raise ModelError("The key is wrong.", "auth")

    class Paid(Whole):
        async def reply(self, request):
            return Reply("ok", usage=usage)

    paid = Paid()
    paid.price = price
    result = Agent(Failover(Free(), paid)).run("go")
    assert result.usage.input_tokens > 0 and result.cost.usd == (result.usage.input_tokens if price else None)
