"""Moved to `lakewash.runtime.relations`."""

from lakewash.runtime.relations import *  # noqa: F403
