"""Who a request is from, by its token or its cookie, and whether their role is high enough."""

import hmac
import time
import zlib
from urllib.parse import quote, unquote

from starlette.requests import Request

from roundel.gateway import Gateway
from roundel.gateway.policy import has_role
from roundel.gateway.state.people import Person, Role
from roundel.web.http.errors import Refused

NOBODY = Person(":nobody")
COOKIE = "roundel"
CSRF_HEADER = "x-roundel-csrf"
SIGN_IN_SECONDS = 14 * 86_400


def require(gateway: Gateway, request: Request, role: Role | None) -> Person:
    """The caller, who must have at least this role. With no role, nothing is checked and the caller is `NOBODY`."""
    if role is None:
        return NOBODY
    person = identify(gateway, request)
    if person is None:
        raise Refused(401, "Send a valid token as `Authorization: Bearer TOKEN`. `roundel token` prints the owner's.")
    if not has_role(person, role):
        raise Refused(403, f"This needs the role {role}, and yours is {person.role}.")
    return person


def identify(gateway: Gateway, request: Request) -> Person | None:
    """The caller, by their bearer token or, if they sent none, by their cookie."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return gateway.people.by_token(token.strip())
    return _by_cookie(gateway, request)


def _by_cookie(gateway: Gateway, request: Request) -> Person | None:
    """The person whom a cookie from `sign_in` names. It is ID~EXPIRES~SIGNATURE."""
    claim, _, signature = request.cookies.get(cookie_name(request), "").rpartition("~")
    if not claim:
        return None
    quoted_id, _, expires = claim.rpartition("~")
    person_id = unquote(quoted_id)
    # Browsers give a cookie to every port of a host, so it is worth nothing without the header, even for reading.
    given = f"{signature} {request.headers.get(CSRF_HEADER, '')}"
    expected = " ".join(_signatures(gateway, person_id, expires))
    if not hmac.compare_digest(given.encode(), expected.encode()) or int(expires) <= time.time():
        return None
    return gateway.people.get(person_id)


def cookie_name(request: Request) -> str:
    """A name of this gateway's own, so that those at other ports or paths of the host do not sign its users out."""
    place = request.headers.get("host", "") + request.scope.get("root_path", "")
    return f"{COOKIE}-{zlib.crc32(place.encode()):08x}"


def sign_in(gateway: Gateway, person: Person) -> tuple[str, str]:
    """A cookie, and the header that must go with it. Both end when the person's token does."""
    expires = str(int(time.time() + SIGN_IN_SECONDS))
    signature, csrf = _signatures(gateway, person.id, expires)
    return f"{quote(person.id, safe='')}~{expires}~{signature}", csrf


def _signatures(gateway: Gateway, person_id: str, expires: str) -> list[str]:
    """One for the cookie, and one for the header."""
    key = f"{gateway.token} {gateway.people.token_hash(person_id)}".encode()
    return [
        hmac.new(key, f"{use} {expires} {person_id}".encode(), "sha256").hexdigest() for use in (COOKIE, CSRF_HEADER)
    ]
