import pytest

from speakerver.engine.context import Caller


@pytest.fixture
def store(either_store):
    return either_store


@pytest.fixture
def served(verifier):
    """Act as a server does for some client."""
    return lambda client=None, **more: verifier.on_behalf_of(Caller("shop", is_served=True, client=client, **more))
