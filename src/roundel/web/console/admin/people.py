"""Tokens, roles and pairings."""

from typing import Annotated

from msgspec import Meta, Struct

from roundel.gateway.policy import may_change_pairings
from roundel.gateway.state.people import NotAllowed, Person, Role
from roundel.web.http.routes import RequestContext, Route
from roundel.web.http.schemas import Short, Token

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
    join: bool = False


def list_people(context: RequestContext) -> Everyone:
    """Who has a token, and who is paired."""
    return Everyone(context.gateway.people.with_tokens(), context.gateway.people.paired())


def issue_token(context: RequestContext, body: NewPerson) -> Token:
    """A new token, in the place of any that the person had. It cannot be shown again."""
    return Token(context.gateway.people.issue(body.name, body.role, body.collections))


def change_access(context: RequestContext, name: str, body: Access) -> None:
    """Change a role or the collections. The token stays."""
    context.gateway.people.change(name, body.role, body.collections)


def revoke_person(context: RequestContext, name: str) -> None:
    """End the token and the pairings of a name, or of ACCOUNT:SENDER. What they stored stays theirs alone."""
    people = context.gateway.people
    is_sender = ":" in name
    affected = people.paired().get(name, "") if is_sender else people.spelt(name)
    _protect_owner(context, affected)
    people.revoke(name)


def pair_sender(context: RequestContext, body: Pairing) -> None:
    """Let in whoever was given this code. The name must be free, unless `join` adds the account to its person."""
    if body.name:
        _protect_owner(context, context.gateway.people.spelt(body.name))
    context.gateway.pairing.approve(body.code, body.name, join=body.join)


def _protect_owner(context: RequestContext, name: str) -> None:
    if not may_change_pairings(context.person, name):
        raise NotAllowed("Only the owner can change the owner's pairings.")


ROUTES = [
    Route("GET", "/api/people", list_people, role="admin"),
    Route("POST", "/api/people", issue_token, role="admin", status=201),
    Route("PUT", "/api/people/{name:path}", change_access, role="admin"),
    Route("DELETE", "/api/people/{name:path}", revoke_person, role="admin"),
    Route("POST", "/api/pairings", pair_sender, role="admin", status=201),
]
