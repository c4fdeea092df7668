"""Asking a server how large a model's window is."""

from datetime import timedelta
from typing import Any

from pyreqwest.client import Client
from pyreqwest.exceptions import PyreqwestError

from roundel.models.dialects.base import Dialect

TIMEOUT = timedelta(seconds=10)
FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "n_ctx")


async def ask_window(client: Client, url: str, headers: dict[str, str], dialect: Dialect) -> int | None:
    """None if the server does not say, in which case the first overflow will."""

    async def get(address: str) -> Any:
        response = await client.get(address).headers(headers).timeout(TIMEOUT).build().send()
        return await response.json()

    try:
        if dialect.vendor.window_from == "models":
            listing = await get(f"{url}/models")
            return _window_in(listing if isinstance(listing, list) else listing["data"], dialect.model)
        # Ollama settles the window when it loads the model, which a request without a prompt makes it do.
        root = url.removesuffix("/v1")
        if window := _window_in((await get(f"{root}/api/ps"))["models"], dialect.model):
            return window
        await client.post(f"{root}/api/generate").headers(headers).body_json({"model": dialect.model}).build().send()
        return _window_in((await get(f"{root}/api/ps"))["models"], dialect.model)
    except (PyreqwestError, LookupError, TypeError, AttributeError):
        return None


def _window_in(models: list[dict[str, Any]], name: str) -> int | None:
    """The window that a server's list of models states for one of them."""
    named = [model for model in models if model.get("id", model.get("name")) in (name, f"{name}:latest")]
    if named:
        model = named[0]
    elif len(models) == 1 and models[0].get("owned_by") == "llamacpp":  # it serves a lone model under any name
        model = models[0]
    else:
        return None
    facts = {**(model.get("meta") or {}), **model}
    return next((facts[key] for key in FIELDS if isinstance(facts.get(key), int) and facts[key] > 0), None)
