"""Which rows the grid shows. Filters and sorts go through the whole table."""

import random
from dataclasses import dataclass, replace

import polars as pl

from lakewash import expr as ex
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import NUMBER
from lakewash.expr.stages import walk
from lakewash.expr.windows import by_key
from lakewash.review.check import Check
from lakewash.review.preview import collected, grouping_of

PAGE_ROWS, PAGE_CELLS = 400, 24_000
CHART_ROWS, CHART_CELLS = 10_000, 600_000
EXAMPLES = 5
"""How many rows of each finding the sample has, at least."""
LARGEST_GROUP = 50
"""A row brings its duplicates with it, unless there are more than this."""


@dataclass(frozen=True)
class View:
    rows: str = "sample"
    """Or `all`, or a name in `Check.behind`."""
    sort: str | None = None
    descending: bool = False
    page: int = 0


@dataclass(frozen=True)
class Chosen:
    view: View
    """As far as the plan allows what was asked for."""
    numbers: list[int]
    first: int
    count: int
    """Of the `total` that were asked for; their duplicates come on top."""
    total: int


class Chooser:
    """The sample only grows, so that the rows which an edit puts right stay in sight."""

    def __init__(self, rows: int, columns: int) -> None:
        self._all = range(1, rows + 1)
        self._page = max(min(PAGE_ROWS, PAGE_CELLS // columns), 20)
        self._sample = {*self._all[:10], *self._at_random(self._page)}
        self.charted = sorted(self._at_random(min(CHART_ROWS, CHART_CELLS // columns)))

    def _at_random(self, size: int) -> list[int]:
        return random.Random(0).sample(self._all, min(size, len(self._all)))

    def choose(self, table: PolarsTable, check: Check, view: View) -> Chosen:
        sort = next((column for column in check.grid.columns if column.name == view.sort), None)
        rows = view.rows if view.rows in check.behind else "all" if sort or view.rows == "all" else "sample"
        view = View(rows, sort.name if sort else None, view.descending, view.page if rows == view.rows else 0)
        if rows == "sample":
            numbers = sorted(_with_duplicates(table, check, self._sampled(check)))
            return Chosen(view, numbers, 0, len(numbers), len(self._all))
        wanted = check.behind[rows].arg_true() if rows in check.behind else pl.int_range(len(self._all), eager=True)
        wanted += 1
        if sort:
            value = ex.to_text(sort.value) if sort.value.type.opaque else sort.value
            values = collected(table, [ex.when(check.grid.kept, value)])[wanted - 1]
            wanted = values.sort("0", NUMBER, descending=[view.descending, False], nulls_last=True)[NUMBER]
        page = max(min(view.page, (len(wanted) - 1) // self._page), 0)
        numbers = wanted.slice(page * self._page, self._page).to_list()
        count = len(numbers)
        if not sort and rows in check.findings and check.findings[rows].topic in ("exact_repeats", "shared_key"):
            numbers = _with_duplicates(table, check, numbers)
        return Chosen(replace(view, page=page), numbers, page * self._page, count, len(wanted))

    def _sampled(self, check: Check) -> list[int]:
        for mask in check.behind.values():
            lacking = EXAMPLES - int(mask.gather([number - 1 for number in self._sample]).sum())
            if lacking > 0 and len(numbers := mask.arg_true() + 1):
                self._sample |= {*numbers.gather_every(max(len(numbers) // EXAMPLES, 1)).head(EXAMPLES)}
        return sorted(self._sample)


def _with_duplicates(table: PolarsTable, check: Check, numbers: list[int]) -> list[int]:
    """Each row next to those that it is compared with."""
    keys = [*by_key(walk(check.grid.repeats, {}))]
    if not keys or not (key := grouping_of(keys[-1])):
        return numbers
    size = ex.group_size(key)
    repeated = collected(table, key, ex.gt(size, 1) & ex.le(size, LARGEST_GROUP))
    groups = repeated.group_by(repeated.columns[:-1]).agg(NUMBER)[NUMBER]
    touched = groups.filter(groups.list.eval(pl.element().is_in(numbers)).list.any())
    mates = {number: group for group in touched.to_list() for number in group}
    return [*dict.fromkeys(mate for number in numbers for mate in mates.get(number, [number]))]
