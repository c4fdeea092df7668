"""Reading a route's arguments from a request."""

import pytest
from support.gateways import served

from roundel.web.http.routes import BODY_BYTES


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/sessions?mine=True&limit=1", 200, "[]"),
        ("/api/sessions?limit=0", 400, "limit cannot be read"),
        ("/api/sessions/a/request", 400, "The query must have record."),
    ],
)
def test_a_query_is_checked_against_the_hints(path, status, words):
    with served() as site:
        response = site.owner.get(path)
    assert response.status_code == status and words in response.text


@pytest.mark.parametrize("states_its_length", [True, False])
def test_a_body_may_be_as_large_as_the_limit_and_no_larger(states_its_length):
    with served() as site:
        for size, status in ((BODY_BYTES, 201), (BODY_BYTES + 1, 413)):
            body = b"{}".ljust(size)
            response = site.owner.post("/api/sessions", content=body if states_its_length else iter([body]))
            assert response.status_code == status
