"""Every wait goes through here."""

import time

LONGEST_WAIT = 300
"""In seconds. A service that asks for more is given up on, and not called sooner than it asked."""


def now() -> float:
    return time.monotonic()


def sleep(seconds: float) -> None:
    time.sleep(seconds)
