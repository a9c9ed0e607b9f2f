"""Give every column a name of its own."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import count

import polars as pl

from lakewash import reserved
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.readers import limits

_EDGES = re.compile(r"\A[\s\ufeff\u200b\u2060\x00]+|[\s\ufeff\u200b\u2060\x00]+\Z")


def trim(text: str | None) -> str:
    return _EDGES.sub("", text or "")


def unique_names(
    written: Sequence[str | None], *, keep_clear: str = reserved.UNPARSED
) -> tuple[list[str], list[Finding]]:
    """Names that are trimmed, composed, not empty and different in more than case."""
    limits.check_columns(len(written))
    tidy = [unicodedata.normalize("NFC", trim(name)) for name in written]
    in_source = {name.casefold() for name in tidy}
    taken = {keep_clear}
    names, findings = [], []
    for position, (before, name) in enumerate(zip(written, tidy, strict=True), 1):
        message = Message("untidy_column_name", position=position)
        if not name or name.casefold() in taken:
            message = Message("repeated_column_name" if name else "no_column_name", position=position)
            name = _free(name or f"column_{position}", taken, in_source)
        if name != before:
            findings.append(
                Finding(name, "column_renamed", 1, message, examples=(before,) if before else (), example_kind="names")
            )
        taken.add(name.casefold())
        names.append(name)
    return names, findings


def typed_names(written: Sequence[str], texts: Container[str]) -> tuple[list[str], list[Finding]]:
    """For a typed table, which may have been landed with the lines that did not fit. They must still be rejected."""
    landed = reserved.UNPARSED in texts and len(written) > 1
    return unique_names(written, keep_clear="" if landed else reserved.UNPARSED)


def _free(stem: str, *taken: set[str]) -> str:
    choices = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in choices if not any(name.casefold() in names for names in taken))


def rename(rows: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
    """Rename by position, since Polars takes a name such as `*` or `^a$` for a pattern."""
    return rows.select(pl.nth(position).alias(name) for position, name in enumerate(names))
