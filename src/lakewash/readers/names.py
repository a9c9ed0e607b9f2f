"""Column names: give every column of a source a name of its own."""

import re
import unicodedata
from collections.abc import Container, Sequence

import polars as pl

from lakewash import reserved
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.readers import limits

_EDGES = re.compile(r"\A[\s\ufeff\u200b\u2060\x00]+|[\s\ufeff\u200b\u2060\x00]+\Z")


def trim(text: str | None) -> str:
    """Remove white space and invisible characters from both ends of a name."""
    return _EDGES.sub("", text or "")


def unique_names(
    written: Sequence[str | None], *, reserved_name: str = reserved.UNPARSED
) -> tuple[list[str], list[Finding]]:
    """Return names that are trimmed, in form NFC, not empty and different in more than case, and a finding per change.

    No column gets `reserved_name`, which the caller needs for a column of its own.
    """
    limits.check_columns(len(written))
    tidy_names = [unicodedata.normalize("NFC", trim(name)) for name in written]
    in_source = {name.casefold() for name in tidy_names}
    taken = {reserved_name}
    names = []
    findings = []
    for position, (original, name) in enumerate(zip(written, tidy_names, strict=True), 1):
        message = Message("untidy_column_name", position=position)
        if not name or name.casefold() in taken:
            message = Message("repeated_column_name" if name else "no_column_name", position=position)
            name = _free_name(name or f"column_{position}", taken | in_source)
        if name != original:
            shown = (original,) if original else ()
            findings.append(Finding(name, "column_renamed", 1, message, examples=shown, example_kind="names"))
        taken.add(name.casefold())
        names.append(name)
    return names, findings


def typed_names(written: Sequence[str], texts: Container[str]) -> tuple[list[str], list[Finding]]:
    """Return unique names for a typed table, whose text columns are named in `texts`.

    A table that was landed from a file keeps its column of unparsed lines, so that those rows are still rejected.
    """
    was_landed = reserved.UNPARSED in texts and len(written) > 1
    return unique_names(written, reserved_name="" if was_landed else reserved.UNPARSED)


def _free_name(stem: str, taken: set[str]) -> str:
    name = stem
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def rename(rows: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
    """Rename all columns by position, since Polars takes a name such as `*` or `^a$` for a pattern."""
    return rows.select(pl.nth(position).alias(name) for position, name in enumerate(names))
