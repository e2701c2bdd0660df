"""A plugin for pytest: a test that hangs fails, and leaves time for the others."""

import os
import signal

SECONDS = float(os.environ["PLAINFAULT_TEST_SECONDS"])


class OutOfTime(BaseException):
    """Not an Exception, which the code under test may catch."""


def _fail(_number: int, _frame: object) -> None:
    raise OutOfTime(f"the test took more than {SECONDS:.0f} s")


def pytest_runtest_call() -> None:
    """Fixtures are not timed, since one builds an extension."""
    signal.signal(signal.SIGALRM, _fail)
    signal.setitimer(signal.ITIMER_REAL, SECONDS)


def pytest_runtest_teardown() -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
