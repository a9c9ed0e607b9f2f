"""Reshape an open source on its engine, so that every later step sees the reshaped table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl

from lakewash import progress
from lakewash.commands.source import OpenSource
from lakewash.compiler.execution import Outcome
from lakewash.findings import Finding, Level
from lakewash.messages import Message
from lakewash.plan.reshape import Step, refuse_by_position
from lakewash.readers import Source
from lakewash.readers.limits import MIB
from lakewash.readers.scratch import Scratch
from lakewash.reserved import ORIGIN, SOURCE_FILE
from lakewash.reshape.polars_frames import PolarsFrames
from lakewash.reshape.steps import apply_steps
from lakewash.rules.personal import HIDDEN
from lakewash.runtime.reshape import Reshaping

_MEMORY = 256 * MIB
"""How much of the reshaped rows is held in memory. The rest waits on disk."""
_MESSAGES = {
    "blank_cells": "reshape_blank_cells",
    "fill_down": "reshape_fill_down",
    "heading": "reshape_heading",
    "left_out": "reshape_left_out",
    "no_values": "reshape_no_values",
}
_LEVELS: dict[str, Level] = {"no_values": "warning"}


@dataclass(frozen=True, kw_only=True)
class ReshapedSource(Source):
    """A source whose rows, findings and columns are those of the reshaped table."""

    steps: Sequence[Step]
    reshaping: Reshaping
    as_read: OpenSource


def reshaped(source: OpenSource, steps: Sequence[Step]) -> OpenSource:
    """An open source as those steps reshape it, in place of any others."""
    if isinstance(source.source, ReshapedSource):
        if source.source.steps == steps:
            return source
        source = source.source.as_read
    if not steps:
        return source
    progress.stage("Reshaping")
    read = source.source
    reshaping = _start(source, steps)
    apply_steps(reshaping, steps, _written_headers(read))
    rows = reshaping.result()
    is_on_polars = isinstance(rows, pl.LazyFrame)
    names = [name for name in reshaping.frames.types(rows) if name != ORIGIN]
    inputs = {name: _inputs_of(name, reshaping) for name in names}
    changed: dict[str, Any] = {
        "rows": rows if is_on_polars else read.rows,
        "findings": [*_carried_findings(read.findings, inputs), *_step_findings(reshaping)],
        "native": {
            name: all(read.native.get(column) for column in columns)
            for name, columns in inputs.items()
            if any(column in read.native for column in columns)
        },
        "zoneless": {
            name: read.zoneless[column]
            for name, columns in inputs.items()
            for column in columns
            if column in read.zoneless and reshaping.frames.types(rows)[name] != "string"
        },
        "columns": {file: [name for name in names if name not in reshaping.lacking[file]] for file in read.columns},
    }
    unchanged = {field.name: getattr(read, field.name) for field in fields(Source)}
    result = ReshapedSource(**unchanged | changed, steps=list(steps), reshaping=reshaping, as_read=source)
    height = None if reshaping.malformed else reshaping.height
    table = source.table.holding(source.to_engine(rows) if is_on_polars else rows, height)
    return replace(source, table=table, source=result, is_reshaped=True)


def reshaped_without(source: OpenSource, files: Collection[str]) -> OpenSource:
    """A reshaped source less some of its files. It is reshaped again, so that the account is of the others alone."""
    assert isinstance(source.source, ReshapedSource)
    return reshaped(source.source.as_read.without_files(files), source.source.steps)


def _start(source: OpenSource, steps: Sequence[Step]) -> Reshaping:
    """Reshape on Polars what lakewash's own readers have read, whichever engine then cleans it."""
    read = source.source
    if source.spark_rows is None:
        scratch = Scratch(Path(mkdtemp(dir=source.scratch)), _MEMORY)
        return Reshaping(PolarsFrames(scratch), read.rows, read.columns)
    from lakewash.runtime.spark_frames import SparkFrames

    refuse_by_position(steps, "a table on Spark")
    return Reshaping(SparkFrames(), source.spark_rows)


def _written_headers(source: Source) -> dict[str, str | None]:
    """What the header said for each column that the reader renamed, since it was blank or a repeat."""
    headers: dict[str, str | None] = {}
    for finding in source.findings:
        if finding.column and finding.message_id == "no_column_name":
            headers[finding.column] = None
        elif finding.column and finding.message_id == "repeated_column_name":
            headers[finding.column] = finding.column.rpartition("_")[0]
    return headers


def _inputs_of(name: str, reshaping: Reshaping) -> set[str]:
    """A column, and all those that it has values from."""
    found, waiting = {name}, [name]
    while waiting:
        new = set(reshaping.made_from.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def _carried_findings(findings: Sequence[Finding], inputs: dict[str, set[str]]) -> list[Finding]:
    """The reader's findings. A doubt about a column's numbers follows them, and a file may well lack a month."""
    carried = []
    for finding in findings:
        if finding.topic == "unproven_decimal_mark":
            carried += [replace(finding, column=name) for name, columns in inputs.items() if finding.column in columns]
        elif finding.topic != "not_in_all_files" or finding.column in (*inputs, SOURCE_FILE):
            carried.append(finding)
    return carried


def _step_findings(reshaping: Reshaping) -> list[Finding]:
    findings = []
    for rule, column, count in reshaping.notes:
        message_id = _MESSAGES[rule]
        findings.append(Finding(column, rule, count, Message(message_id), _LEVELS.get(rule, "info")))
    return findings


def with_reshape_changes(outcome: Outcome[Any], source: OpenSource, load: int) -> Outcome[Any]:
    """The outcome with the values that the steps filled in or left out, counted and added to `changes`.

    If the plan hides any column, a value is shown only if its own column is written whole.
    """
    assert isinstance(source.source, ReshapedSource)
    reshaping, columns = source.source.reshaping, outcome.program.column_states
    frames = dict(outcome.frames)
    if reshaping.entries and "changes" in frames:
        names = {column.source: column.name for column in columns if not column.hidden}
        hidden = HIDDEN if any(column.hidden for column in columns) else None
        entries = reshaping.frames.union(reshaping.changes(names, hidden, f"{load}:" if load > 1 else ""))
        entries = source.to_engine(entries) if isinstance(entries, pl.LazyFrame) else entries
        frames["changes"] = source.table.append_frame("changes", frames["changes"], entries)
    changed = outcome.counts["values_changed"] + reshaping.stored
    return replace(outcome, frames=frames, counts=outcome.counts | {"values_changed": changed})
