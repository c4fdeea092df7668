"""The gateway over HTTP: its API, the APIs that other tools speak, and the console."""

from typing import TYPE_CHECKING

from roundel.base.extras import lazy_exports

if TYPE_CHECKING:
    from roundel.web.asgi import app

__all__ = ["app"]

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name
    __getattr__ = lazy_exports(__name__, {"asgi": "app"}, extra="gateway")
