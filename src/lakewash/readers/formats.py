"""Read one file with the reader that its content calls for."""

import gzip
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import polars as pl

from lakewash.errors import DataError, UsageError
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.containers import Container, container_of, open_workbook
from lakewash.readers.encoding import Text, open_text
from lakewash.readers.errors import EmptyError, expecting
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable
from lakewash.readers.types import conform, has_nanosecond_type, with_microseconds

_DELIMITED = {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"}
JSON_LINES = {".jsonl", ".ndjson"}
_ZIPPED = {".xlsx", ".xlsm", ".xlsb", ".ods", ".zip"}
_PARQUET = {".parquet", ".pq"}
EXTENSIONS = {*_DELIMITED, *JSON_LINES, *_ZIPPED, *_PARQUET, ".json", ".xls", ".xml"}
"""The files that count as data in a folder."""

# The first bytes of each format, which count for more than a file's extension.
GZIP_START = b"\x1f\x8b"
_PARQUET_START = b"PAR1\x15"
_JSON_START = r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'
_REFUSED_STARTS = {
    rb"%PDF-": "a PDF document. Export the table as CSV",
    rb"SQLite format 3": "a SQLite database. Export the table as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed, but not with gzip or zip. Unpack it first",
    rb"(?i)\s*MIME-Version:": "a web archive. Open it in Excel, and save it as .xlsx",
}
_NESTED_ARCHIVE = "it is an archive inside an archive. Unpack the outer one first."


def extension(path: Path) -> str:
    """Return a file's extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(path: Path, read: Read, scratch: Scratch, member: Path | None = None) -> FileTable:
    """Read the table in one file. Settings that `read` leaves open are detected.

    `member` is the file's own name, if it was unpacked from a zip archive.
    """
    from lakewash.readers.above import add_values_above  # A command starts sooner with only the readers that it uses.

    suffix = extension(member or path)
    if _first_bytes(path).startswith(GZIP_START):
        if member:
            raise UsageError(_NESTED_ARCHIVE)
        path = _unpack(path, scratch)
    kind = format_of(_first_bytes(path), suffix)
    if kind == "parquet":
        return add_values_above(_read_parquet(path, scratch), read)
    if kind != "text":
        return _read_container(path, kind, read, scratch, member)
    text = open_text(path, read.encoding)
    if is_json(text, suffix):
        from lakewash.readers.json_files import read_json

        table = read_json(text, read, scratch, named_as_lines=suffix in JSON_LINES)
    else:
        from lakewash.readers.delimited import read_delimited

        table = read_delimited(text, read, scratch)
    return add_values_above(table, read)


def delimited_text(path: Path, read: Read) -> Text | None:
    """Open a file as text if `read_file` would read it as delimited, without unpacking it."""
    start, suffix = _first_bytes(path), extension(path)
    if start.startswith(GZIP_START) or format_of(start, suffix) != "text":
        return None
    text = open_text(path, read.encoding)
    return None if is_json(text, suffix) else text


def format_of(start: bytes, suffix: str) -> Container | Literal["parquet", "text"]:
    """Tell a file's format from its first bytes and its extension. Raise if it is empty, or cannot hold a table."""
    if not start:
        raise EmptyError
    for pattern, description in _REFUSED_STARTS.items():
        if re.match(pattern, start):
            raise UsageError(f"it is {description}.")
    if suffix in _PARQUET or start.startswith(_PARQUET_START):
        return "parquet"
    return container_of(start, suffix) or "text"


def is_json(text: Text, suffix: str) -> bool:
    return suffix in JSON_LINES or suffix == ".json" or bool(re.match(_JSON_START, text.head()))


def reread_lone_records(tables: dict[str, FileTable], paths: dict[str, Path], read: Read, scratch: Scratch) -> None:
    """Read again, at the path that most files have, the documents with too few records to show where they are.

    In XML nothing marks a list, so that holds too for a file in which some other element happens to repeat more.
    """
    places = ((table.read.records, table.read.orient) for table in tables.values())
    found = Counter(filter(any, places))
    if read.records or read.orient or not found:
        return
    records, orient = max(sorted(found, key=str), key=lambda place: found[place])
    read = read.model_copy(update={"records": records, "orient": orient})
    known_columns = {column for table in tables.values() if table.read.orient for column in table.rows.collect_schema()}
    for name, table in list(tables.items()):
        is_odd_xml = extension(Path(name)) == ".xml" and table.read.records not in (None, read.records)
        if not (table.is_lone_record or is_odd_xml):
            continue
        try:
            reread = read_file(paths[name], read, scratch)
            # Almost any object can be read in some orient, so it must also give the columns of the others.
            if not orient or known_columns.issuperset(reread.rows.collect_schema()):
                tables[name] = reread
        except EmptyError:
            if table.is_lone_record:
                del tables[name]
        except DataError:
            continue  # It has nothing at that path, so it is a record of another kind.


def filled_sheets(path: Path, name: str) -> list[str]:
    """Return the visible sheets that hold something, if the file of this name is a workbook."""
    container = container_of(_first_bytes(path), extension(Path(name)))
    with open_workbook(path, container, None) as book:
        return (
            [sheet for sheet, is_shown in book.visible.items() if is_shown and not book.is_empty(sheet)] if book else []
        )


def _read_container(path: Path, container: Container, read: Read, scratch: Scratch, member: Path | None) -> FileTable:
    """Read a workbook, XML records or a zip archive of data files."""
    from lakewash.readers.above import add_values_above
    from lakewash.readers.archive import read_archive
    from lakewash.readers.excel import read_workbook

    with open_workbook(path, container, read.encoding) as book:
        if book:
            return read_workbook(book, read, scratch)
    if container == "xml":
        from lakewash.readers.xml_files import read_xml

        return add_values_above(read_xml(path, read, scratch), read)
    if member:
        raise UsageError(_NESTED_ARCHIVE)
    return read_archive(
        path,
        read,
        scratch,
        is_data=lambda name: extension(name) in EXTENSIONS,
        read_file=lambda unpacked, name: read_file(unpacked, read, scratch, name),
    )


def _read_parquet(path: Path, scratch: Scratch) -> FileTable:
    """Copy a Parquet file's rows, so that a damaged page shows now and a later change to the file does not."""
    with expecting("a Parquet file"):
        rows = precise = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        schema = precise.collect_schema()
        if any(map(has_nanosecond_type, schema.dtypes())):
            # INT96 reaches the year 9999, but only if it is decoded straight to microseconds.
            rows = pl.scan_parquet(
                path,
                glob=False,
                hive_partitioning=False,
                schema={name: with_microseconds(dtype) for name, dtype in schema.items()},
                cast_options=pl.ScanCastOptions(datetime_cast="nanosecond-downcast"),
            )
        table = conform(rows, precise)
        zoneless = table.zoneless
        if zoneless and _is_written_by_spark(path):
            # Spark writes instants as INT96, which has no zone and is read in nanoseconds. Its other times are not.
            types = dict(zip(table.rows.collect_schema(), schema.dtypes(), strict=True))
            zoneless = {name: None for name in zoneless if not has_nanosecond_type(types[name])}
        return replace(table, rows=scratch.land(table.rows), zoneless=zoneless)


def _is_written_by_spark(path: Path) -> bool:
    with path.open("rb") as file:
        return any(key.startswith("org.apache.spark.") for key in pl.read_parquet_metadata(file))


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _unpack(path: Path, scratch: Scratch) -> Path:
    target = scratch.new_file()
    packed_size = path.stat().st_size
    with expecting("a gzip file"), gzip.open(path) as source, target.open("wb") as unpacked:
        for chunk in iter(partial(source.read, limits.MIB), b""):
            unpacked.write(chunk)
            limits.check_unpacked(unpacked.tell(), packed_size)
    return target
