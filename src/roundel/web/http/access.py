"""Who a request is from, and whether it may be heard at all."""

import hmac
import time
import zlib
from urllib.parse import quote, unquote

from starlette.requests import Request

from roundel.base.errors import RoundelError
from roundel.gateway.gateway import Gateway
from roundel.gateway.state.people import Person, Role

RANKS: tuple[Role, ...] = ("member", "reviewer", "admin")
NOBODY = Person(":nobody")
COOKIE, CSRF = "roundel", "x-roundel-csrf"
SIGN_IN_SECONDS = 14 * 86_400


class Refused(RoundelError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def require(gateway: Gateway, request: Request, role: Role | None) -> Person:
    if role is None:
        return NOBODY
    if (person := identify(gateway, request)) is None:
        raise Refused(401, "Send a valid token as `Authorization: Bearer TOKEN`. `roundel token` prints the owner's.")
    if RANKS.index(person.role) < RANKS.index(role):
        raise Refused(403, f"This needs the role {role}, and yours is {person.role}.")
    return person


def identify(gateway: Gateway, request: Request) -> Person | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return gateway.people.by_token(token.strip())
    claim, _, signature = request.cookies.get(cookie_name(request), "").rpartition("~")
    name, _, expires = claim.rpartition("~")
    # Browsers give a cookie to every port of a host, so it is worth nothing without the header, even for reading.
    shown = f"{signature} {request.headers.get(CSRF, '')}".encode()
    if claim and hmac.compare_digest(shown, " ".join(_signatures(gateway, unquote(name), expires)).encode()):
        return gateway.people.named(unquote(name)) if int(expires) > time.time() else None
    return None


def cookie_name(request: Request) -> str:
    """Gateways on one host, at other ports or paths, must not sign each other out."""
    place = request.headers.get("host", "") + request.scope.get("root_path", "")
    return f"{COOKIE}-{zlib.crc32(place.encode()):08x}"


def sign_in(gateway: Gateway, person: Person) -> tuple[str, str]:
    """A cookie, and the header that must go with it. Both end when the person's token does."""
    expires = str(int(time.time() + SIGN_IN_SECONDS))
    signature, csrf = _signatures(gateway, person.name, expires)
    return f"{quote(person.name, safe='')}~{expires}~{signature}", csrf


def _signatures(gateway: Gateway, name: str, expires: str) -> list[str]:
    key = f"{gateway.token} {gateway.people.token_hash(name)}".encode()
    return [hmac.new(key, f"{use} {expires} {name}".encode(), "sha256").hexdigest() for use in (COOKIE, CSRF)]
