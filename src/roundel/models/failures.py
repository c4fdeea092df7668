"""From a provider's error to a class of failure: by code first, then by status."""

import re
import time
from collections.abc import Callable
from typing import Any

import msgspec

from roundel.base.errors import Failure, ModelError
from roundel.base.text import clean, clip

_CODES: dict[Failure, str] = {
    "overflow": "context_length_exceeded exceed_context_size_error request_too_large model_context_window_exceeded",
    "billing": "insufficient_quota billing_error billing_hard_limit_reached billing_not_active billing_disabled "
    "insufficient_credits budget_exceeded exceeded_current_quota_error",
    "auth": "invalid_api_key authentication_error permission_error api_key_invalid unauthenticated permission_denied "
    "accessdeniedexception unrecognizedclientexception expiredtokenexception",
    "rate": "rate_limit_error rate_limit_exceeded ratelimitreached resource_exhausted throttlingexception",
    "not_found": "model_not_found not_found_error model_decommissioned deploymentnotfound resourcenotfoundexception",
    "malformed": "tool_use_failed json_validate_failed output_parse_failed",
    "refused": "content_filter content_policy_violation bio_policy cyber_policy misalignment_policy_violation",
    "timeout": "timeout_error deadline_exceeded modeltimeoutexception",
}
CODES = {code: kind for kind, codes in _CODES.items() for code in codes.split()}
STATUSES: dict[int, Failure] = {
    401: "auth", 402: "billing", 403: "auth", 404: "not_found", 408: "timeout", 409: "server", 413: "overflow",
    424: "server", 429: "rate", 498: "server", 504: "timeout",
}  # fmt: skip
# An error inside a stream has no status of its own.
BAD_REQUEST_CODE = re.compile(r"invalid_|validationexception|badrequest|data_residency|(\w+_)?image(_|$)")
# These failures share a status and a code with any other bad request, so only the provider's own phrase tells.
PHRASES: dict[Failure, list[str]] = {
    "overflow": [
        r"maximum (context|prompt|model) length",
        r"(prompt|input) (is )?too long",
        r"input tokens exceeded",
        r"exceeds the maximum number of tokens allowed",
        r"context (window exceeds limit|(length|size) (has been )?exceeded)",
        r"prompt token count of \d+ exceeds",
        r"(exceeds?|(longer|greater) than) (the )?(model's |available )?context (window|size|length|limit)",
        r"reduce the length of the messages",
        r"exceeded model token limit",
        r"context length of only",
        r"`inputs` tokens \+ `max_new_tokens`",
        r"model only supports up to \d+",
    ],
    "billing": [
        r"credit balance is too low",
        r"insufficient (balance|credits)",
        r"(budget|spend(ing)? limit) .{0,30}(exceeded|reached)",
        r"monthly spend(ing)? limit",
        r"reached your specified (workspace )?api usage limits",
        r"key limit exceeded",
    ],
    "auth": [r"incorrect api key provided"],
    "not_found": [r"provided model identifier is invalid"],
    "refused": [r"your input was flagged"],
    "request": [r"did not allow prompt caching"],
}
WINDOW = "|".join(
    [
        r"maximum (?:context|prompt|model) length (?:is|of) (\d+)",
        r"> (\d+) maximum",
        r"(?:tokens allowed|context size|context length) \((\d+)",
        r"with (\d+) maximum context",
        r"context limit: \d+ \+ \d+ > (\d+)",
        r"(?:length of only|token limit:|only supports up to) (\d+)",
    ]
)


def failure(body: Any, status: int | None = None, header: Callable[[str], str | None] = lambda _: None) -> ModelError:
    """`body` is the error as bytes or as parsed JSON. `status` is None for an error inside a successful response."""
    error = _error_in(body)
    message = _message_of(error)
    details = error.get("details")
    details = [d for d in (details if isinstance(details, list) else [details]) if isinstance(d, dict)]
    codes = [
        str(code).lower()
        for code in (
            *(detail.get("error_code") or detail.get("reason") for detail in details),
            *(error.get(key) for key in ("code", "type", "status")),
            (header("x-amzn-errortype") or "").partition(":")[0],
        )
    ]
    stated = next(
        (int(v) for v in map(str, (error.get("status_code"), error.get("code"))) if re.fullmatch(r"[45]\d\d", v)), None
    )
    status = status or stated
    kind = _classify(status or (400 if any(map(BAD_REQUEST_CODE.match, codes)) else 500), codes, message)
    window = re.search(WINDOW, message) if kind == "overflow" else None
    delay = next((str(detail["retryDelay"]).removesuffix("s") for detail in details if "retryDelay" in detail), None)
    return ModelError(
        clip(clean(message), 600),
        kind,
        status=status,
        retry_after=_seconds(header("retry-after-ms"), header("retry-after") or delay),
        should_retry={"true": True, "false": False}.get(header("x-should-retry") or ""),
        window=int(next(filter(None, window.groups()))) if window else None,
    )


def _classify(status: int, codes: list[str], message: str) -> Failure:
    if any("spend_limit" in code for code in codes):
        return "billing"
    if status == 413 or message.startswith("Request too large"):  # coded as a rate limit, but no wait cures it
        return "overflow"
    coded = next((CODES[code] for code in codes if code in CODES), None)
    if status in (400, 403, 422) and coded in (None, "auth"):
        for kind, phrases in PHRASES.items():
            if re.search("|".join(phrases), message, re.IGNORECASE):
                return kind
    if status == 429 and re.search("|".join(PHRASES["billing"]), message, re.IGNORECASE):  # no wait lifts these
        return "billing"
    return coded or STATUSES.get(status, "server" if status >= 500 else "request")


def _error_in(body: Any) -> dict[str, Any]:
    if isinstance(body, bytes):
        try:
            body = msgspec.json.decode(body)
        except (ValueError, RecursionError):
            body = " ".join(re.sub(r"<[^<>]*>", " ", body[:4000].decode(errors="replace")).split())
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"] if isinstance(body["error"], dict) else {"message": body["error"], **body}
    return body if isinstance(body, dict) else {"message": body}


def _message_of(error: dict[str, Any]) -> str:
    message = str(
        error.get("message") or error.get("Message") or error.get("detail") or error.get("type") or "No reason given"
    )
    metadata = error.get("metadata")  # OpenRouter keeps the upstream provider's words here
    return f"{message}: {metadata['raw']}" if isinstance(metadata, dict) and metadata.get("raw") else message


def _seconds(milliseconds: str | None, seconds_or_date: str | None) -> float | None:
    for text, unit in ((milliseconds, 1000), (seconds_or_date, 1)):
        if text and re.fullmatch(r"\d+(\.\d+)?", text.strip()):
            return float(text) / unit
    if not seconds_or_date:
        return None
    from email.utils import mktime_tz, parsedate_tz

    try:
        return max(mktime_tz(date) - time.time(), 0) if (date := parsedate_tz(seconds_or_date)) else None
    except (ValueError, OverflowError):
        return None
