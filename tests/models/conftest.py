import pytest

from roundel.models import failover


@pytest.fixture(autouse=True)
def forget_cooldowns():
    """A cooldown outlives its test, and a later test's server may be given the same port."""
    yield
    failover._cooldowns.clear()
    failover._failing.clear()
