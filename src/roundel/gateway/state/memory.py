"""What an agent remembers. Each memory has one owner, and every query is bounded to that owner's range of ids."""

import logging
import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from roundel.base.errors import ToolError
from roundel.base.text import clean
from roundel.documents.finder import ITS, combined, finder_of, span
from roundel.documents.pages import NoEmbedder
from roundel.gateway.message import Message
from roundel.harness.context import Context
from roundel.harness.tool import Tool

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

MAX_CHARACTERS, MAX_MEMORIES = 2000, 10_000
WORDS, MEANING = 0.5, 0.5
HALF_LIFE_DAYS = 60  # of half of a memory's weight; an old fact is still a fact
RELEVANCE = 0.7  # against being unlike the memories already chosen
SHORTLIST = 30
FILLER = frozenset(
    """a about am an and any are as at be but by can could did do does for from had has have he her his how i if in is
    it its know me my no not of on or our please remember she so tell that the their them there they this to us was we
    were what when where which who why will with would you your s t""".split()  # noqa: SIM905
)


class Remembered(Struct, frozen=True):
    number: int
    text: str
    at: float

    def __str__(self) -> str:
        return f"#{self.number} ({datetime.fromtimestamp(self.at, UTC):%Y-%m-%d}): {self.text}"


def _words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"[^\W_]+", text.lower())) if word not in FILLER]


class Memory:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db, self._finder = gateway, gateway.db, finder_of(gateway.db, "memories")
        self.tools: list[Tool] = [
            Tool(each, idempotent=True) for each in (self.remember, self.search_memory, self.forget)
        ]

    def group(self, owner: str) -> int | None:
        """None for an owner who has never had a memory."""
        found: int | None = self._db.value("SELECT id FROM memory_owners WHERE owner = ?", owner)
        return found

    def add(self, owner: str, text: str) -> int:
        text = " ".join(clean(text).split())
        if not 0 < len(text) <= MAX_CHARACTERS:
            raise ToolError(f"A memory is 1 to {MAX_CHARACTERS:,} characters. Keep one fact in each.")
        with self._db.transaction():
            group, number = self._db.rows(
                "INSERT INTO memory_owners (owner, last) VALUES (?, 1) "
                "ON CONFLICT (owner) DO UPDATE SET last = memory_owners.last + 1 RETURNING id, last",
                owner,
            )[0]
            if self._db.value(f"SELECT count(*) FROM memories WHERE {ITS}", *span(group)) >= MAX_MEMORIES:
                raise ToolError(f"There are {MAX_MEMORIES:,} memories already. Forget some first.")
            again = f"UPDATE memories SET at = ? WHERE {ITS} AND text = ? RETURNING id"
            if not (key := self._db.value(again, self._gateway.now(), *span(group), text)):
                key = span(group)[0] + number
                self._db.run("INSERT INTO memories VALUES (?, '', ?, ?, ?)", key, text, text, self._gateway.now())
                self._finder.add((key, key))
        try:
            if waiting := self._finder.unembedded([group]):
                self._finder.embed(waiting[:100])
        except NoEmbedder as error:
            logging.getLogger("roundel").warning("%s Memories are found by keyword alone.", error)
        return int(key - span(group)[0])

    def search(self, owner: str, query: str, limit: int = 5) -> list[Remembered]:
        if not (group := self.group(owner)):
            return []
        query, finder = clean(query[:MAX_CHARACTERS]), self._finder
        words, meaning = finder.matches(_words(query)[:60], [group]), finder.likeness(query, [group])
        scores = combined([(WORDS, words), (MEANING, meaning)])
        keys = ",".join(map(str, scores)) or "0"
        found = {}
        for key, text, at in self._db.rows(f"SELECT id, text, at FROM memories WHERE id IN ({keys})"):
            freshness = 0.5 ** (max(self._gateway.now() - at, 0) / 86_400 / HALF_LIFE_DAYS)
            found[Remembered(key - span(group)[0], text, at)] = scores[key] * (1 + freshness) / 2
        return _varied(dict(sorted(found.items(), key=lambda pair: -pair[1])[: max(SHORTLIST, limit)]), limit)

    def all(self, owner: str, limit: int = MAX_MEMORIES) -> list[Remembered]:
        first, last = span(self.group(owner) or 0)
        sql = f"SELECT id, text, at FROM memories WHERE {ITS} ORDER BY at DESC LIMIT ?"
        return [Remembered(key - first, text, at) for key, text, at in self._db.rows(sql, first, last, limit)]

    def remove(self, owner: str, number: int | None = None) -> int:
        """One memory, or all of them. Gives how many there were."""
        first, last = span(self.group(owner) or 0)
        if number is not None and not 0 < number <= last - first:
            return 0
        ids = (first, last) if number is None else (first + number, first + number)
        with self._db.transaction():
            self._finder.remove(ids)
            return self._db.run(f"DELETE FROM memories WHERE {ITS}", *ids)

    def remember(self, context: Context[Message], fact: str) -> str:
        """Keep a lasting fact or wish for later conversations.

        Args:
            fact: One sentence that makes sense by itself.
        """
        return f"Remembered as #{self.add(context.deps.memory, fact)}."

    def search_memory(self, context: Context[Message], query: str = "") -> str:
        """Search what you have remembered. With no query, list the latest."""
        owner = context.deps.memory
        return "\n".join(map(str, self.search(owner, query) if query.strip() else self.all(owner, 20))) or "Nothing."

    def forget(self, context: Context[Message], number: int) -> str:
        """Erase a memory, by its number."""
        if not self.remove(context.deps.memory, number):
            raise ToolError(f"There is no memory #{number}. Find its number with search_memory.")
        return "Forgotten."


def _varied(scores: dict[Remembered, float], limit: int) -> list[Remembered]:
    words = {memory: set(_words(memory.text)) for memory in scores}
    chosen: list[Remembered] = []

    def worth(memory: Remembered) -> float:
        overlaps = (len(words[memory] & words[other]) / (len(words[memory] | words[other]) or 1) for other in chosen)
        return RELEVANCE * scores[memory] - (1 - RELEVANCE) * max(overlaps, default=0)

    while scores and len(chosen) < limit:
        chosen.append(max(scores, key=worth))
        del scores[chosen[-1]]
    return chosen
