"""Take out of a summary what a page must not show.

This goes by the column. Besides, each text on a page is searched for anything that looks personal.
"""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from lakewash.findings import QUOTE_NO_VALUES
from lakewash.rules.masks import HIDDEN, last4

Facts = Mapping[str, Any]
"""A summary, or a part of one."""


class Shield:
    """Knows which columns are personal, and which the plan masks. Unless `masked`, personal values are let through."""

    def __init__(self, summary: Facts, masked: bool = True) -> None:
        portraits = (summary["sample"] or {"columns": {}})["columns"]
        names = {one["name"]: one["source"] for one in summary["columns"]}
        personal = {name for name in names if masked and portraits.get(name, {"personal": True})["personal"]}
        hidden = {one["name"] for one in summary["columns"] if one["masked"]}
        self.personal, self.hidden = ({*some, *(names[name] for name in some)} for some in (personal, hidden))
        self._summary = summary

    def value(self, column: str | None, text: str | None) -> str | None:
        if text is None or column not in self.personal | self.hidden:
            return text
        return HIDDEN if column in self.hidden else last4(text)

    def covers(self, column: str | None) -> bool:
        return column in self.personal or column in self.hidden

    def summary(self) -> Facts:
        whole, previous = self._summary, self._summary["previous"]
        if previous and previous["moves"]:
            moves = [one for one in previous["moves"] if one["what"] != "bounds" or not self.covers(one["column"])]
            previous = {**previous, "moves": moves}
        return {
            **whole,
            "findings": [*map(self._finding, whole["findings"])],
            "suggestions": [*map(self._suggestion, whole["suggestions"])],
            "statistics": {name: one for name, one in whole["statistics"].items() if not self.covers(name)},
            "previous": previous,
        }

    def _finding(self, finding: Facts) -> Facts:
        """A line of the file could hold any column's value, in a form that no search would know."""
        column, keyed = finding["column"], finding["rule"].startswith("duplicate")
        column = next(iter(self._summary["key"]), None) if keyed and not column else column
        if finding["rule"] in QUOTE_NO_VALUES:
            return finding
        if column is None:
            return {**finding, "examples": []} if self.personal else finding
        examples = dict.fromkeys(self.value(column, one) for one in finding["examples"])
        changes = [[self.value(column, one) for one in pair] for pair in finding["changes"]]
        return {
            **finding,
            "examples": [one for one in examples if one != HIDDEN],
            "changes": [pair for pair in changes if {*pair} - {HIDDEN, None}],
        }

    def _suggestion(self, suggestion: Facts) -> Facts:
        """Evidence gives its counts first, and then quotes values."""
        if not any(map(self.covers, (suggestion["column"], *suggestion["using"]))):
            return suggestion
        counts = takewhile(lambda part: "'" not in part, suggestion["evidence"].split("; "))
        return {**suggestion, "evidence": "; ".join(counts), "map": {}, "mapped": 0, "endings": []}
