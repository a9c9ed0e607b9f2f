"""The reshaping steps that need no order of rows, written once for Polars, Spark and `clean.ipynb`.

A step decides what to do from the names of the columns and from counts. `Frames`, which each engine implements, moves
the rows. A step's arguments are its settings in the plan.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from lakewash.errors import DataError, UsageError
from lakewash.reserved import ORIGIN, SOURCE_FILE, UNPARSED
from lakewash.rules.names import unused
from lakewash.runtime.headers import header_parts, unlike_the_rest

MOST_COLUMNS = 5_000
PARSED = "__lakewash_parsed"
"""The working column that holds what was found in JSON text."""
NOT_BLANK = "[^ \t\r\n\xa0]"
PLAIN_NUMBER = r"^-?[0-9]{1,20}(\.[0-9]{1,2}|\.[0-9]{4,18})?$"
ISO_DATE = "^[0-9]{4}-[0-9]{2}(-[0-9]{2}([ T][0-9:.]+Z?)?)?$"
THREE_DECIMALS = r"^(-?[0-9]{1,3}\.[0-9]{3})$"
"""A number whose point could as well group thousands. One more zero settles it."""


class Group(NamedTuple):
    """The columns of a wide row that make one long row."""

    labels: Sequence[str | None]
    """Its value in each column of `names_to`."""
    columns: Mapping[str, str]
    """The wide column that fills each column of values."""
    absent: Sequence[str]
    """The files that have none of those columns."""


class Frames(Protocol):
    """What the steps ask of an engine. Every frame has the column `ORIGIN`. A blank is a null, or only white space."""

    def types(self, rows: Any) -> dict[str, str]:
        """Each column's type, as Spark names it."""

    def count(self, rows: Any) -> int: ...

    def count_values(self, rows: Any, columns: Sequence[str], pattern: str | None = None) -> dict[str, int]:
        """Count each column's cells that are not blank, or its texts that match a pattern."""

    def hold(self, rows: Any) -> Any:
        """Compute the rows once."""

    def hold_stacked(self, rows: Any) -> Any:
        """As `hold`, for rows that come from `stack`, unless making them again costs less."""

    def numbered(self, rows: Any) -> Any:
        """Add `ORIGIN`, with each row's number."""

    def select(self, rows: Any, columns: Iterable[str]) -> Any: ...

    def union(self, frames: Sequence[Any]) -> Any:
        """Put frames one under another, matching their columns by name."""

    def having(self, rows: Any, columns: Sequence[str], values: bool = True) -> Any:
        """The rows that have a value in any of the columns, or with `values` false, in none."""

    def cast(self, rows: Any, types: Mapping[str, str]) -> Any:
        """Convert columns. A number that becomes text is written so that it reads in one way only."""

    def stack(
        self, rows: Any, keep: Sequence[str], names_to: Sequence[str], groups: Sequence[Group], numbered: bool = False
    ) -> Any:
        """Make a row of each group of each row. If they are `numbered`, each adds its group's number to `ORIGIN`."""

    def entries(self, rows: Any, rule: str, column: str, value: str, side: str) -> Any:
        """Rows of `_changes`. The column `column` has the name, and `value` what goes `before` or `after`."""

    def disclosed(self, entries: Any, names: Mapping[str, str], hidden: str | None, prefix: str) -> Any:
        """Entries with their columns' `names`. If `hidden` is given, it replaces the values of all other columns."""

    def parse(self, rows: Any, column: str, parser: Callable[[str], list[str | None] | None], to: str) -> Any:
        """Add the list that a function makes of each text."""

    def split(self, rows: Any, column: str, separator: str, keep_blanks: bool) -> Any:
        """Replace a text by the list of its trimmed pieces."""

    def count_uneven(self, rows: Any, columns: Sequence[str]) -> int:
        """Count the rows whose lists are not all equally long."""

    def explode(self, rows: Any, columns: Sequence[str]) -> Any:
        """Make a row of each item, and one of an empty list."""

    def fields(self, rows: Any, column: str) -> list[str]:
        """The fields of a struct in their order, or the keys of a map in alphabetical order."""

    def with_fields(self, rows: Any, column: str, names: Mapping[str, str]) -> Any:
        """Add a column, under the given name, for each field of a struct or key of a map."""

    def to_map(self, rows: Any, column: str) -> Any:
        """Replace a list in which keys and values take turns by a map."""

    def distinct(self, rows: Any, column: str, limit: int) -> list[str]:
        """Up to `limit` of a text column's values that are not blank."""

    def count_repeats(self, rows: Any, columns: Sequence[str]) -> int:
        """Count the rows that equal an earlier one in those columns."""

    def spread(
        self, rows: Any, keep: Sequence[str], names_from: str, values_from: str, names: Mapping[str, str]
    ) -> Any:
        """Make one row of those that are equal in `keep`, with a column for each of `names`."""

    def fill(self, rows: Any, columns: Mapping[str, str], within: Sequence[str], order: Mapping[str, bool]) -> Any:
        """Fill each key of `columns` from above, and add its value: a column with only what was filled in.

        `order` says for each column whether it is text that sorts as a number. If it is empty, the rows are in order.
        """


class Reshaping:
    """A table on its way through the steps, with the account of what they took out of it and put into it."""

    def __init__(self, frames: Frames, rows: Any, files: Mapping[str, Sequence[str]] | None = None) -> None:
        """`files` has the columns of each file, if the rows are those of several."""
        self.frames = frames
        self.rows = frames.numbered(rows)
        self.malformed = []
        if UNPARSED in frames.types(rows):  # Such a line passes the steps by, to be rejected.
            lines = frames.having(self.rows, [UNPARSED])
            self.malformed = [frames.select(lines, [UNPARSED, *self.carried])]
            self.rows = frames.having(self.rows, [UNPARSED], values=False)
            self.rows = frames.select(self.rows, [*self.columns, *self.carried])
        columns = self.columns
        self.lacking = {file: set(columns) - set(names) for file, names in (files or {}).items()}
        self.made_from: dict[str, list[str]] = {}
        """The columns that each new column has its values from."""
        self.entries: list[Any] = []
        self.notes: list[tuple[str, str | None, int]] = []
        """A rule, a column and a count, for each thing that a step did."""
        self.stored = 0
        """How many rows the `entries` have."""
        self.filled = frames.count_values(self.rows, [*columns, ORIGIN])
        """How many cells of each column are not blank."""
        self.height = self.filled.pop(ORIGIN)
        self.account: dict[str, Any] = {
            "rows_in": self.height + sum(map(frames.count, self.malformed)),
            "columns_in": len(columns),
            "cells_in": sum(self.filled.values()),
            "steps": [],
        }

    @property
    def columns(self) -> list[str]:
        """The columns that hold data."""
        return [name for name in self.frames.types(self.rows) if name not in (ORIGIN, SOURCE_FILE, UNPARSED)]

    @property
    def carried(self) -> list[str]:
        """The columns that say where a row came from."""
        return [name for name in (SOURCE_FILE, ORIGIN) if name in self.frames.types(self.rows)]

    def within_file(self, columns: Sequence[str]) -> list[str]:
        """Those columns and the file's name, which make groups that never span two files."""
        return [*columns, *(name for name in self.carried if name != ORIGIN)]

    def find(self, step: str, names: Iterable[str], required: bool = True) -> list[str]:
        """The columns that a step names. Case and the characters that Delta refuses do not count."""
        columns = self.columns
        by_key = {re.sub(r"[\s,;{}()=_]+", " ", name).strip().casefold(): name for name in columns}
        found = []
        for name in names:
            column = name if name in columns else by_key.get(re.sub(r"[\s,;{}()=_]+", " ", name).strip().casefold())
            if column:
                found.append(column)
            elif required:
                raise stop(step, f"names the column {name}, which the table does not have at that step")
        return list(dict.fromkeys(found))

    def note(self, rule: str, column: str | None, count: int) -> None:
        if count:
            self.notes.append((rule, column, count))

    def store(self, rule: str, rows: Any, columns: Mapping[str, str], side: str = "before") -> dict[str, int]:
        """List in `_changes` the values of some columns, each under a name. Returns how many each name has."""
        counts = self.frames.count_values(rows, list(columns))
        filled = [column for column in columns if counts[column]]
        if filled:
            groups = [Group([columns[column]], {"__value": column}, []) for column in filled]
            cells = self.frames.cast(self.frames.select(rows, [*filled, ORIGIN]), dict.fromkeys(filled, "string"))
            cells = self.frames.having(self.frames.stack(cells, [], ["__column"], groups), ["__value"])
            self.entries.append(self.frames.entries(cells, rule, "__column", "__value", side))
            self.stored += sum(counts.values())
        return {columns[column]: counts[column] for column in filled}

    def finish(self, step: str, rows: Any, columns: Sequence[str], full: Sequence[str] = ()) -> None:
        """End a step, whose result is those columns of `rows`. The `full` ones are known to have no blanks."""
        check_width(step, len(columns))
        hold = self.frames.hold_stacked if step == "unpivot" else self.frames.hold
        self.rows = hold(self.frames.select(rows, [*columns, *self.carried]))
        counts = self.frames.count_values(self.rows, [name for name in (*columns, ORIGIN) if name not in full])
        self.height = counts[ORIGIN]
        self.filled = {name: counts.get(name, self.height) for name in columns}
        after = {"rows": self.height, "columns": len(columns), "cells": sum(self.filled.values())}
        self.account["steps"].append({"step": step, **after})

    def result(self) -> Any:
        """The reshaped rows, and after them the lines that did not fit the source's columns."""
        return self.frames.union([self.rows, *self.malformed])

    def changes(self, names: Mapping[str, str], hidden: str | None, prefix: str) -> list[Any]:
        """The frames to add to `_changes`. For the arguments, see `Frames.disclosed`."""
        return [self.frames.disclosed(entries, names, hidden, prefix) for entries in self.entries]


def stop(step: str, problem: str) -> DataError:
    return DataError(f"The {step} step under reshape {problem}.\nNothing was written.")


def check_width(step: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UsageError(f"The {step} step under reshape would make more than the limit of {MOST_COLUMNS:,} columns.")


def check_new_names(step: str, names: Iterable[str], kept: Iterable[str]) -> None:
    taken = {name.casefold() for name in (*kept, SOURCE_FILE, UNPARSED)}
    for name in names:
        if name.casefold() in taken:
            raise stop(step, f"would make a second column called {name}. Choose another name")


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Names for new columns. One that is taken, in any case, is numbered."""
    used = {name.lower() for name in (*taken, SOURCE_FILE, UNPARSED)}
    names = []
    for name in wanted:
        names.append(unused(name, used) if name.lower() in used else name)
        used.add(names[-1].lower())
    return names


def common_type(types: Iterable[str]) -> str:
    """A type that holds the values of all those types."""
    distinct = set(types)
    if len(distinct) == 1:
        return distinct.pop()
    others = distinct - {"tinyint", "smallint", "int", "bigint"}
    if not others:
        return "bigint"
    return "double" if others == {"double"} and "bigint" not in distinct else "string"


def unpivot(
    table: Reshaping,
    *,
    keep: Sequence[str] | None,
    columns: Sequence[str],
    leave_out: Sequence[str],
    names_to: Sequence[str],
    values_to: Sequence[str],
    pattern: str | None,
    separator: str | None,
    blanks: str,
) -> None:
    """Turn columns into rows."""
    frames = table.frames
    left_out = table.find("unpivot", leave_out, required=False)
    listed = table.find("unpivot", columns, required=keep is None)
    candidates = [name for name in table.columns if name not in left_out]
    if keep is None:
        matching = [name for name in candidates if pattern and header_parts(name, len(names_to), pattern, None)]
        wide = [name for name in candidates if name in listed or name in matching]
    else:
        named = table.find("unpivot", keep)
        wide = [name for name in candidates if name not in named]
    kept = [name for name in candidates if name not in wide]
    filled = table.filled
    if len(values_to) == 1:  # A column for notes that has none is no reason to stop.
        unused_notes = [name for name in unlike_the_rest(wide) if not filled[name] and name not in listed]
        wide = [name for name in wide if name not in unused_notes]
    if not wide:
        raise stop("unpivot", "finds no column to turn into rows")

    cells = _place_columns(wide, listed, names_to, values_to, pattern, separator)
    label_names = [name for name in names_to if name != ".value"]
    value_names = list(dict.fromkeys(name for group in cells.values() for name in group))
    check_new_names("unpivot", [*label_names, *value_names], kept)
    groups = []
    for labels, group in cells.items():
        absent = [file for file, lacking in table.lacking.items() if lacking.issuperset(group.values())]
        groups.append(Group(labels, group, absent))

    types = frames.types(table.rows)
    casts: dict[str, str] = {}
    for name in value_names:
        sources = table.made_from[name] = [group[name] for group in cells.values() if name in group]
        common = common_type([types[source] for source in sources if filled[source]] or [types[sources[0]]])
        casts |= {source: common for source in sources if types[source] != common}
    rows = frames.stack(frames.cast(table.rows, casts), table.within_file(kept), label_names, groups, numbered=True)
    possible = frames.count(rows) if any(group.absent for group in groups) else table.height * len(groups)

    for name, count in table.store("left_out", table.rows, {name: name for name in left_out}).items():
        table.note("left_out", name, count)
    if blanks == "drop" and min(filled[name] for name in wide) < table.height:
        rows = frames.having(rows, value_names)
    if blanks == "drop" and max(filled[name] for name in wide) < table.height:
        empty = frames.hold(frames.having(table.rows, wide, values=False))
        table.store("no_values", empty, {name: name for name in kept})
        table.note("no_values", None, frames.count(empty))
    full = [name for name in kept if filled[name] == table.height]
    full += label_names if all(map(all, cells)) else []
    full += value_names if blanks == "drop" and len(value_names) == 1 else []
    table.finish("unpivot", rows, [*kept, *label_names, *value_names], full)
    table.note("blank_cells", None, possible - table.height)
    table.lacking = {file: lacking.intersection(kept) for file, lacking in table.lacking.items()}


def _place_columns(
    wide: Sequence[str],
    listed: Sequence[str],
    names_to: Sequence[str],
    values_to: Sequence[str],
    pattern: str | None,
    separator: str | None,
) -> dict[tuple[str | None, ...], dict[str, str]]:
    """For the labels of each long row, the wide column that fills each of its columns of values."""
    advice = "List it under keep, under leave_out, or under columns to unpivot it"
    size = len(values_to)
    if size > 1:
        if len(wide) % size:
            raise stop("unpivot", f"takes columns in groups of {size}, but there are {len(wide)}")
        for position, name in enumerate(values_to):
            for header in unlike_the_rest(wide[position::size]):
                if header not in listed and header != wide[position]:
                    raise stop("unpivot", f"finds the column {header} where it expects a {name}. {advice}")
        starts = range(0, len(wide), size)
        return {(str(start // size + 1),): dict(zip(values_to, wide[start:], strict=False)) for start in starts}

    cells: dict[tuple[str | None, ...], dict[str, str]] = {}
    spellings: dict[str, str] = {}
    for header in wide:
        parts = header_parts(header, len(names_to), pattern, separator)
        if parts is None:
            raise stop("unpivot", f"cannot split the header {header}. List it under keep or leave_out")
        labels = dict(zip(names_to, parts, strict=True))
        name = labels.pop(".value", None) or values_to[0]
        group = cells.setdefault(tuple(labels.values()), {})
        name = spellings.setdefault(name.casefold(), name)
        if name in group:
            raise stop("unpivot", f"would put the columns {group[name]} and {header} in the same cell")
        group[name] = header
    for series in zip(*cells, strict=True):  # Each part of the headers is a series of its own.
        odd = unlike_the_rest(list(dict.fromkeys(label for label in series if label)))
        for label, group in zip(series, cells.values(), strict=True):
            for header in group.values():
                if label in odd and header not in listed:
                    raise stop("unpivot", f"finds the column {header}, which is unlike the others. {advice}")
    return cells


def json_parser(wanted: str, separator: str = "") -> Callable[[str], list[str | None] | None]:
    """A function that takes JSON text apart and keeps every digit. It stands alone, so that Spark can send it.

    For `items`, it gives a list's items, and any other text as one item. For `keys` and `values`, it gives those of an
    object, and any other text as one value with no key. For `fields`, it gives an object's paths and values in turn,
    and any other text under the empty path.
    """
    gap, three_decimals = re.compile(r"\s*[,:]?\s*"), re.compile(THREE_DECIMALS)
    decoders: list[json.JSONDecoder] = []  # One cannot be sent, so it is made where it is first needed.

    def decoded(text: str, position: int) -> tuple[Any, int]:
        """The value at a position, and where it ends. An object comes as a tuple of pairs, and a number as text."""
        if not decoders:
            as_text: dict[str, Any] = {"parse_int": str, "parse_float": number, "parse_constant": str}
            decoders.append(json.JSONDecoder(strict=False, object_pairs_hook=tuple, **as_text))
        return decoders[0].raw_decode(text, position)

    def number(digits: str) -> str:
        return f"{digits}0" if three_decimals.match(digits) else digits

    def members(text: str) -> list[tuple[Any, str]]:
        """A list's items, or an object's keys and values in turn. Each comes with its text as it is written."""
        found, position = [], gap.match(text, 1).end()  # type: ignore[union-attr]
        while position < len(text) - 1:
            value, end = decoded(text, position)
            found.append((value, text[position:end]))
            position = gap.match(text, end).end()  # type: ignore[union-attr]
        return found

    def add_fields(pairs: Any, text: str | None, prefix: str, fields: dict[str, str | None]) -> None:
        """Add an object's fields. Its text is given if it may hold a list, which is kept as it is written."""
        texts = [written for _, written in members(text)[1::2]] if text and "[" in text else [None] * len(pairs)
        for (key, value), written in zip(pairs, texts, strict=True):
            path = f"{prefix}{separator}{key}"
            if type(value) is tuple:
                add_fields(value, written, path, fields)
            elif value is not None:
                while path in fields or not path:
                    path += "_"
                fields[path] = value if type(value) is str else written or json.dumps(value)

    def items_of(whole: Any, text: str) -> list[str | None]:
        """The wanted members of a list or an object. Its text is read again only for any that are nested."""
        start, step = {"items": (0, 1), "keys": (0, 2), "values": (1, 2)}[wanted]
        items = whole if step == 1 else [pair[start] for pair in whole]
        if all(item is None or type(item) is str for item in items):
            return list(items)
        return [item if item is None or type(item) is str else written for item, written in members(text)[start::step]]

    def parse(text: str) -> list[str | None] | None:
        trimmed = (text or "").strip()
        try:
            if trimmed.startswith("[" if wanted == "items" else "{"):
                whole, end = decoded(trimmed, 0)
                if end == len(trimmed) and wanted != "fields":
                    return items_of(whole, trimmed)
                if end == len(trimmed):
                    fields: dict[str, str | None] = {}
                    add_fields(whole, trimmed, "", fields)
                    return [part for field in fields.items() for part in field]
        except (ValueError, RecursionError):
            pass
        if not trimmed or wanted == "keys":
            return None
        return ["", text] if wanted == "fields" else [text]

    return parse


def flatten(table: Reshaping, *, columns: Sequence[str], separator: str) -> None:
    """Turn the fields of objects into columns. A value that is no object stays in its own column."""
    frames, rows, names = table.frames, table.rows, table.columns
    waiting = table.find("flatten", columns)
    while waiting:
        column = waiting.pop(0)
        dtype = frames.types(rows)[column]
        if dtype == "string":
            rows = frames.parse(rows, column, json_parser("fields", separator), PARSED)
            rows = frames.hold(frames.to_map(rows, PARSED))
            holder, joint = PARSED, ""
        elif dtype.startswith(("struct", "map")):
            holder, joint = column, separator
        else:
            raise stop("flatten", f"needs objects in {column}. If it holds lists, explode it first")
        fields = frames.fields(rows, holder)
        if holder == PARSED and fields == [""]:
            raise stop("flatten", f"finds no JSON object in {column}. If it holds lists, explode it first")
        check_width("flatten", len(names) + len(fields))
        position = names.index(column)
        del names[position]
        new = free_names([f"{column}{joint}{field}" for field in fields], names)
        rows = frames.with_fields(rows, holder, dict(zip(fields, new, strict=True)))
        names[position:position] = new
        types = frames.types(rows)
        waiting += [name for name in new if types[name].startswith(("struct", "map"))]
    table.finish("flatten", rows, names)


def explode(table: Reshaping, *, columns: Sequence[str], separator: str | None, keys_to: str | None = None) -> None:
    """Turn the items of lists, or with `keys_to` the entries of objects, into rows."""
    frames, rows, names = table.frames, table.rows, table.columns
    columns = table.find("explode", columns)
    if keys_to:
        [column] = columns
        check_new_names("explode", [keys_to], names)
        rows = frames.cast(rows, {column: "string"})
        if frames.count_values(rows, [column])[column] and not frames.count_values(rows, [column], r"^\s*\{")[column]:
            raise stop("explode", f"finds no object in {column}. If it holds lists, remove keys_to")
        rows = frames.parse(rows, column, json_parser("keys"), keys_to)
        rows = frames.parse(rows, column, json_parser("values"), column)
        names.insert(names.index(column), keys_to)
        columns = [keys_to, column]
    for column in columns:
        dtype = frames.types(rows)[column]
        if dtype.startswith("array"):
            continue
        rows = frames.cast(rows, {column: "string"})
        if separator:
            rows = frames.split(rows, column, separator, keep_blanks=len(columns) > 1)
        elif frames.count_values(rows, [column])[column] and not frames.count_values(rows, [column], r"^\s*\[")[column]:
            raise stop("explode", f'finds no list in {column}. For text, give its separator, as in separator: ","')
        else:
            rows = frames.parse(rows, column, json_parser("items"), column)
    uneven = frames.count_uneven(rows, columns) if len(columns) > 1 else 0
    if uneven:
        raise stop("explode", f"takes {' and '.join(columns)} side by side, but their lengths differ in {uneven} rows")
    table.finish("explode", frames.explode(rows, columns), names)


def pivot(
    table: Reshaping, *, names_from: str, values_from: str, order: Sequence[str] = (), working: Sequence[str] = ()
) -> None:
    """Turn rows into columns, in the given `order` or else by name. `working` columns tell rows apart, and then go."""
    frames = table.frames
    [names_from], [values_from] = table.find("pivot", [names_from]), table.find("pivot", [values_from])
    kept = [name for name in table.columns if name not in (names_from, values_from)]
    rows = frames.cast(table.rows, {names_from: "string"})
    found = frames.distinct(rows, names_from, MOST_COLUMNS + 1)
    check_width("pivot", len(kept) + len(found))
    nameless = frames.count(frames.having(frames.having(rows, [names_from], values=False), [values_from]))
    if nameless:
        raise stop("pivot", f"finds {nameless:,} values of {values_from} that have no name in {names_from}")
    conflicts = frames.count_repeats(frames.having(rows, [values_from]), table.within_file([*kept, names_from]))
    if conflicts:
        advice = "Keep a column that tells the rows apart, or add records: true if they are one record under another"
        raise stop("pivot", f"finds {conflicts:,} values of {values_from} whose cell already has one. {advice}")
    found = list(order) or sorted(found)
    new = free_names([name.strip() for name in found], kept)
    table.made_from |= {name: [values_from] for name in new}
    rows = frames.spread(rows, table.within_file(kept), names_from, values_from, dict(zip(found, new, strict=True)))
    table.finish("pivot", rows, [name for name in (*kept, *new) if name not in working])


def fill_down(table: Reshaping, *, columns: Sequence[str], within: Sequence[str], order_by: Sequence[str]) -> None:
    """Fill each blank cell with the nearest value above it."""
    frames = table.frames
    groups = table.within_file(table.find("fill_down", within))
    order = {name: _sorts_as_number(table, name) for name in table.find("fill_down", order_by)}
    ties = frames.count_repeats(table.rows, [*groups, *order]) if order else 0
    if ties:
        raise stop("fill_down", f"cannot put {ties:,} rows in order, since they tie. Add a column to order_by")
    filled = {name: f"__filled_{number}" for number, name in enumerate(table.find("fill_down", columns))}
    rows = frames.hold(frames.fill(table.rows, filled, groups, order))
    for name, count in table.store("fill_down", rows, {new: name for name, new in filled.items()}, "after").items():
        table.note("fill_down", name, count)
    table.finish("fill_down", rows, table.columns)


def _sorts_as_number(table: Reshaping, column: str) -> bool:
    """Whether a column to order by is text that holds numbers. It has no type yet, so other text has no sure order."""
    frames, height = table.frames, table.height
    if table.filled[column] < height:
        raise stop("fill_down", f"cannot order by {column}, which has blanks")
    if frames.types(table.rows)[column] != "string":
        return False
    if frames.count_values(table.rows, [column], PLAIN_NUMBER)[column] == height:
        return True
    if frames.count_values(table.rows, [column], ISO_DATE)[column] < height:
        raise stop("fill_down", f"cannot order by {column}. Text must be plain numbers, or dates such as 2024-03-01")
    return False
