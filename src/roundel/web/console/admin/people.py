"""Tokens, roles and pairings."""

from typing import Annotated

from msgspec import Meta, Struct

from roundel.gateway.state.people import OWNER, NotAllowed, Person, Role
from roundel.web.apis.service import Token
from roundel.web.apis.sessions import Short
from roundel.web.http.routes import Route, Visit

Grants = Annotated[tuple[Short, ...], Meta(max_length=1000)]


class Everyone(Struct):
    """`paired` has each sender on a channel, as ACCOUNT:SENDER, with their name here."""

    people: list[Person]
    paired: dict[str, str]


class NewPerson(Struct):
    name: Short
    role: Role = "member"
    collections: Grants = ()


class Access(Struct):
    role: Role
    collections: Grants = ()


class Pairing(Struct):
    code: Short
    name: Short = ""


def list_people(visit: Visit) -> Everyone:
    """Who has a token, and who is paired."""
    return Everyone(visit.gateway.people.with_tokens(), visit.gateway.people.paired())


def issue_token(visit: Visit, body: NewPerson) -> Token:
    """A new token, in the place of any that the person had. It cannot be shown again."""
    return Token(visit.gateway.people.issue(body.name, body.role, body.collections))


def change_access(visit: Visit, name: str, body: Access) -> None:
    """Change a role or the collections. The token stays."""
    visit.gateway.people.change(name, body.role, body.collections)


def revoke_person(visit: Visit, name: str) -> None:
    """End the token and the pairings of a name, or of ACCOUNT:SENDER. What they stored stays."""
    people = visit.gateway.people
    _keep_owner(visit, people.paired().get(name, "") if ":" in name else people.spelt(name))
    people.revoke(name)


def pair_sender(visit: Visit, body: Pairing) -> None:
    """Let in whoever was given this code. With a name, they are that person from now on."""
    _keep_owner(visit, body.name and visit.gateway.people.spelt(body.name))
    visit.gateway.pairing.approve(body.code, body.name)


def _keep_owner(visit: Visit, name: str) -> None:
    """Whoever is paired as the owner has the owner's memories, and no limits."""
    if name == OWNER.name and visit.person != OWNER:
        raise NotAllowed("Only the owner can change the owner's pairings.")


ROUTES = [
    Route("GET", "/api/people", list_people, role="admin"),
    Route("POST", "/api/people", issue_token, role="admin", status=201),
    Route("PUT", "/api/people/{name:path}", change_access, role="admin"),
    Route("DELETE", "/api/people/{name:path}", revoke_person, role="admin"),
    Route("POST", "/api/pairings", pair_sender, role="admin", status=201),
]
