"""The typed model of a plan, and its YAML."""

from lakewash.plan.column import Column, Fill, Outliers, Replacement, Split
from lakewash.plan.model import Plan
from lakewash.plan.sections import Duplicates, Limits, Read, Rule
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
