"""Moved to `lakewash.runtime.spark`."""

from lakewash.runtime.spark import *  # noqa: F403
