"""JSON Lines, which stream, and JSON documents, which are parsed whole."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from types import NoneType

import polars as pl

from lakewash import reserved
from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding
from lakewash.parallel import in_order
from lakewash.plan.read import Read
from lakewash.storage.sources import limits, native
from lakewash.storage.sources.decoding import Text
from lakewash.storage.sources.dialect import LINE
from lakewash.storage.sources.failures import EmptyError
from lakewash.storage.sources.json_flat import Tokens, read_flat
from lakewash.storage.sources.names import unique_names
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.sheet import read_cells
from lakewash.storage.sources.source import SkippedLine, Table, examples

_BATCH = 20_000
_Batch = list[object] | dict[str, Tokens]


@dataclass(frozen=True)
class _Unparsed:
    text: str


def _object(pairs: list[tuple[str, object]]) -> object:
    """An object that gives one key twice keeps both values, as text."""
    return record if len(record := dict(pairs)) == len(pairs) else native.RepeatedKeys(pairs)


_decode = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object, strict=False).decode


def read_json(text: Text, read: Read, scratch: Scratch, *, lines: bool) -> Table:
    read = read.model_copy(update={"encoding": text.encoding})
    first = [_parse(line) for line in islice(LINE.findall(text.head()), 50) if line.strip()]
    is_array = text.head().lstrip().startswith("[")
    objects = sum(isinstance(item, dict) for item in first)
    opens_alone = text.head().lstrip().splitlines()[0].rstrip().endswith(("{", "["))
    if objects and not is_array and not opens_alone and (lines or objects * 2 >= len(first) > 1):
        return _table(partial(_of_lines, text), read, list(text.findings), scratch)
    document = _document(text)
    findings = list(text.findings)
    skipped = []
    if isinstance(document, dict) and (key := _records_key(document, read.records)):
        if others := [other for other in document if other != key]:
            message = "The rows are the list under one key, and the other keys were skipped. See `read.records`."
            findings.append(Finding(None, "keys_skipped", len(others), message, "warning", examples(others)))
        skipped = [SkippedLine(other, "keys_skipped", native.json_text({other: document[other]})) for other in others]
        document, read = document[key], read.model_copy(update={"records": key})
    items = document if isinstance(document, list) else [document]
    lists = [item for item in items if isinstance(item, list)]
    if len(lists) == len(items) and len(set(map(len, lists))) == 1:
        rows = {line: _by_position(row) for line, row in enumerate(lists, 1)}
        table = read_cells(rows, read, scratch)
    else:
        limits.check_columns(len(_keys(items)))
        table = _table(lambda _: (items[i : i + _BATCH] for i in range(0, len(items), _BATCH)), read, [], scratch)
    return replace(table, findings=findings + table.findings, skipped=skipped + table.skipped)


def _by_position(row: list[object]) -> dict[int, object]:
    return {position: value for position, value in enumerate(row) if value is not None}


def _keys(items: Iterable[object]) -> dict[str, None]:
    """The keys of those items that are objects, in the order of their first appearance."""
    return dict.fromkeys(chain.from_iterable(item for item in items if isinstance(item, dict)))


def _parse(line: str) -> object:
    try:
        item = _value(line.lstrip("\ufeff\x1e"))
    except (ValueError, RecursionError, ArithmeticError):
        item = None
    return item if isinstance(item, dict) else _Unparsed(line.rstrip("\r"))


def _value(text: str) -> object:
    item = _decode(text)
    if "\\ud" in text or "\\uD" in text:
        native.json_text(item).encode()  # Half of a surrogate pair is not text.
    return item


def _of_lines(text: Text, skimming: bool) -> Iterator[_Batch]:
    for lines, flat in in_order(lambda lines: read_flat(lines, _value) if skimming else None, _blocks(text)):
        yield flat or [*map(_parse, lines)]


def _blocks(text: Text) -> Iterator[list[str]]:
    end = "\n" if "\n" in text.head() or "\r" not in text.head() else "\r"
    rest = ""
    for chunk in text.chunks():
        *lines, rest = (rest + chunk).split(end)
        limits.check_line(len(rest))
        yield from (lines[start : start + _BATCH] for start in range(0, len(lines), _BATCH))
    yield [rest] if rest else []


def _document(text: Text) -> object:
    limits.check_in_memory(text.path.stat().st_size, "JSON Lines")
    try:
        return _decode("".join(text.chunks()))
    except json.JSONDecodeError as error:
        raise UsageError(f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None


def _records_key(document: dict[str, object], planned: str | None) -> str | None:
    """The key that holds the rows of a document such as `{"data": [...]}`."""
    if planned == "none":
        return None
    if planned is not None and not isinstance(document.get(planned), list):
        raise DataError(f"it has no list under the key {planned}. Change or remove `read.records`.")
    sizes = {k: len(v) for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
    return planned or max(sizes, key=sizes.__getitem__, default=None)


def _table(batches: Callable[[bool], Iterable[_Batch]], read: Read, findings: list[Finding], scratch: Scratch) -> Table:
    """`batches` is told whether text will be skimmed."""
    marks: dict[str, native.Marks] = defaultdict(native.Marks)
    rows = scratch.keep(_frames(batches(True), marks, {}, skimmed := set[str]()))
    if any(marks[key].fractions for key in skimmed):  # Only beside true fractions does it matter how text is written.
        rows = scratch.keep(_frames(batches(False), marks := defaultdict(native.Marks), {}))
    if styles := {key: column.style for key, column in marks.items() if column.style != native.PLAIN}:
        rows = scratch.keep(_frames(batches(True), defaultdict(native.Marks), styles, set()))
    raw = pl.col(reserved.UNPARSED)
    blank = (raw.str.strip_chars() == "").fill_null(False)
    blanks, unparsed = rows.select(blank.sum(), (raw.is_not_null() & ~blank).sum().alias("n")).collect().row(0)
    if not marks:
        raise UsageError("it holds no JSON objects to make rows from.") if unparsed else EmptyError
    names, renamed = unique_names(list(marks))
    findings += renamed + [f for name, column in zip(names, marks.values(), strict=True) for f in column.findings(name)]
    columns = [pl.col(str(position)).alias(name) for position, name in enumerate(names)]
    if blanks:
        rows = rows.filter(~blank)
        findings.append(Finding(None, "blank_rows", blanks, "Blank lines are not rows, and were skipped."))
    if unparsed:
        shown = examples(rows.select(raw.drop_nulls().head(5)).collect().to_series())
        message = "These rows are not valid JSON objects, or give a key twice."
        findings.append(Finding(None, "malformed_row", unparsed, message, "warning", shown))
    return Table(
        rows.select(*columns, *([raw] if unparsed else [])),
        read,
        findings,
        native.written(dict(zip(names, marks.values(), strict=True))),
    )


def _frames(
    batches: Iterable[_Batch],
    marks: dict[str, native.Marks],
    styles: dict[str, native.Style],
    skimmed: set[str] | None = None,
) -> Iterator[pl.DataFrame]:
    """Columns are named by the order in which their keys first appear in `marks`.

    Given `skimmed`, text may be taken without a look at its marks, and its key is then put there.
    """

    def texts(key: str, values: list[object] | Tokens) -> Sequence[object] | pl.Series:
        seen, style = marks[key], styles.get(key, native.PLAIN)
        only_text = isinstance(values, list) and {*map(type, values)} <= {str, NoneType}
        if skimmed is not None and (values.has_text if isinstance(values, Tokens) else only_text):
            skimmed.add(key)
        elif isinstance(values, list):
            for value in values:
                if value is not None:
                    seen.see(value)
        if isinstance(values, Tokens):
            return values.texts(seen, style)
        return values if only_text else [None if value is None else native.text(value, style) for value in values]

    yield pl.DataFrame(schema={reserved.UNPARSED: pl.String})
    for batch in filter(None, batches):
        keys = batch if isinstance(batch, dict) else _keys(batch)
        limits.check_columns(len(marks.keys() | keys.keys()))
        if isinstance(batch, dict):
            columns = {key: texts(key, tokens) for key, tokens in batch.items()}
            raw: list[str | None] = [None] * len(next(iter(columns.values())))
        else:
            records = [item if isinstance(item, dict) else {} for item in batch]
            columns, raw = {key: texts(key, [one.get(key) for one in records]) for key in keys}, [*map(_raw, batch)]
        cells = {str(position): columns[key] for position, key in enumerate(marks) if key in columns}
        frame = pl.DataFrame({**cells, reserved.UNPARSED: raw}, dict.fromkeys([*cells, reserved.UNPARSED], pl.String))
        limits.check_field(frame.select(pl.max_horizontal(pl.all().str.len_chars().max())).item() or 0)
        yield frame


def _raw(item: object) -> str | None:
    """The text of what is not an object."""
    return None if isinstance(item, dict) else item.text if isinstance(item, _Unparsed) else native.json_text(item)
