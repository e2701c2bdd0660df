import os

import pytest


@pytest.fixture(scope="session")
def device():
    """Where a test's tensors go, such as "cpu" or "cuda"."""
    return os.environ.get("PLAINFAULT_TEST_DEVICE", "cpu")
