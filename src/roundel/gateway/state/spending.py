"""Tokens by sender and day, for the daily budgets."""

from datetime import datetime
from typing import TYPE_CHECKING

from roundel.gateway.message import Message
from roundel.gateway.state.people import OWNER

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

ADD = "INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT (person, day) DO UPDATE SET tokens = spending.tokens + ?"


class Spending:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway = gateway

    def day(self) -> str:
        return datetime.fromtimestamp(self._gateway.now(), self._gateway.zone).date().isoformat()

    def left(self, message: Message) -> float:
        config, query = self._gateway.config, "SELECT tokens FROM spending WHERE person = ? AND day = ?"
        limit = config.heartbeat.daily_tokens if message.lane == "heartbeat" else config.limits.daily_tokens
        return limit - int(self._gateway.db.value(query, message.spender, self.day()) or 0)

    def add(self, message: Message, tokens: int) -> None:
        if tokens and message.spender != OWNER.name:
            self._gateway.db.run(ADD, message.spender, self.day(), tokens, tokens)
