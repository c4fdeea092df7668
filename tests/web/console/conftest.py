"""For the tests that drive the console in Chromium."""

import contextlib

import pytest
from support.browsers import chromium, opened
from support.consoles import finance
from support.gateways import ListChannel


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def channel():
    return ListChannel(owner="")


@pytest.fixture
def site(channel):
    with finance(channels=[channel]) as running:
        yield running


@pytest.fixture
def tab_of(browser, site):
    """A tab for the owner, or for a new person."""

    def make(name=None, role="member", collections=(), **options):
        token = site.gateway.people.issue(name, role, collections) if name else site.gateway.token
        return stack.enter_context(opened(browser, site.url, **options)).sign_in(token)

    with contextlib.ExitStack() as stack:
        yield make
