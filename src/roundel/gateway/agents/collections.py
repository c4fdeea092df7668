"""The collections of documents in the gateway's store. Their code is slow to load, so it waits until one is used."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roundel.documents import Collection


class Collections:
    def __init__(self, place: str) -> None:
        self._place = place
        self._open: dict[str, Collection] = {}

    def get(self, name: str) -> "Collection":
        """Each is opened once, whatever the letter case of its name."""
        if name.lower() not in self._open:
            from roundel.documents import Collection

            self._open[name.lower()] = Collection(name, store=self._place)
        return self._open[name.lower()]

    def names(self) -> list[str]:
        from roundel.documents.collection import collection_names

        return collection_names(self._place)
