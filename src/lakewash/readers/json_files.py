"""JSON Lines, which stream, and JSON documents, which are parsed whole."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from lakewash.plan.sections import Read
from lakewash.readers import limits, typed_values
from lakewash.readers.dialect import LINE
from lakewash.readers.encoding import Text
from lakewash.readers.errors import EmptyError
from lakewash.readers.names import unique_names
from lakewash.readers.scratch import Scratch
from lakewash.readers.sheet import read_cells
from lakewash.readers.source import FileTable, SkippedLine, examples

# The fast way through JSON Lines of flat objects: Polars cuts them up, and Python reads the odd values.


_MOST_CELLS = 4_000_000
"""Several blocks are held at once, and lines with few keys in common make many more cells than they have values."""
_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = rf"{_STRING}|[-+.0-9A-Za-z]+"
_PAIR = rf" *{_STRING} *: *(?:{_TOKEN}) *"
_OBJECT = rf"\A *\{{{_PAIR}(?:,{_PAIR})*\}} *\r?\z"
_WHOLE = r"\A(?:0|-?[1-9][0-9]{0,17})\z"


@dataclass(frozen=True)
class Tokens:
    """One key's values. `plain` has those whose text is as written, and `rows` are the others, with their `tokens`."""

    plain: pl.Series
    has_text: bool
    rows: pl.Series
    tokens: pl.Series
    meanings: dict[str, object]

    @classmethod
    def of(cls, rows: pl.Series, tokens: pl.Series, height: int, decode: Callable[[str], object]) -> Self:
        quoted = tokens.str.starts_with('"')
        if has_text := quoted.any():
            easy = quoted & ~tokens.str.contains("\\", literal=True)
            texts = tokens.str.strip_prefix('"').str.strip_suffix('"')
        else:
            easy, texts = tokens.str.contains(_WHOLE), tokens
        plain = pl.repeat(None, height, dtype=pl.String, eager=True).scatter(rows.filter(easy), texts.filter(easy))
        odd = tokens.filter(~easy)
        return cls(plain, has_text, rows.filter(~easy), odd, {one: decode(one) for one in odd.unique().to_list()})

    def texts(self, marks: typed_values.Marks, style: typed_values.Style) -> pl.Series:
        """The `marks` are shown only the odd values."""
        if not self.meanings:
            return self.plain
        for token, times in self.tokens.value_counts(name="times").iter_rows():
            marks.see(self.meanings[token], times)
        written = {token: typed_values.text(value, style) for token, value in self.meanings.items()}
        return self.plain.clone().scatter(self.rows, self.tokens.replace_strict(written, return_dtype=pl.String))


def read_flat(lines: list[str], decode: Callable[[str], object]) -> dict[str, Tokens] | None:
    """The lines' values by key, or None unless each line is an object of plain values that gives no key twice."""
    objects = pl.Series("token", lines, pl.String)
    if not lines or not objects.head(1).str.contains(_OBJECT).all() or not objects.str.contains(_OBJECT).all():
        return None
    cut = objects.str.extract_all(_TOKEN).to_frame().with_row_index("row").explode("token")
    pairs = cut.gather_every(2, 1).with_columns(key=cut["token"].gather_every(2))
    if pairs["key"].n_unique() * len(lines) > _MOST_CELLS:
        return None
    columns = {}
    try:
        for part in pairs.partition_by("key", maintain_order=True):
            if (key := str(decode(part["key"][0]))) in columns or (part["row"].diff() == 0).any():
                return None
            columns[key] = Tokens.of(part["row"], part["token"], len(lines), decode)
    except (ValueError, ArithmeticError):
        return None
    return columns


# JSON Lines, which stream, and JSON documents, which are parsed whole.


_BATCH = 20_000
_Batch = list[object] | dict[str, Tokens]


@dataclass(frozen=True)
class _Unparsed:
    text: str


def _object(pairs: list[tuple[str, object]]) -> object:
    """An object that gives one key twice keeps both values, as text."""
    return record if len(record := dict(pairs)) == len(pairs) else typed_values.RepeatedKeys(pairs)


_decode = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object, strict=False).decode


def read_json(text: Text, read: Read, scratch: Scratch, *, lines: bool) -> FileTable:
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
            message = Message("json_keys_skipped")
            findings.append(
                Finding(None, "keys_skipped", len(others), message, "warning", examples(others), example_kind="titles")
            )
        skipped = [
            SkippedLine(other, "keys_skipped", typed_values.json_text({other: document[other]})) for other in others
        ]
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
        typed_values.json_text(item).encode()  # Half of a surrogate pair is not text.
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


def _table(
    batches: Callable[[bool], Iterable[_Batch]], read: Read, findings: list[Finding], scratch: Scratch
) -> FileTable:
    """`batches` is told whether text will be skimmed."""
    marks: dict[str, typed_values.Marks] = defaultdict(typed_values.Marks)
    rows = scratch.keep(_frames(batches(True), marks, {}, skimmed := set[str]()))
    if any(marks[key].fractions for key in skimmed):  # Only beside true fractions does it matter how text is written.
        rows = scratch.keep(_frames(batches(False), marks := defaultdict(typed_values.Marks), {}))
    if styles := {key: column.style for key, column in marks.items() if column.style != typed_values.PLAIN}:
        rows = scratch.keep(_frames(batches(True), defaultdict(typed_values.Marks), styles, set()))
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
        findings.append(Finding(None, "blank_rows", blanks, Message("blank_lines_skipped"), topic="blank_lines"))
    if unparsed:
        shown = examples(rows.select(raw.drop_nulls().head(5)).collect().to_series())
        message = Message("invalid_json_rows")
        findings.append(
            Finding(
                None, "malformed_row", unparsed, message, "warning", shown, topic="malformed_rows", example_kind="rows"
            )
        )
    return FileTable(
        rows.select(*columns, *([raw] if unparsed else [])),
        read,
        findings,
        typed_values.written(dict(zip(names, marks.values(), strict=True))),
    )


def _frames(
    batches: Iterable[_Batch],
    marks: dict[str, typed_values.Marks],
    styles: dict[str, typed_values.Style],
    skimmed: set[str] | None = None,
) -> Iterator[pl.DataFrame]:
    """Columns are named by the order in which their keys first appear in `marks`.

    Given `skimmed`, text may be taken without a look at its marks, and its key is then put there.
    """

    def texts(key: str, values: list[object] | Tokens) -> Sequence[object] | pl.Series:
        seen, style = marks[key], styles.get(key, typed_values.PLAIN)
        only_text = isinstance(values, list) and {*map(type, values)} <= {str, NoneType}
        if skimmed is not None and (values.has_text if isinstance(values, Tokens) else only_text):
            skimmed.add(key)
        elif isinstance(values, list):
            for value in values:
                if value is not None:
                    seen.see(value)
        if isinstance(values, Tokens):
            return values.texts(seen, style)
        return values if only_text else [None if value is None else typed_values.text(value, style) for value in values]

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
    return (
        None if isinstance(item, dict) else item.text if isinstance(item, _Unparsed) else typed_values.json_text(item)
    )
