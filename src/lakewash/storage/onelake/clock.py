"""Every wait goes through here."""

import time

LONGEST_WAIT = 300
"""In seconds. A service that asks for more is given up on, and not called sooner than it asked."""


def now() -> float:
    return time.monotonic()


def sleep(seconds: float) -> None:
    time.sleep(seconds)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = now() + seconds

    def wait(self, seconds: float) -> bool:
        """False, once the time is up, if that wait would run past it."""
        left = max(self._end - now(), 0)
        sleep(min(seconds, left))
        return seconds <= left
