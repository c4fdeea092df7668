"""The status that each kind of error is answered with."""

import json

import pytest

from roundel import RoundelError, SessionBusy, StoreError, UsageError
from roundel.gateway.state.inbox import TurnedAway
from roundel.gateway.state.people import NotAllowed
from roundel.web.http.errors import Refused, error_response

CAUSE = "The cause."


@pytest.mark.parametrize(
    ("error", "status", "header"),
    [
        (UsageError(CAUSE), 400, None),
        (Refused(401, CAUSE), 401, "www-authenticate"),
        (NotAllowed(CAUSE), 403, None),
        (Refused(404, CAUSE), 404, None),
        (SessionBusy(CAUSE), 409, None),
        (TurnedAway(CAUSE, later=False), 413, None),
        (RoundelError(CAUSE), 422, None),
        (TurnedAway(CAUSE), 429, "retry-after"),
    ],
)
def test_the_caller_is_told_what_they_can_mend(error, status, header):
    response = error_response(error)
    assert response.status_code == status
    assert json.loads(response.body) == {"error": {"message": CAUSE, "code": status}}
    assert header is None or header in response.headers


@pytest.mark.parametrize(("error", "status"), [(StoreError(CAUSE), 503), (ValueError(CAUSE), 500)])
def test_a_fault_in_the_gateway_is_only_logged(error, status, caplog):
    response = error_response(error)
    assert response.status_code == status
    assert CAUSE in caplog.text and CAUSE not in response.body.decode()
