"""Stack the tables of several files, matching columns by name."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import unquote

import polars as pl

from lakewash import reserved
from lakewash.errors import UsageError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers import limits, typed_values
from lakewash.readers.names import rename, unique_names
from lakewash.readers.source import FileTable, examples
from lakewash.rules.number_forms import twofold_pattern


def combine(tables: dict[str, FileTable], merged: Callable[[list[pl.LazyFrame]], list[pl.LazyFrame]]) -> FileTable:
    spellings: dict[str, str] = {}
    frames = {file: _labelled(table.rows, file, spellings) for file, table in tables.items()}
    schemas = {file: rows.collect_schema() for file, rows in frames.items()}
    findings = _merged(tables)
    names = [name for name in spellings.values() if name != reserved.UNPARSED]
    limits.check_columns(len(names))
    for name in names:
        if lacking := [file for file, schema in schemas.items() if name not in schema]:
            message = Message("column_not_in_all_files")
            findings.append(
                Finding(
                    name,
                    "column_not_in_all_files",
                    len(lacking),
                    message,
                    "warning",
                    examples(lacking),
                    example_kind="names",
                )
            )
        dtypes = {file: schema[name] for file, schema in schemas.items() if name in schema}
        if len(set(dtypes.values())) > 1:
            common = _common_type(name, [dtype for file, dtype in dtypes.items() if _has_values(frames[file], name)])
            frames |= {file: frames[file].with_columns(_cast(name, dtype, common)) for file, dtype in dtypes.items()}
            message = Message("types_differ", type=str(common))
            shown = examples(f"{file}: {dtype}" for file, dtype in dtypes.items())
            findings.append(Finding(name, "types_differ", len(dtypes), message, "warning", shown, example_kind="names"))
    read, differences = _shared_read(tables)
    last = [reserved.SOURCE_FILE, *([reserved.UNPARSED] if reserved.UNPARSED in spellings else [])]
    rows = pl.concat(merged([*frames.values()]), how="diagonal")
    order = rows.collect_schema().names()
    rows = rows.select(pl.nth([order.index(name) for name in names + last]))
    written = {spellings.get(name.casefold(), name): False for table in tables.values() for name in table.native}
    dialects = {file: table.read.separator or "" for file, table in tables.items()}
    skipped = [replace(line, file=file) for file, table in tables.items() for line in table.skipped]
    return FileTable(rows, read, findings + differences + _marks_in_doubt(rows, dialects), written, skipped)


def _marks_in_doubt(rows: pl.LazyFrame, dialects: dict[str, str]) -> list[Finding]:
    """A file's 1.500 is settled only by files that were saved in the same way."""
    if len(set(dialects.values())) < 2:
        return []
    findings = []
    for position, (name, dtype) in enumerate(rows.collect_schema().items()):
        if dtype == pl.String and name not in (reserved.SOURCE_FILE, reserved.UNPARSED):
            either = pl.nth(position).str.contains(f"^{twofold_pattern('.,')}$")
            proof = pl.nth(position).str.contains("[0-9][.,][0-9]") & ~either
            seen = rows.select(
                pl.col(reserved.SOURCE_FILE).replace(dialects).alias("dialect"), either=either, proof=proof
            )
            counts = seen.group_by("dialect").sum().collect()
            if counts["proof"].sum() and (count := int(counts.filter(proof=0)["either"].sum())):
                message = Message("mark_only_in_other_files")
                findings.append(
                    Finding(name, "ambiguous_text_number", count, message, "decide", topic="unproven_decimal_mark")
                )
    return findings


def _labelled(rows: pl.LazyFrame, file: str, spellings: dict[str, str]) -> pl.LazyFrame:
    """Spell each name as the first file does, and add the file's name and its `key=value` folders."""
    names, _ = unique_names(rows.collect_schema().names(), keep_clear=reserved.SOURCE_FILE)
    rows = rename(rows, [spellings.setdefault(name.casefold(), name) for name in names])
    taken = {"", reserved.SOURCE_FILE, reserved.UNPARSED, *(name.casefold() for name in names)}
    for folder in file.split("/")[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if equals and key.casefold() not in taken:
            cell = pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pl.String)
            rows = rows.with_columns(cell.alias(spellings.setdefault(key.casefold(), key)))
    return rows.with_columns(pl.lit(file).alias(reserved.SOURCE_FILE))


def _has_values(rows: pl.LazyFrame, name: str) -> bool:
    return bool(rows.select(pl.col(name).count()).collect().item())


def _common_type(name: str, dtypes: list[pl.DataType]) -> pl.DataType:
    """A type that holds every value exactly."""
    if len(set(dtypes)) == 1:
        return dtypes[0]
    if any(dtype.is_nested() or dtype == pl.Binary for dtype in dtypes):
        raise UsageError(f"its files give the column {name} types that cannot be joined. Clean them one by one.")
    return pl.Int64() if dtypes and all(dtype.is_integer() for dtype in dtypes) else pl.String()


def _cast(name: str, dtype: pl.DataType, common: pl.DataType) -> pl.Expr:
    if dtype != common and (common.is_nested() or dtype.is_nested()):
        return pl.lit(None, common).alias(name)
    cast = pl.col(name).cast(common)
    return cast.str.replace(typed_values.AMBIGUOUS, "${1}0") if dtype.is_numeric() and common == pl.String else cast


def _shared_read(tables: dict[str, FileTable]) -> tuple[Read, list[Finding]]:
    """The settings on which all files agree. A file of plain ASCII leaves the encoding open."""
    shared, findings = {}, []
    for setting in Read.model_fields:
        values = {file: getattr(table.read, setting) for file, table in tables.items()}
        stated = {file: value for file, value in values.items() if value is not None}
        if len(set(values.values())) == 1:
            shared[setting] = next(iter(values.values()))
        elif len(set(stated.values())) > 1:
            message = Message("files_differ", setting=setting)
            shown = examples(f"{file}: {value!r}" for file, value in stated.items())
            findings.append(Finding(None, "files_differ", len(stated), message, "info", shown, example_kind="names"))
    return Read(**{setting: value for setting, value in shared.items() if value is not None}), findings


def _merged(tables: dict[str, FileTable]) -> list[Finding]:
    """One finding for each thing noticed, whose examples name their files."""
    groups: dict[Finding, list[tuple[str, Finding]]] = {}
    for file, table in tables.items():
        for finding in table.findings:
            groups.setdefault(replace(finding, count=0, examples=()), []).append((file, finding))
    return [
        replace(kind, count=sum(finding.count for _, finding in found), examples=examples(_located(found)))
        for kind, found in groups.items()
    ]


def _located(found: list[tuple[str, Finding]]) -> Iterable[str]:
    for file, finding in found:
        yield from [f"{file}: {example}" for example in finding.examples] or [file]
