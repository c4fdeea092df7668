"""Reading what the HTTP API answers."""

import json


def data_in(response):
    """The data of each server-sent event in a finished stream, as text."""
    return [line.removeprefix("data: ") for line in response.text.splitlines() if line.startswith("data: ")]


def events_in(response):
    return [json.loads(data) for data in data_in(response)]


def said(client, session):
    """A session's messages, as (role, text)."""
    return [(each["role"], each["text"]) for each in client.get(f"/api/sessions/{session}").json()["messages"]]
