"""Moved to `lakewash.runtime.build`."""

from lakewash.runtime.build import *  # noqa: F403
