"""Most commits do not wait for the disk. One flush covers them all before anything is seen outside."""

from roundel import StoreError
from roundel.gateway.db.store import GatewayStore
from roundel.gateway.lanes.lanes import Lanes


class Flusher:
    def __init__(self, store: GatewayStore, lanes: Lanes) -> None:
        self._store = store
        self._lanes = lanes

    async def flush(self, epoch: int) -> None:
        """Wait until what was written or read in that epoch of the store would outlive a power cut.

        Raises if the connection has been lost since, because a crash of the server may have undone it.
        """
        if self._store.is_shared:
            await self._lanes.flush()
        else:
            await self._store.sync_log()
        if self._store.epoch != epoch:
            raise StoreError(f"The connection to {self._store.where} was lost. Try again.")
