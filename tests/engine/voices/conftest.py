import shutil

import pytest


@pytest.fixture
def store(store_with_alice, tmp_path):
    """Nothing here depends on the kind of store."""
    return shutil.copy(store_with_alice, tmp_path / "voices.db")
