"""A few columns of the whole table, held as the number of rows with each combination of their values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.profiling.suggestions.words import is_respelling

_SEPARATOR = "\x1f"
"""Tidied text never holds this character."""

Key = tuple[str, ...]
"""The names of some columns, or their values in a row."""


def combination(texts: Iterable[Expr]) -> Expr:
    """Join a row's values into one text. A tally of such texts makes a `Relation`."""
    return ex.join(_SEPARATOR, *(ex.coalesce(text, "") for text in texts))


class Relation:
    """The distinct combinations of some columns' values.

    Each combination has a position. `columns[name][position]` is its value in a column, with the empty text for a
    missing one, and `rows[position]` is how many of the table's rows have it.
    """

    def __init__(self, columns: Mapping[str, Sequence[str]], rows: Sequence[int]) -> None:
        self.columns = columns
        self.rows = rows
        self._groups: dict[tuple[Key, str], dict[Key, Counter[str]]] = {}

    @classmethod
    def from_tally(cls, names: Sequence[str], tally: Counter[str]) -> Self:
        """Make a relation from a tally of the `combination` of the named columns."""
        columns = zip(*(text.split(_SEPARATOR) for text in tally), strict=True)
        return cls(dict(zip(names, columns, strict=True)), list(tally.values()))

    def respelled(self, spellings: Mapping[str, Mapping[str, str]]) -> Self:
        """A copy with values replaced. `spellings` gives, by column, the new value for each old one."""
        columns = {}
        for name, values in self.columns.items():
            corrections = spellings.get(name, {})
            columns[name] = [corrections.get(value, value) for value in values]
        return type(self)(columns, self.rows)

    def keys(self, key: Key) -> list[Key]:
        """The values of the `key` columns at each position."""
        return list(zip(*(self.columns[name] for name in key), strict=True))

    def groups(self, key: Key, name: str) -> dict[Key, Counter[str]]:
        """Count a column's values for each value of the key. Rows that lack either are left out."""
        if (key, name) not in self._groups:
            groups: dict[Key, Counter[str]] = defaultdict(Counter)
            for group, value, rows in zip(self.keys(key), self.columns[name], self.rows, strict=True):
                if value and all(group):
                    groups[group][value] += rows
            self._groups[key, name] = dict(groups)
        return self._groups[key, name]

    def tells_apart(self, name: str, rare: str, common: str, by: str) -> bool | None:
        """Whether the column `by` shows that two values of the column `name` are different things.

        It does if the rare value comes with other values of `by` than the common one. None means that it cannot tell.
        """
        groups = self.groups((name,), by)
        with_rare, with_common = groups.get((rare,)), groups.get((common,))
        if not with_rare or not with_common:
            return None
        usual = max(with_common, key=with_common.__getitem__)
        shared = sum(rows for value, rows in with_rare.items() if value in with_common or is_respelling(value, usual))
        if 2 * shared >= with_rare.total():
            return False
        # The more values were seen only once, the likelier it is that the next row brings a new one.
        seen_once = sum(rows == 1 for rows in with_common.values())
        chance_of_new_value = (seen_once + 0.2) / with_common.total()
        if chance_of_new_value ** with_rare.total() <= 0.1:
            return True
        return None
