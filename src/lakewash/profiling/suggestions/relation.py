"""Some columns of the whole table, as the number of rows with each combination of their values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.profiling.suggestions.words import respells

_BETWEEN = "\x1f"  # Tidied text never holds it.

Key = tuple[str, ...]


def combination(texts: Iterable[Expr]) -> Expr:
    """One text for a row, whose tally makes a `Relation`."""
    return ex.join(_BETWEEN, *(ex.coalesce(text, "") for text in texts))


class Relation:
    """A missing value is the empty text."""

    def __init__(self, columns: Mapping[str, Sequence[str]], rows: Sequence[int]) -> None:
        self.columns, self.rows = columns, rows
        self._groups: dict[tuple[Key, str], dict[Key, Counter[str]]] = {}

    @classmethod
    def of(cls, names: Sequence[str], tally: Counter[str]) -> Self:
        values = zip(*(text.split(_BETWEEN) for text in tally), strict=True)
        return cls(dict(zip(names, values, strict=True)), [*tally.values()])

    def respelled(self, maps: Mapping[str, Mapping[str, str]]) -> Self:
        return type(self)(
            {name: [*map(maps.get(name, {}).get, values, values)] for name, values in self.columns.items()}, self.rows
        )

    def keys(self, key: Key) -> list[Key]:
        return [*zip(*(self.columns[name] for name in key), strict=True)]

    def groups(self, key: Key, name: str) -> dict[Key, Counter[str]]:
        """The column's values for each value of the key. Missing ones are left out of both."""
        if (key, name) not in self._groups:
            found: dict[Key, Counter[str]] = defaultdict(Counter)
            for group, value, rows in zip(self.keys(key), self.columns[name], self.rows, strict=True):
                if value and all(group):
                    found[group][value] += rows
            self._groups[key, name] = dict(found)
        return self._groups[key, name]

    def tells_apart(self, name: str, rare: str, common: str, by: str) -> bool | None:
        """Whether the rare value comes with other values of `by` than the common one. None if that shows nothing."""
        groups = self.groups((name,), by)
        ours, theirs = groups.get((rare,)), groups.get((common,))
        if not ours or not theirs:
            return None
        usual = max(theirs, key=theirs.__getitem__)
        if 2 * sum(n for value, n in ours.items() if value in theirs or respells(value, usual)) >= ours.total():
            return False
        novelty = (sum(n == 1 for n in theirs.values()) + 0.2) / theirs.total()  # The chance of an unseen value.
        return True if novelty ** ours.total() <= 0.1 else None
