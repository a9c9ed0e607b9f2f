"""Read one file with the reader that its content calls for."""

import gzip
import re
from functools import partial
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.encoding import open_text
from lakewash.readers.errors import EmptyError, expecting
from lakewash.readers.parquet import read_parquet
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable

_DELIMITED = {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"}
_JSON_LINES = {".jsonl", ".ndjson"}
_EXCEL = {".xlsx", ".xlsm"}
_PARQUET = {".parquet", ".pq"}
EXTENSIONS = {*_DELIMITED, *_JSON_LINES, *_EXCEL, *_PARQUET, ".json", ".xls", ".xlsb", ".ods"}

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF document. Export the table as CSV",
    rb"SQLite format 3": "a SQLite database. Export the table as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed, but not with gzip. Unpack it first",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "a web page or XML. Save the table as .xlsx or CSV",
}


def extension(path: Path) -> str:
    """The extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(path: Path, read: Read, scratch: Scratch) -> FileTable:
    from lakewash.readers import delimited, excel, json_files

    suffix = extension(path)
    if _start(path).startswith(b"\x1f\x8b"):
        path = _unpack(path, scratch)
    start = _start(path)
    if not start:
        raise EmptyError
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise UsageError(f"it is {what}.")
    if suffix in _PARQUET or start.startswith(b"PAR1\x15"):
        return read_parquet(path, scratch)
    if suffix in _EXCEL or start.startswith((_XLSX, _XLS)):
        return excel.read_excel(path, read, scratch, legacy=start.startswith(_XLS))
    text = open_text(path, read.encoding)
    if suffix in {*_JSON_LINES, ".json"} or re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', text.head()):
        return json_files.read_json(text, read, scratch, lines=suffix in _JSON_LINES)
    return delimited.read_delimited(text, read, scratch)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _unpack(path: Path, scratch: Scratch) -> Path:
    target, packed = scratch.new_file(), path.stat().st_size
    with expecting("a gzip file"), gzip.open(path) as source, target.open("wb") as unpacked:
        for chunk in iter(partial(source.read, limits.MIB), b""):
            unpacked.write(chunk)
            limits.check_unpacked(unpacked.tell(), packed)
    return target
