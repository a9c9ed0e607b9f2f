"""Read plain CSV files for a notebook. Where one needs judgement, which takes lakewash itself, the job stops."""

import csv
import glob
import json
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lakewash.errors import DataError
from lakewash.storage.sources.footer import FOOTNOTE
from lakewash.storage.sources.names import trim
from lakewash.storage.sources.records import BLANK
from lakewash.storage.sources.totals import TOTAL_LABEL

TEXT_FILES = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat")


def list_files(pattern: Path) -> dict[str, Path]:
    """Each by its path from the folder, or from the fixed part of the glob."""
    root = pattern if pattern.is_dir() else next(parent for parent in pattern.parents if parent.is_dir())
    rest = (
        "*" if pattern.is_dir() else glob.escape(pattern.name) if pattern.is_file() else str(pattern.relative_to(root))
    )
    names = sorted(glob.iglob(rest, root_dir=root, recursive=True))  # noqa: PTH207
    found = {
        name: root / name for name in names if not Path(name).name.startswith("~$") and Path(name).name != "_SUCCESS"
    }
    if odd := [
        name for name, path in found.items() if "=" in name.rpartition("/")[0] or ("=" in name and path.is_dir())
    ]:
        raise DataError(f"{root / odd[0]} is in a key=value folder, which only lakewash build reads.")
    if not (files := {name: path for name, path in found.items() if path.is_file()}):
        raise DataError(f"No file matches {pattern}. Is the lakehouse attached, and FOLDER right?")
    return files


def land_files(files: Mapping[str, Path], read: Mapping[str, Any], landed: Path) -> list[str]:
    """Copy their rows to one file of JSON lines, whose keys are positions in the list of names that is returned.

    Spark's own CSV reader mends a broken row without a word, and in Spark 4 refuses Windows-1252.
    """
    spellings = {"_source_file": "_source_file"}
    csv.field_size_limit(2**26)
    with landed.open("w", encoding="ascii") as out:
        for name, path in files.items():
            try:
                rows = records_of(path, read)
                header = [unicodedata.normalize("NFC", trim(cell)) for cell in next(rows, [])]
                if "" in header or len({one.casefold() for one in header}) < len(header):
                    raise ValueError("has a column with no name of its own")
                spellings |= {one.casefold(): one for one in header if one.casefold() not in spellings}
                places = [[*spellings].index(one.casefold()) for one in header]
                for cells in rows:
                    print(
                        json.dumps({0: name} | {at: cell for at, cell in zip(places, cells, strict=True) if cell}),
                        file=out,
                    )
            except (ValueError, csv.Error) as error:
                problem = f"is not {read.get('encoding', 'UTF-8')} text" if isinstance(error, UnicodeError) else error
                raise DataError(
                    f"Cannot read {name}: it {problem}. Correct it or the plan, or use lakewash build."
                ) from None
    return [*spellings.values()]


def records_of(path: Path, read: Mapping[str, Any]) -> Iterator[list[str]]:
    """The header, and then the rows."""
    encoding, quote = read.get("encoding", "utf-8"), read.get("quote", '"')
    if path.suffix.lower() not in TEXT_FILES:
        raise ValueError("is not a CSV file")
    with path.open(encoding=encoding, newline="") as file:
        text = chain([file.readline().lstrip("\ufeff")], file)
        lines = (checked_line(line, encoding) for line in islice(text, read.get("header_row", 1) - 1, None))
        reader = csv.reader(
            lines,
            delimiter=read.get("separator", ",").replace("none", "\0"),
            quotechar=None if quote == "none" else quote,
            quoting=csv.QUOTE_NONE if quote == "none" else csv.QUOTE_MINIMAL,
            strict=True,
        )
        filled = (checked_cells(cells, quote, reader.line_num) for cells in reader if "".join(cells).strip(BLANK))
        held, leads = deque[list[str]](), 0
        try:
            header = next(filled, [])
            if len(header) == 1 and read.get("separator") != "none" and re.search(r"[,;|\t]", header[0]):
                raise ValueError("has another separator than the plan's")
            yield header
            for cells in filled:
                if len(held) > read.get("footer_rows", 0):
                    leads += not held[0][0]
                    yield fitted(held.popleft(), header, read, reader.line_num)
                held.append(cells)
        except csv.Error:
            raise ValueError(f"has quotes that do not pair up, by line {reader.line_num}") from None
        if len(held) > read.get("footer_rows", 0):
            words = [word for cell in held[0] if (word := cell.strip(BLANK))]
            lone = (len(words) == 1 and len(header) > 1) or not (held[0][0] or leads or reader.line_num < 5)
            if "footer_rows" not in read and (
                lone or FOOTNOTE.match(words[0]) or re.match(TOTAL_LABEL, words[0].split()[0])
            ):
                raise ValueError("ends in what may be a total or a note, and the plan has no read.footer_rows")
            yield fitted(held[0], header, read, reader.line_num)


def checked_line(line: str, encoding: str) -> str:
    if (
        "utf" not in encoding.lower()
        and not line.isascii()
        and line.encode(encoding).decode("utf-8", "ignore").encode() == line.encode(encoding)
    ):
        raise ValueError(f"holds UTF-8 text, but the plan says {encoding}")
    return line


def checked_cells(cells: list[str], quote: str, line: int) -> list[str]:
    """lakewash takes a quote after spaces to open a field, and the csv module takes it for text."""
    if quote != "none" and any(cell[:1] == " " and cell.lstrip(" ")[:1] == quote for cell in cells):
        raise ValueError(f"has a space before a quote, by line {line}")
    return cells


def fitted(cells: list[str], header: list[str], read: Mapping[str, Any], line: int) -> list[str]:
    cells = cells + [""] * (len(header) - len(cells)) * (read.get("short_rows") == "pad")
    repeats = len(header) > 1 and cells[1:] == header[1:] and header[0] in cells[0]  # Perhaps after a byte-order mark.
    if len(cells) != len(header) or repeats:
        raise ValueError(f"has a row that does not fit its header, by line {line + read.get('header_row', 1) - 1}")
    return cells
