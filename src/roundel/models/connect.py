"""From a model's name to a model."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from roundel.base.errors import UsageError, nearest
from roundel.models.auth import Auth, CallableKey, Key, MissingKey
from roundel.models.dialect import Dialect, Settings
from roundel.models.failover import Failover
from roundel.models.http import is_loopback
from roundel.models.model import Model, Price
from roundel.models.remote import RemoteModel
from roundel.models.vendors import VENDORS, Vendor, known_window

Keys = str | Callable[[], str] | Sequence[str]
_AZURE = r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|.+\.api\.cognitive\.microsoft\.com"
# Each cloud's own hosts.
CLOUDS = {
    "bedrock": r"(vpce-[\w-]+\.)?bedrock-[\w-]+\.[\w-]+\.((vpce\.)?amazonaws\.com|api\.aws)",
    "vertex": r"([\w-]+-)?aiplatform(\.\w+\.rep)?\.googleapis\.com",
    "azure": _AZURE,
    "azure-chat": _AZURE,
}
NO_MODEL = """No model is set. Choose one of these:
  A hosted model       set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or another vendor's key
  On this machine      pip install ".[local]" in Roundel's folder; it needs no key
  Your own server      --model ollama:NAME, or --model openai-chat:NAME --base-url URL"""


class NoModel(UsageError):
    """No model was named, and there is none to default to."""


def connect(
    model: str,
    *,
    base_url: str | None = None,
    api_key: Keys | None = None,
    context_window: int | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    effort: str | None = None,
    tool_choice: str | None = None,
    cache: bool = True,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 300,
    retries: int = 3,
    max_wait: float = 60,
    fallback: Model | str | Sequence[Model | str] = (),
    price: Price | None = None,
    region: str | None = None,
    project: str | None = None,
) -> Failover:
    """A model by name, such as `anthropic:claude-haiku-5-5`, `ollama:qwen3` or `local`. Nothing is sent yet.

    Args:
        model: `VENDOR:MODEL`, `local`, `local:small` or `local:REPO_OR_FILE`.
        base_url: Another address than the vendor's.
        api_key: A key, several to rotate through, or a function that gives a fresh bearer token.
        context_window: Tokens, in place of what Roundel knows or the server says.
        max_tokens: The most that one reply may use.
        temperature: Passed on as it is.
        effort: How hard a reasoning model thinks: `low`, `medium`, `high` or another word of the vendor's.
        tool_choice: `auto`, `none`, or, for the first round of each turn, `required` or a tool's name.
        cache: Ask for prompt caching where it must be asked for.
        extra_body: Merged into each request's JSON.
        headers: Added to each request.
        timeout: Seconds of silence after which a request has failed.
        retries: How often to repeat a request that failed in a way that may pass.
        max_wait: The longest wait for a rate limit to lift, in seconds, before `ModelError` is raised.
        fallback: Models to turn to, in order, when this one fails.
        price: In place of the list price.
        region: For Bedrock and Vertex.
        project: For Vertex.
    """
    for what, value in {"context_window": context_window, "max_tokens": max_tokens, "timeout": timeout}.items():
        if value is not None and not (isinstance(value, int | float) and value > 0):
            raise UsageError(f"{what} must be a number above 0, not {value!r}.")
    settings = Settings(max_tokens, temperature, effort, tool_choice, cache, dict(extra_body or {}))
    prefix, _, name = model.strip().partition(":")
    routes: list[Model]
    if prefix == "local":
        from roundel.models.local import LocalModel

        routes, retries = [LocalModel(name, settings, context_window)], min(retries, 1)
    else:
        vendor, url = _vendor(model, prefix, name), None
        stated = os.environ.get(vendor.url_variable or f"{prefix.upper().replace('-', '_')}_BASE_URL")
        cloud_auth = None
        if prefix in CLOUDS:
            from roundel.models.clouds import locate

            vendor, url, cloud_auth = locate(vendor, name, base_url or stated, region, project)
        url = _checked_url(vendor, url or base_url or stated or vendor.base_url)
        if prefix == "openai-chat" and url != vendor.base_url and not re.match(r"gpt-\d|o\d", name):
            # Some other server, so only what they all take is sent.
            vendor = replace(vendor, max_tokens_field="max_tokens", typed_output="without_tools")
        auths = _auths(vendor, url, api_key, cloud_auth, foreign=bool(base_url) and not _is_own(vendor, url, stated))
        # A server that people run themselves may give a known model a far smaller window.
        window = context_window or (known_window(name) if vendor.key_variables or prefix in CLOUDS else None)
        dialect = dialect_for(vendor, name, settings)
        routes = [RemoteModel(dialect, url, auth, window, timeout, headers or {}, price) for auth in auths]
    others = fallback if isinstance(fallback, Sequence) and not isinstance(fallback, str) else [fallback]
    return Failover(*routes, *others, retries=retries, max_wait=max_wait)


def dialect_for(vendor: Vendor, model: str, settings: Settings) -> Dialect:
    try:
        module = import_module(f"roundel.models.dialects.{vendor.dialect}")
    except ModuleNotFoundError:
        raise UsageError("A dialect is chat, responses, anthropic, bedrock or gemini.") from None
    dialect: Dialect = module.DIALECT(vendor, model, settings)
    return dialect


def _vendor(model: str, prefix: str, name: str) -> Vendor:
    if prefix in VENDORS and name:
        return VENDORS[prefix]
    hint = nearest(prefix, [*VENDORS, "local"]) if prefix not in VENDORS else ""
    raise UsageError(
        f"{model!r} does not name a model.{hint} Write VENDOR:MODEL, as in anthropic:claude-haiku-5-5, or local:small. "
        f"The vendors are: {', '.join(VENDORS)}."
    )


def _checked_url(vendor: Vendor, url: str) -> str:
    url = url.strip().rstrip("/")
    try:
        if vendor.name == "ollama" and "://" not in url:  # OLLAMA_HOST is usually a bare host
            url = f"http://{url}" + ("" if urlsplit(f"//{url}").port else ":11434")
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"The address of {vendor.name} must look like https://host/v1. Check base_url.")
    if vendor.dialect == "anthropic":  # its paths begin with this
        url = url.removesuffix("/v1")
    bare = {"ollama": "/v1", "gemini": "/v1beta"}.get(vendor.name, "")
    return url if parts.path else url + bare


def _is_own(vendor: Vendor, url: str, stated: str | None) -> bool:
    """Whether the credentials that were found for this vendor may go to an address that was given in code."""
    parts = urlsplit(url)
    if stated and parts[:2] == urlsplit(stated)[:2]:
        return True
    if is_loopback(url):  # a proxy on this machine, unless the prefix only names a dialect
        return vendor.name != "openai-chat"
    own = CLOUDS.get(vendor.name) or re.escape(urlsplit(vendor.base_url).hostname or "")
    return parts.scheme == "https" and bool(re.fullmatch(own, parts.hostname or ""))


def _auths(vendor: Vendor, url: str, given: Keys | None, cloud: Auth | None, foreign: bool) -> list[Auth]:
    if callable(given):
        return [CallableKey(given)]
    if given is None and not foreign:
        # A server that people run themselves has no key by default, but may have been given one.
        names = vendor.key_variables or (f"{vendor.name.upper()}_SERVER_KEY",)
        given = next((os.environ[name].split(",") for name in names if os.environ.get(name, "").strip()), None)
    if given:
        return [Key(key, vendor.key_header) for key in ([given] if isinstance(given, str) else given)]
    if cloud and not foreign:
        return [cloud]
    if vendor.key_variables and (url == vendor.base_url or vendor.name in CLOUDS) and not foreign:
        return [MissingKey(f"There is no key for {vendor.name}. Set {vendor.key_variables[0]}, or pass api_key=.")]
    return [Auth()]


def default_model() -> str:
    """`ROUNDEL_MODEL`; else the default of the first vendor whose key is set; else the local model."""
    if named := os.environ.get("ROUNDEL_MODEL"):
        return named
    log = logging.getLogger("roundel")
    for vendor in VENDORS.values():
        for variable in vendor.key_variables:
            if vendor.default_model and os.environ.get(variable, "").strip():
                log.warning("Using %s:%s, because %s is set.", vendor.name, vendor.default_model, variable)
                return f"{vendor.name}:{vendor.default_model}"
    if find_spec("xllamacpp") is None:
        raise NoModel(NO_MODEL)
    log.warning("Using the local model, because no vendor's key is set.")
    return "local"
