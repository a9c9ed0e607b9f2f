"""Tables that JSON holds in an object, and not as a list of records. Each way has the name that pandas gives it.

| `read.orient` | The object |
|---|---|
| `list` | `{"a": [1, 2], "b": [3, 4]}` |
| `split` | `{"columns": ["a", "b"], "data": [[1, 3], [2, 4]]}` |
| `index` | `{"r1": {"a": 1, "b": 3}, "r2": {"a": 2, "b": 4}}` |
| `columns` | `{"a": {"r1": 1, "r2": 2}, "b": {"r1": 3, "r2": 4}}` |
"""

import re
from collections.abc import Collection
from itertools import chain, islice
from typing import NamedTuple, TypeGuard

from lakewash.errors import DataError
from lakewash.plan.sections import Orient
from lakewash.readers import limits
from lakewash.readers.typed_values import RepeatedKeys

Object = dict[str, object]

_NAMES_KEY = re.compile(r"(?i)col(umn)?s|(col(umn)?|field)_?(names|headers)|headers?|fields|columnas|campos|cabeceras?")
"""The keys under which a `split` object has the names of its columns."""
_ROWS_KEYS = ("data", "rows", "values")
"""Under any other key, an empty list beside some names is more likely to be a field of one record."""
_NAME_FIELDS = ("name", "id", "label", "title", "nombre")
"""Where a column that is described by an object has its name."""
_FEWEST_KEYS = 3
_FEWEST_WORD_KEYS = 10
"""Fewer keys that are words, such as `billing` and `shipping`, are more likely to be the fields of one record."""
_MOST_COMPARED = 50


class Unfolded(NamedTuple):
    """An object's table, and the fields that it has besides."""

    rows: list[object]
    others: Object


def find_orient(holder: Object) -> Orient | None:
    """Return the way in which an object is plainly a table, if it is one."""
    if _is_split(holder):
        return "split"
    lists = [value for value in holder.values() if isinstance(value, list)]
    if len(lists) > 1 and len(set(map(len, lists))) == 1 and len(lists[0]) > 1:
        return None if any(isinstance(values[0], dict | list) for values in lists) else "list"
    objects = [value for value in holder.values() if isinstance(value, dict)]
    if len(objects) < max(len(holder), 2):
        return None
    inner_keys = list(dict.fromkeys(chain.from_iterable(objects[:_MOST_COMPARED])))
    if not inner_keys or any(len(value) * 2 < len(inner_keys) for value in objects[:2]):  # They share few keys.
        return None
    if keys_are_values(holder):
        is_grid = keys_are_values(inner_keys)
        return "columns" if is_grid and inner_keys[:2] == ["0", "1"] else "index"
    if keys_are_values(inner_keys):
        return "columns"
    return "index" if len(holder) >= max(_FEWEST_WORD_KEYS, len(inner_keys)) else None


def keys_are_values(keys: Collection[str]) -> bool:
    """Return whether an object's keys are dates, numbers or ids, and not names of fields such as `x1` or `p95`."""
    first = list(islice(keys, _MOST_COMPARED))
    return len(first) >= _FEWEST_KEYS and all(key.isdecimal() or sum(map(str.isdecimal, key)) > 2 for key in first)


def keys_of_table(holder: Object, orient: Orient) -> Collection[str]:
    """Return those of an object's keys that make its table."""
    if orient == "split":
        return _split_keys(holder)
    if orient == "index":
        return holder.keys()
    return [key for key, value in holder.items() if isinstance(value, list if orient == "list" else dict)]


def unfold(holder: Object, orient: Orient, key_column: str) -> Unfolded:
    """Make a record of each row. Its key, if rows have keys, goes in the field `key`, or else in `key_column`."""
    table = {key: holder[key] for key in keys_of_table(holder, orient)}
    others = {key: value for key, value in holder.items() if key not in table}
    if holder and not table:
        raise DataError(f"it holds no table in the form `{orient}`. Change or remove `read.orient`.")
    if not table:
        return Unfolded([], others)
    if orient == "list":
        return Unfolded(_rows_of_lists(table), others)
    if orient == "split":
        return _unfold_split(table, others, key_column)
    keyed = table if orient == "index" else _turned(table)
    return Unfolded(_with_keys(list(keyed), list(keyed.values()), key_column), others)


def _rows_of_lists(table: Object) -> list[object]:
    lists = {name: values for name, values in table.items() if isinstance(values, list)}
    by_length = sorted(lists, key=lambda name: len(lists[name]))
    shortest, longest = by_length[0], by_length[-1]
    if len(lists[shortest]) != len(lists[longest]):
        raise DataError(
            f"its lists should be the columns of a table, but {longest} has {len(lists[longest]):,} items and "
            f"{shortest} has {len(lists[shortest]):,}. Correct the file, or remove `read.orient`."
        )
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _turned(columns: Object) -> Object:
    """Turn an object for each column into an object for each row."""
    limits.check_columns(len(columns))
    rows: dict[str, Object] = {}
    for name, cells in columns.items():
        assert isinstance(cells, dict)
        for key, value in cells.items():
            rows.setdefault(key, {})[name] = value
    return dict(rows)


def _with_keys(keys: list[object], rows: list[object], key_column: str) -> list[object]:
    """Put each row's key first among its fields. A row that is no object is the field `value`."""
    name = key_column if any(isinstance(row, dict) and "key" in row for row in rows) else "key"
    keyed: list[object] = []
    for key, row in zip(keys, rows, strict=True):
        if isinstance(row, RepeatedKeys):
            keyed.append(RepeatedKeys([(name, key), *row.pairs]))
        else:
            keyed.append({name: key} | (row if isinstance(row, dict) else {"value": row}))
    return keyed


def _is_split(holder: Object) -> bool:
    """Return whether an object has names and rows, and its first row has a value for each name."""
    if not (keys := _split_keys(holder)):
        return False
    names, rows = _column_names(holder[keys[0]]), holder[keys[1]]
    assert isinstance(rows, list)
    return len(rows[0]) == len(names) if rows else keys[1] in _ROWS_KEYS


def _split_keys(holder: Object) -> list[str]:
    """Return the keys of the columns' names, of the rows, and of their `index` if there is one. Or else none."""
    named = [key for key, value in holder.items() if _NAMES_KEY.fullmatch(key) and _column_names(value)]
    lists = {key: value for key, value in holder.items() if isinstance(value, list) and key not in (*named, "index")}
    tables = [key for key, rows in lists.items() if rows and isinstance(rows[0], list)]
    tables = tables or [key for key, rows in lists.items() if not rows and len(lists) == 1]
    if len(named) != 1 or len(tables) != 1:
        return []
    index = holder.get("index")
    has_index = isinstance(index, list) and len(index) == len(lists[tables[0]])
    return [*named, *tables, *(["index"] if has_index else [])]


def _column_names(described: object) -> list[str]:
    """Return the names in a list of names, or of objects that each have one. Return none for anything else."""
    if not isinstance(described, list):
        return []
    names = [
        next((column[key] for key in _NAME_FIELDS if key in column), None) if isinstance(column, dict) else column
        for column in described
    ]
    return [str(name) for name in names] if all(type(name) in (str, int) for name in names) else []


def _unfold_split(table: Object, others: Object, key_column: str) -> Unfolded:
    """A row with too many or too few values stays a list, and so is rejected as it came."""
    (names_key, described), (_, lists), *index = table.items()
    assert isinstance(described, list)
    assert isinstance(lists, list)
    names = _column_names(described)
    limits.check_columns(len(names))
    if len(set(names)) < len(names):
        repeated = next(name for position, name in enumerate(names) if name in names[:position])
        raise DataError(f"its {names_key} has the name {repeated} twice. Correct the file, or remove `read.orient`.")
    if any(isinstance(column, dict) for column in described):  # They say more than the names, and that is kept.
        others = others | {names_key: described}

    def fits(row: object) -> TypeGuard[list[object]]:
        return isinstance(row, list) and len(row) == len(names)

    if not index:
        return Unfolded([dict(zip(names, row, strict=True)) if fits(row) else row for row in lists], others)
    keys = table["index"]
    assert isinstance(keys, list)
    header = [key_column if "key" in names else "key", *names]
    rows: list[object] = [
        dict(zip(header, [key, *row], strict=True)) if fits(row) else [key, row]
        for key, row in zip(keys, lists, strict=True)
    ]
    return Unfolded(rows, others)
