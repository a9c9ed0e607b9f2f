"""The reader of JSON. JSON Lines are streamed, and a document is parsed whole.

Python's `json` gives every value its meaning. For speed, lines of flat objects are first cut into tokens by Polars, and
only the tokens whose text is not already their value are decoded.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from types import NoneType
from typing import Self

import polars as pl

from lakewash import reserved
from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.parallel import in_order
from lakewash.plan.sections import Orient, Read
from lakewash.readers import limits
from lakewash.readers.dialect import TEXT_LINE
from lakewash.readers.encoding import Text
from lakewash.readers.errors import EmptyError
from lakewash.readers.names import unique_names
from lakewash.readers.orients import Object, find_orient, keys_of_table
from lakewash.readers.record_paths import JOINT, RecordFinder, column_names, flatten, longest_list
from lakewash.readers.scratch import Scratch
from lakewash.readers.sheet import read_cells
from lakewash.readers.source import FileTable, examples
from lakewash.readers.typed_values import PLAIN, RepeatedKeys, Style, Tally, native_columns, to_json, to_text
from lakewash.readers.workbooks.cells import Sheet

_BATCH_ROWS = 20_000
_MOST_CELLS = 4_000_000
"""Several blocks are held at once, and lines with few keys in common make many more cells than they have values."""
_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = rf"{_STRING}|[-+.0-9A-Za-z]+"
_PAIR = rf" *{_STRING} *: *(?:{_TOKEN}) *"
_FLAT_OBJECT = rf"\A *\{{{_PAIR}(?:,{_PAIR})*\}} *\r?\z"
_INTEGER = r"\A(?:0|-?[1-9][0-9]{0,17})\z"
_WRAPPER_KEY = re.compile(
    r"(?i)[_@$]?(status(_?code)?|success|ok|code|messages?|errors?|warnings?|help|meta([_ ]?data)?|headers?|links?"
    r"|version|api_?version|count|total\w*|pag\w+|next\w*|prev\w*|limit|offset|took|timed_out|shards|request\w*|schema"
    r"|range|major_?dimension|\?xml)"
)
"""The keys that a service puts beside its answer."""


@dataclass(frozen=True)
class TokenColumn:
    """One key's values in a block of flat objects."""

    plain: pl.Series
    """A text for each row, where the token needs no decoding: a string with no escapes, or an integer."""
    has_strings: bool
    other_rows: pl.Series
    """The rows whose tokens do need decoding."""
    other_tokens: pl.Series
    decoded: dict[str, object]
    """The value of each of those tokens."""

    @classmethod
    def from_tokens(cls, rows: pl.Series, tokens: pl.Series, height: int, decode: Callable[[str], object]) -> Self:
        """Make a column of `height` rows, of which `rows` have these tokens and the rest are null."""
        is_string = tokens.str.starts_with('"')
        has_strings = is_string.any()
        if has_strings:
            is_plain = is_string & ~tokens.str.contains("\\", literal=True)
            texts = tokens.str.strip_prefix('"').str.strip_suffix('"')
        else:
            is_plain = tokens.str.contains(_INTEGER)
            texts = tokens
        nulls = pl.repeat(None, height, dtype=pl.String, eager=True)
        other_tokens = tokens.filter(~is_plain)
        return cls(
            plain=nulls.scatter(rows.filter(is_plain), texts.filter(is_plain)),
            has_strings=has_strings,
            other_rows=rows.filter(~is_plain),
            other_tokens=other_tokens,
            decoded={token: decode(token) for token in other_tokens.unique().to_list()},
        )

    def to_text(self, tally: Tally, style: Style) -> pl.Series:
        """Return every row's value as text. Only the decoded values are added to the tally."""
        if not self.decoded:
            return self.plain
        for token, times in self.other_tokens.value_counts(name="times").iter_rows():
            tally.add(self.decoded[token], times)
        texts = {token: to_text(value, style) for token, value in self.decoded.items()}
        other_texts = self.other_tokens.replace_strict(texts, return_dtype=pl.String)
        return self.plain.clone().scatter(self.other_rows, other_texts)


_Batch = list[object] | dict[str, TokenColumn]
"""Some rows: as decoded items, or as a column of tokens for each key."""


@dataclass(frozen=True)
class _Unparsed:
    """A line that is not a JSON object."""

    text: str


def read_json(text: Text, read: Read, scratch: Scratch, *, named_as_lines: bool) -> FileTable:
    """Read the table in a JSON file. `named_as_lines` says that its extension is that of JSON Lines."""
    read = read.model_copy(update={"encoding": text.encoding_for_plan})
    if is_json_lines(text.head(), named_as_lines):
        table = _read_lines(text, read, scratch)
    else:
        table = _read_document(_parse_document(text), read, scratch)
    return replace(table, findings=text.findings + table.findings)


def is_json_lines(head: str, named_as_lines: bool) -> bool:
    """Return whether a file starts with objects that each take one line."""
    start = head.lstrip()
    if start.startswith("[") or start.splitlines()[0].rstrip().endswith(("{", "[")):
        return False
    items = [_parse_line(line) for line in islice(TEXT_LINE.findall(head), 50) if line.strip()]
    objects = sum(isinstance(item, dict) for item in items)
    return objects > 0 and (named_as_lines or objects * 2 >= len(items) > 1)


def _make_object(pairs: list[tuple[str, object]]) -> object:
    """Make a dictionary, unless the object gives one key twice and so must keep both values."""
    record = dict(pairs)
    return record if len(record) == len(pairs) else RepeatedKeys(pairs)


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_make_object, strict=False)


# Documents


def _parse_document(text: Text) -> object:
    limits.check_in_memory(text.path.stat().st_size, "JSON Lines")
    try:
        return _DECODER.decode("".join(text.chunks()))
    except json.JSONDecodeError as error:
        raise UsageError(f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None


def _read_document(document: object, read: Read, scratch: Scratch) -> FileTable:
    """Read a list of rows, one object, or the rows at some path in an object."""
    is_page = _is_page(document, read.records)
    if isinstance(document, list) and is_page:
        document = {"0": document[:1], "1": document[1]}  # In a list, the details are skipped and not carried along.
        read = read.model_copy(update={"records": "1"})
    if not isinstance(document, dict):
        return _read_items(document if isinstance(document, list) else [document], read, scratch)
    if not read.records and not read.orient:
        path, orient = _find_table(document)
        read = read.model_copy(update={"records": path, "orient": orient})
    if read.orient:
        return read_records(document, read.records or "none", read, scratch, is_nested=True)
    records = read.records or _find_records(document)
    if records:
        read = read.model_copy(update={"records": records})
    is_nested = is_page or records not in (*document, None, "none")
    return read_records(document, records or "none", read, scratch, is_nested=is_nested)


def _is_page(document: object, planned: str | None) -> bool:
    """Recognise a list such as `[{"page": 1}, [...]]`, which has details and then the list of rows."""
    if not isinstance(document, list) or len(document) != 2 or planned not in (None, "1"):
        return False
    details, rows = document
    return isinstance(details, dict) and isinstance(rows, list) and all(isinstance(row, dict) for row in rows)


def _find_table(document: Object) -> tuple[str | None, Orient | None]:
    """Return the path and the orient of a table that is all that the document holds, besides what wraps it."""
    path: list[str] = []
    holder: object = document
    while isinstance(holder, dict):
        orient = find_orient(holder)
        in_table = keys_of_table(holder, orient) if orient else ()
        others = [key for key in holder if key not in in_table and not _WRAPPER_KEY.fullmatch(key)]
        if orient == "split" or (orient and not others):  # Names and rows are no record, whatever is beside them.
            return ".".join(path) or None, orient
        if len(others) != 1:
            break
        path += others
        holder = holder[others[0]]
    if _starts_with_names(holder):
        return ".".join(path), None
    return None, None


def _starts_with_names(rows: object) -> bool:
    """Return whether a value is a list of lists, of which the first could be a header."""
    if not isinstance(rows, list) or len(rows) < 2 or not all(isinstance(row, list) for row in rows):
        return False
    return len(rows[0]) > 1 and all(isinstance(name, str) for name in rows[0])


def _find_records(document: Object) -> str | None:
    """Return the path of the longest list of objects under one of the document's keys.

    Failing that, one further down is taken, but only if the document is a mere wrapper, and no record itself.
    """
    path = longest_list({key: value for key, value in document.items() if isinstance(value, list)})
    if not path:
        path = longest_list(document)
        if not path or not all(key == path[0] or _WRAPPER_KEY.fullmatch(key) for key in document):
            return None
    return ".".join(path)


def read_records(document: Object, path: str, read: Read, scratch: Scratch, *, is_nested: bool) -> FileTable:
    """Read the records at a path, which is `none` for the document itself.

    `is_nested` is the default of both `read.nested` and `read.parent_fields`.
    """
    flat = read.nested == "columns" if read.nested else is_nested
    if path == "none" and not read.orient:
        table = _read_objects(partial(_in_batches, [document], flat=flat), read, scratch)
        return replace(table, is_lone_record=read.records is None)
    with_parents = is_nested if read.parent_fields is None else read.parent_fields
    finder = RecordFinder(path, with_parents, read.orient)
    items = list(finder.records(document, is_item=False))
    if not finder.is_found:
        raise DataError(f"it has no list under the key {path}. Change or remove `read.records`.")
    table = _read_list(items, read, scratch, flat=flat)
    return replace(_with_skipped_keys(table, finder), is_lone_record=read.records is None and not read.orient)


def _with_skipped_keys(table: FileTable, finder: RecordFinder) -> FileTable:
    if not finder.skipped:
        return table
    keys = list(dict.fromkeys(str(line.position) for line in finder.skipped))
    message = Message("json_keys_skipped")
    finding = Finding(None, "keys_skipped", len(keys), message, "warning", examples(keys), example_kind="titles")
    return replace(table, findings=[finding, *table.findings], skipped=finder.skipped + table.skipped)


def _read_items(items: list[object], read: Read, scratch: Scratch) -> FileTable:
    """Read a document that is a list."""
    if _has_inner_records(items, read):
        return _read_inner_records(lambda: [items], read, scratch)
    return _read_list(items, read, scratch, flat=read.nested == "columns")


def _has_inner_records(items: list[object], read: Read) -> bool:
    """Return whether `read.records` is about these items. One key that none of them has is about other files."""
    if read.orient:
        return True
    if read.records in (None, "none"):
        return False
    return "." in (read.records or "") or read.records in _keys(items)


def _read_inner_records(read_items: Callable[[], Iterable[list[object]]], read: Read, scratch: Scratch) -> FileTable:
    """Read the records that each item of a list, or each line, has at the path `read.records`."""
    finder = RecordFinder(read.records or "none", read.parent_fields is not False, read.orient)

    def read_batches(skim: bool) -> Iterator[_Batch]:
        nonlocal finder
        finder = RecordFinder(finder.path, finder.with_parents, finder.orient)  # The items may be read more than once.
        for items in read_items():
            records = [record for item in items for record in finder.records(item, is_item=True)]
            yield from _in_batches(records, skim, flat=read.nested != "json")
        if not finder.is_found:
            raise DataError(f"it has no list under the key {read.records}. Change or remove `read.records`.")

    return _with_skipped_keys(_read_objects(read_batches, read, scratch), finder)


def _read_list(items: list[object], read: Read, scratch: Scratch, *, flat: bool) -> FileTable:
    """Read a list of objects. A list of lists is read as a worksheet would be."""
    lists = [item for item in items if isinstance(item, list)]
    if lists and len(lists) == len(items) and not read.orient:
        if len(set(map(len, lists))) > 1 and read.short_rows != "pad":
            raise UsageError(
                "its rows are lists of different lengths. If the short ones lack only their last values, "
                "set `read.short_rows: pad`."
            )
        return read_cells(Sheet.from_rows(lists), read, scratch)
    limits.check_columns(len(_keys(items)))
    return _read_objects(partial(_in_batches, items, flat=flat), read, scratch)


def _in_batches(items: list[object], _skim: bool, *, flat: bool) -> Iterator[_Batch]:
    """Yield items in batches. With `flat`, the fields of nested objects get keys of their own."""
    for start in range(0, len(items), _BATCH_ROWS):
        batch = items[start : start + _BATCH_ROWS]
        yield list(map(flatten, batch)) if flat else batch


# JSON Lines


def _read_lines(text: Text, read: Read, scratch: Scratch) -> FileTable:
    def read_items() -> Iterator[list[object]]:
        return ([_parse_line(line) for line in lines] for lines in _cut_lines(text))

    if (read.records or read.orient) and _has_inner_records(next(read_items(), []), read):
        return _read_inner_records(read_items, read, scratch)
    return _read_objects(partial(line_batches, text, flat=read.nested == "columns"), read, scratch)


def line_batches(text: Text, skim: bool, *, flat: bool) -> Iterator[_Batch]:
    """Yield the file's lines in batches. Only when skimming may a batch be columns of tokens."""
    for lines, columns in in_order(lambda lines: read_flat(lines, _decode) if skim else None, _cut_lines(text)):
        yield columns or [flatten(_parse_line(line)) if flat else _parse_line(line) for line in lines]


def _cut_lines(text: Text) -> Iterator[list[str]]:
    head = text.head()
    line_end = "\r" if "\r" in head and "\n" not in head else "\n"
    rest = ""
    for chunk in text.chunks():
        *lines, rest = (rest + chunk).split(line_end)
        limits.check_line(len(rest))
        for start in range(0, len(lines), _BATCH_ROWS):
            yield lines[start : start + _BATCH_ROWS]
    if rest:
        yield [rest]


def _parse_line(line: str) -> object:
    try:
        item = _decode(line.lstrip("\ufeff\x1e"))
    except (ValueError, RecursionError, ArithmeticError):
        item = None
    return item if isinstance(item, dict) else _Unparsed(line.rstrip("\r"))


def _decode(text: str) -> object:
    item = _DECODER.decode(text)
    if "\\ud" in text or "\\uD" in text:
        to_json(item).encode()  # This raises on half of a surrogate pair, which is not text.
    return item


def read_flat(lines: list[str], decode: Callable[[str], object]) -> dict[str, TokenColumn] | None:
    """Cut lines into a column of tokens for each key, which is the fast way.

    Return None unless each line is an object with nothing nested, and gives no key twice.
    """
    objects = pl.Series("token", lines, pl.String)
    # The first line alone usually shows that a file is not flat.
    if not lines or not objects.head(1).str.contains(_FLAT_OBJECT).all():
        return None
    if not objects.str.contains(_FLAT_OBJECT).all():
        return None
    tokens = objects.str.extract_all(_TOKEN).to_frame().with_row_index("row").explode("token")
    # Keys and values take turns.
    pairs = tokens.gather_every(2, offset=1).with_columns(key=tokens["token"].gather_every(2))
    if pairs["key"].n_unique() * len(lines) > _MOST_CELLS:
        return None
    columns = {}
    try:
        for key_pairs in pairs.partition_by("key", maintain_order=True):
            key = str(decode(key_pairs["key"][0]))
            is_twice_in_a_line = (key_pairs["row"].diff() == 0).any()
            if key in columns or is_twice_in_a_line:
                return None
            columns[key] = TokenColumn.from_tokens(key_pairs["row"], key_pairs["token"], len(lines), decode)
    except (ValueError, ArithmeticError):
        return None
    return columns


# From objects to a table


class _TextPass:
    """One pass over the rows, which writes their values as text and tallies each key's values.

    A pass that skims does not tally strings, which saves most of the time. It notes their keys in `skimmed_keys`.
    """

    def __init__(self, styles: dict[str, Style], *, skim: bool) -> None:
        self._styles = styles
        self._skim = skim
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.skimmed_keys: set[str] = set()

    def frames(self, read_batches: Callable[[bool], Iterable[_Batch]]) -> Iterator[pl.DataFrame]:
        """Yield a frame for each batch. Columns are named "0", "1" and so on, in the order of `tallies`."""
        yield pl.DataFrame(schema={reserved.UNPARSED: pl.String})
        for batch in read_batches(self._skim):
            yield self._frame(batch)

    def _frame(self, batch: _Batch) -> pl.DataFrame:
        keys = list(batch) if isinstance(batch, dict) else _keys(batch)
        limits.check_columns(len(self.tallies.keys() | keys))
        columns: Mapping[str, Sized]
        unparsed: list[str | None]
        if isinstance(batch, dict):
            columns = {key: self._tokens_to_text(key, tokens) for key, tokens in batch.items()}
            unparsed = [None] * max(map(len, columns.values()))
        else:
            records = [item if isinstance(item, dict) else {} for item in batch]
            columns = {key: self._values_to_text(key, [record.get(key) for record in records]) for key in keys}
            unparsed = [_unparsed_text(item) for item in batch]
        cells = {str(position): columns[key] for position, key in enumerate(self.tallies) if key in columns}
        cells[reserved.UNPARSED] = unparsed
        frame = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
        limits.check_field(frame.select(pl.max_horizontal(pl.all().str.len_chars().max())).item() or 0)
        return frame

    def _tokens_to_text(self, key: str, tokens: TokenColumn) -> pl.Series:
        if tokens.has_strings:
            self.skimmed_keys.add(key)
        return tokens.to_text(self.tallies[key], self._styles.get(key, PLAIN))

    def _values_to_text(self, key: str, values: list[object]) -> Sequence[object]:
        tally = self.tallies[key]
        types = set(map(type, values))
        if types <= {int, NoneType} and int in types:  # Whole numbers decide no style, and have only one.
            return [None if value is None else str(value) for value in values]
        if types <= {dict, list, NoneType} and types != {NoneType}:  # Nor does what is nested.
            return [None if value is None else to_json(value) for value in values]
        only_strings = types <= {str, NoneType}
        if only_strings and self._skim:
            self.skimmed_keys.add(key)
        else:
            for value in values:
                if value is not None:
                    tally.add(value)
        if only_strings:
            return values
        style = self._styles.get(key, PLAIN)
        return [None if value is None else to_text(value, style) for value in values]


def _read_objects(read_batches: Callable[[bool], Iterable[_Batch]], read: Read, scratch: Scratch) -> FileTable:
    """Make a table with a column for each key. `read_batches` gives the rows anew, and is told whether to skim."""
    rows, tallies = _write_as_text(read_batches, scratch)
    unparsed = pl.col(reserved.UNPARSED)
    is_blank = (unparsed.str.strip_chars() == "").fill_null(False)
    counts = rows.select(blank=is_blank.sum(), malformed=(unparsed.is_not_null() & ~is_blank).sum())
    blank_count, malformed_count = counts.collect().row(0)
    if not tallies:
        raise UsageError("it holds no JSON objects to make rows from.") if malformed_count else EmptyError

    # A key that is null in some records and an object in the others needs no column of its own.
    objects = {key[: joint.start()] for key in tallies for joint in re.finditer(JOINT, key)}
    positions = {
        key: str(position)
        for position, key in enumerate(tallies)
        if key not in objects or rows.select(pl.col(str(position)).count()).collect().item()
    }
    names, findings = unique_names(column_names(list(positions)))
    tally_by_name = {name: tallies[key] for name, key in zip(names, positions, strict=True)}
    findings += [finding for name, tally in tally_by_name.items() for finding in tally.findings(name)]
    columns = [pl.col(position).alias(name) for position, name in zip(positions.values(), names, strict=True)]
    if blank_count:
        rows = rows.filter(~is_blank)
        findings.append(Finding(None, "blank_rows", blank_count, Message("blank_lines_skipped"), topic="blank_lines"))
    if malformed_count:
        columns.append(unparsed)
        findings.append(_report_malformed(rows, malformed_count))
    return FileTable(rows.select(columns), read, findings, native_columns(tally_by_name))


def _write_as_text(
    read_batches: Callable[[bool], Iterable[_Batch]], scratch: Scratch
) -> tuple[pl.LazyFrame, dict[str, Tally]]:
    """Return the rows as text, and each key's tally. One pass is enough unless a key mixes strings and fractions."""
    text_pass = _TextPass({}, skim=True)
    rows = scratch.stack(text_pass.frames(read_batches))
    if any(text_pass.tallies[key].fractions for key in text_pass.skimmed_keys):
        # The strings beside true fractions decide how those are written, so they must be tallied after all.
        text_pass = _TextPass({}, skim=False)
        rows = scratch.stack(text_pass.frames(read_batches))
    styles = {key: tally.style for key, tally in text_pass.tallies.items() if tally.style != PLAIN}
    if styles:
        rows = scratch.stack(_TextPass(styles, skim=True).frames(read_batches))
    return rows, text_pass.tallies


def _report_malformed(rows: pl.LazyFrame, count: int) -> Finding:
    shown = examples(rows.select(pl.col(reserved.UNPARSED).drop_nulls().head(5)).collect().to_series())
    message = Message("invalid_json_rows")
    return Finding(None, "malformed_row", count, message, "warning", shown, topic="malformed_rows", example_kind="rows")


def _keys(items: Iterable[object]) -> list[str]:
    """Return the keys of those items that are objects, in the order of their first appearance."""
    return list(dict.fromkeys(chain.from_iterable(item for item in items if isinstance(item, dict))))


def _unparsed_text(item: object) -> str | None:
    """Return the text of an item that is not an object, or None for an object."""
    if isinstance(item, dict):
        return None
    return item.text if isinstance(item, _Unparsed) else to_json(item)
