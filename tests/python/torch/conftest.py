import os
import sys

import pytest


@pytest.fixture(scope="session")
def device():
    """Where a test's tensors go, such as "cpu" or "cuda"."""
    return os.environ.get("PLAINFAULT_TEST_DEVICE", "cpu")


@pytest.fixture(autouse=True)
def as_if_nothing_was_compiled():
    """A block that checks indices warns in a process that has used torch.compile."""
    if dynamo := sys.modules.get("torch._dynamo.utils"):
        dynamo.counters.clear()
