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
from lakewash.review.grid import GridColumn
from lakewash.review.preview import collect, grouping_of

# The most that a page of the grid shows, and the most that the charts are drawn from. A wide table gets fewer rows.
PAGE_ROWS, PAGE_CELLS = 400, 24_000
CHART_ROWS, CHART_CELLS = 10_000, 600_000
SMALLEST_PAGE = 20
FIRST_ROWS = 10
"""The sample always has this many of the table's first rows."""
EXAMPLES = 5
"""How many rows of each finding the sample has, at least."""
LARGEST_GROUP = 50
"""A row brings its duplicates with it, unless there are more than this."""


@dataclass(frozen=True)
class View:
    """The rows that the page asks for. `rows` is `sample`, `all`, or a name in `Check.row_masks`."""

    rows: str = "sample"
    sort: str | None = None
    descending: bool = False
    page: int = 0


@dataclass(frozen=True)
class ChosenRows:
    """One page of a view."""

    view: View
    """What was asked for, as far as the current plan allows it."""
    numbers: list[int]
    """The numbers of the rows to show, from 1."""
    first: int
    """How many of the view's rows come before this page."""
    count: int
    """How many of them are on it. Their duplicates come on top."""
    total: int


class RowChooser:
    """The chooser of each view's rows. Its sample only grows, so that rows which an edit puts right stay in sight."""

    def __init__(self, rows: int, columns: int) -> None:
        self._all = range(1, rows + 1)
        self._page_size = max(min(PAGE_ROWS, PAGE_CELLS // columns), SMALLEST_PAGE)
        self._sample = {*self._all[:FIRST_ROWS], *self._at_random(self._page_size)}
        self.charted = sorted(self._at_random(min(CHART_ROWS, CHART_CELLS // columns)))
        """The numbers of the rows that the charts are drawn from."""

    def _at_random(self, size: int) -> list[int]:
        return random.Random(0).sample(self._all, min(size, len(self._all)))

    def choose(self, table: PolarsTable, check: Check, view: View) -> ChosenRows:
        """Choose the page of rows for a view."""
        sort = next((column for column in check.grid.columns if column.name == view.sort), None)
        view = _possible_view(view, check, sort)
        if view.rows == "sample":
            numbers = sorted(_with_duplicates(table, check, self._grow_sample(check)))
            return ChosenRows(view, numbers, first=0, count=len(numbers), total=len(self._all))

        if view.rows in check.row_masks:
            wanted = check.row_masks[view.rows].arg_true() + 1
        else:
            wanted = pl.int_range(1, len(self._all) + 1, eager=True)
        if sort:
            wanted = _sort_rows(table, check, wanted, sort, view.descending)
        last_page = (len(wanted) - 1) // self._page_size
        page = max(min(view.page, last_page), 0)
        first = page * self._page_size
        numbers = wanted.slice(first, self._page_size).to_list()
        count = len(numbers)
        finding = check.findings.get(view.rows)
        if not sort and finding and finding.topic in ("exact_repeats", "shared_key"):
            numbers = _with_duplicates(table, check, numbers)
        return ChosenRows(replace(view, page=page), numbers, first, count, total=len(wanted))

    def _grow_sample(self, check: Check) -> list[int]:
        """Add examples of each finding that the sample has too few of, and return the sample."""
        for mask in check.row_masks.values():
            in_sample = int(mask.gather([number - 1 for number in self._sample]).sum())
            if in_sample < EXAMPLES:
                numbers = mask.arg_true() + 1
                step = max(len(numbers) // EXAMPLES, 1)
                self._sample.update(numbers.gather_every(step).head(EXAMPLES))
        return sorted(self._sample)


def _possible_view(view: View, check: Check, sort: GridColumn | None) -> View:
    """The nearest view to the one asked for, whose finding or sort column an edit may have removed."""
    if view.rows in check.row_masks:
        rows = view.rows
    elif sort or view.rows == "all":
        rows = "all"
    else:
        rows = "sample"
    return View(rows, sort.name if sort else None, view.descending, view.page if rows == view.rows else 0)


def _sort_rows(table: PolarsTable, check: Check, numbers: pl.Series, column: GridColumn, descending: bool) -> pl.Series:
    """Those row numbers in the order of a column's cleaned values. Rejected rows and missing values come last."""
    value = ex.to_text(column.value) if column.value.type.opaque else column.value
    values = collect(table, [ex.when(check.grid.kept, value)])[numbers - 1]
    return values.sort("0", NUMBER, descending=[descending, False], nulls_last=True)[NUMBER]


def _with_duplicates(table: PolarsTable, check: Check, numbers: list[int]) -> list[int]:
    """Those rows, each next to the rows that the search for duplicates compares it with."""
    keys = list(by_key(walk(check.grid.repeats, {})))
    key = grouping_of(keys[-1]) if keys else ()
    if not key:
        return numbers
    size = ex.group_size(key)
    repeated = collect(table, key, ex.gt(size, 1) & ex.le(size, LARGEST_GROUP))
    groups = repeated.group_by(pl.exclude(NUMBER)).agg(NUMBER)[NUMBER]
    touched = groups.filter(groups.list.eval(pl.element().is_in(numbers)).list.any())
    group_of = {number: group for group in touched.to_list() for number in group}
    return list(dict.fromkeys(member for number in numbers for member in group_of.get(number, [number])))
