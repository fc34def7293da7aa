import shutil

import pytest

from tests.serving import serving


@pytest.fixture(scope="module")
def service(store_with_alice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serving(shutil.copy(store_with_alice, folder / "voices.db"), folder / "log") as service:
        yield service


@pytest.fixture
def client(service):
    with service.client() as client:
        yield client
        client.post("/v1/unlock")
        client.post("/v1/speakers/alice/unlock")
