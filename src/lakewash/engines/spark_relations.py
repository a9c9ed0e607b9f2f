"""Moved to `lakewash.runtime.spark_relations`."""

from lakewash.runtime.spark_relations import *  # noqa: F403
