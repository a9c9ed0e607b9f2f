"""Split the files of a source, and describe the source as `snapshot` would."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl

from lakewash.errors import StorageError
from lakewash.files import temporary_folder
from lakewash.parallel import in_order
from lakewash.plan.sections import Read
from lakewash.readers import formats, snapshot
from lakewash.readers.encoding import Text, open_text
from lakewash.readers.errors import EmptyError
from lakewash.readers.folder import stack_tables
from lakewash.readers.locations import Files, fingerprint_of
from lakewash.readers.pieces.delimited import split_delimited
from lakewash.readers.pieces.json_lines import split_json_lines
from lakewash.readers.pieces.parquet import split_parquet
from lakewash.readers.pieces.piece import (
    CannotSplitError,
    Piece,
    SplitFile,
    Workers,
    read_bytes,
    rereading,
    with_schema,
)
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable, Source

_PIECES_READ_WHOLE = 4
"""A file that is no larger than this many pieces is read whole, by one worker."""


@dataclass(frozen=True)
class _Version:
    """A file as it was when the reading began."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)

    def check(self) -> None:
        """Raise if the file has changed, or this machine has another at that path."""
        if self.of(self.path) != self:
            raise StorageError(f"{self.path} changed while it was being read, or differs from one machine to another.")


def split_source(files: Files, read: Read, piece_bytes: int, workers: Workers) -> tuple[Source, list[Piece]]:
    """Return a source, and pieces that have its rows in order. The source's own `rows` read those pieces each time.

    Raise CannotSplitError if it must be read on one machine, or whatever a reader raises.
    """
    versions = {name: _Version.of(path) for name, path in files.paths.items()}
    tasks = [partial(_examine, version, read, piece_bytes) for version in versions.values()]
    examined = dict(zip(versions, workers(tasks), strict=True))

    found = {name: content for name, (_, content) in examined.items() if content}
    texts = [content for content in found.values() if isinstance(content, Text)]
    split_texts = dict(in_order(lambda text: _split_text(text, read, piece_bytes, workers), texts))
    split = {name: split_texts[file] if isinstance(file, Text) else file for name, file in found.items()}
    tables = {name: file.table for name, file in split.items()}
    if not tables:
        raise CannotSplitError("it is empty")
    table = next(iter(tables.values())) if files.single else _stack(files, tables)

    schema = table.rows.collect_schema()
    pieces = [
        replace(piece, frames=partial(_frames, piece, versions[name], None if files.single else name, schema))
        for name, file in split.items()
        for piece in file.pieces
    ]
    rows = rereading(lambda: (frame for piece in pieces for frame in piece.frames()), schema)
    fingerprints = {name: fingerprint for name, (fingerprint, _) in examined.items()}
    return snapshot.source_of(files, replace(table, rows=rows), fingerprints), pieces


def _examine(version: _Version, read: Read, piece_bytes: int) -> tuple[str, SplitFile | Text | None]:
    """Return a file's fingerprint, and its pieces: or its text if that is yet to be split, or None if it is empty."""
    version.check()
    path = version.path
    fingerprint = fingerprint_of(path)
    start = read_bytes(path, 0, 4096)
    try:
        kind = "gzip" if start.startswith(formats.GZIP_START) else formats.format_of(start, formats.extension(path))
        if kind == "parquet":
            return fingerprint, split_parquet(path, read, piece_bytes)
        if version.size <= _PIECES_READ_WHOLE * piece_bytes:
            return fingerprint, _in_one_piece(version, read)
        if kind != "text":
            raise CannotSplitError("a large file is compressed, a workbook or XML")
        return fingerprint, replace(open_text(path, read.encoding))  # The copy does not carry the text's start along.
    except EmptyError:
        return fingerprint, None


def _in_one_piece(version: _Version, read: Read) -> SplitFile:
    with temporary_folder() as folder:
        table = formats.read_file(version.path, read, Scratch(folder))
        first_row = table.rows.head(1).collect().lazy()
    return SplitFile(replace(table, rows=first_row), [Piece(version.size, partial(_whole_file, version.path, read))])


def _whole_file(path: Path, read: Read) -> Iterator[pl.DataFrame]:
    with temporary_folder() as folder:
        yield from formats.read_file(path, read, Scratch(folder)).rows.collect_batches()


def _split_text(text: Text, read: Read, piece_bytes: int, workers: Workers) -> SplitFile:
    suffix = formats.extension(text.path)
    if formats.is_json(replace(text), suffix):
        return split_json_lines(text, read, piece_bytes, workers, named_as_lines=suffix in formats.JSON_LINES)
    return split_delimited(text, read, piece_bytes, workers)


def _stack(files: Files, tables: dict[str, FileTable]) -> FileTable:
    """Stack the files' first rows, unless the files differ in a way that only all their rows can settle."""
    if len({table.read.separator or "" for table in tables.values()}) > 1:
        raise CannotSplitError("its files have different separators")
    if len({(table.read.records, table.read.orient) for table in tables.values()}) > 1:
        raise CannotSplitError("its files have their records in different places")
    table = stack_tables(tables, compact=lambda frames: [pl.concat(frames, how="diagonal").clear()])
    if any(finding.rule == "types_differ" for finding in table.findings):
        raise CannotSplitError("its files give a column different types")
    return replace(table, findings=table.findings + snapshot.report_empty_files(files, tables))


def _frames(piece: Piece, version: _Version, name: str | None, schema: pl.Schema) -> Iterator[pl.DataFrame]:
    """Read a piece under the source's columns. `name` is its file's, if the source is a folder or a glob."""
    spellings = {column.casefold(): column for column in schema}
    for frame in piece.frames():
        version.check()
        if name is not None:
            frame = stack_tables({name: FileTable(frame.lazy(), Read(), [])}, compact=list).rows.collect()
            frame.columns = [spellings[column.casefold()] for column in frame.columns]
        yield with_schema(frame, schema)
