"""Find the repairs that a table's own evidence suggests. A sample nominates, and all the rows decide."""

from lakewash.profiling.suggestions.search import suggest

__all__ = ["suggest"]
