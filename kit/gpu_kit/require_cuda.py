"""A plugin for pytest: tests that were asked to run on CUDA fail if none has used it."""

import os
import sys
from typing import Any


def pytest_sessionfinish(session: Any) -> None:
    torch = sys.modules.get("torch")
    used = torch is not None and torch.cuda.is_initialized()
    if os.environ.get("PLAINFAULT_TEST_DEVICE") == "cuda" and not used:
        print("\nno test has used CUDA")
        session.exitstatus = 1
