"""Only someone who could know that a call's outcome is in doubt can let it run again."""

import asyncio

import pytest
from support.gateways import ListChannel, settled

from roundel import Agent, tool
from roundel.gateway import Gateway
from roundel.testing import ScriptedModel, call


@pytest.mark.parametrize("busy", ["follow", "collect", "interrupt"])
async def test_a_message_that_waited_behind_a_stuck_payment_does_not_repeat_it(busy):
    payments = []

    @tool(timeout=0.3)
    async def pay() -> str:
        """Pay the invoice."""
        payments.append("paid")
        await asyncio.sleep(60 if len(payments) == 1 else 0)
        return "Paid."

    model = ScriptedModel(lambda request: call("pay") if request.messages[-1].role == "user" else "So far, so good.")
    app = ListChannel(allow=["*"])
    async with Gateway({"routing": {"busy": busy}}, agents=Agent(model, [pay]), channels=[app]) as gateway:
        await app.say("Pay it.", "ana")
        while not payments:
            await asyncio.sleep(0.01)
        await app.say("Hello?", "ana")
        await settled(gateway)
        assert app.texts("ana") and len(payments) == 1
        await app.say("It did not go through. Pay it again.", "ana")
        await settled(gateway)
        assert len(payments) == 2
