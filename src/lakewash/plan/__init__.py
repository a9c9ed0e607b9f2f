"""The typed model of a plan, and its YAML."""

from lakewash.plan.column import Column, Fill, Outliers, Replacement, Split
from lakewash.plan.model import Plan
from lakewash.plan.read import Read
from lakewash.plan.rows import Duplicates, Limits, Rule
from lakewash.plan.suggestions import Suggestion

__all__ = [
    "Column",
    "Duplicates",
    "Fill",
    "Limits",
    "Outliers",
    "Plan",
    "Read",
    "Replacement",
    "Rule",
    "Split",
    "Suggestion",
]
