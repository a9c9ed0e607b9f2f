"""The clock and the deadlines that every wait for Fabric and OneLake goes through."""

import time

LONGEST_WAIT = 300
"""In seconds. A service that asks for more is given up on, and not called sooner than it asked."""


def now() -> float:
    """Seconds on a clock that never goes back."""
    return time.monotonic()


def sleep(seconds: float) -> None:
    """Wait. Tests replace this, so that retries take no time."""
    time.sleep(seconds)


class Deadline:
    """A time limit, counted from now."""

    def __init__(self, seconds: float) -> None:
        self._end = now() + seconds

    def wait(self, seconds: float) -> bool:
        """Wait that long and return True, or else wait until the time is up and return False."""
        left = max(self._end - now(), 0)
        sleep(min(seconds, left))
        return seconds <= left
