"""Moved to `lakewash.runtime.load`."""

from lakewash.runtime.load import *  # noqa: F403
