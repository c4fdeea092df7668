"""Tables of named examples."""

import pytest


def examples(arguments, cases):
    """Runs a test on each value of `cases`, under its key as the test's name."""
    return pytest.mark.parametrize(arguments, list(cases.values()), ids=list(cases))
