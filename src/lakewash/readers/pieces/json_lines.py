"""Split a JSON Lines file into ranges of lines.

The first pass lists each piece's keys and tallies their values, since a key may first appear on any line, and how its
numbers are written depends on all its other values.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from operator import add
from pathlib import Path

import polars as pl

from lakewash import reserved
from lakewash.plan.sections import Read
from lakewash.readers import json_files
from lakewash.readers.above import add_values_above
from lakewash.readers.encoding import Text
from lakewash.readers.pieces.piece import (
    CannotSplitError,
    Piece,
    SplitFile,
    Workers,
    line_ranges,
    read_text,
    showing,
    with_schema,
)
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable
from lakewash.readers.typed_values import Style, Tally, native_columns

_EXAMPLES = 5
_UNPARSED = pl.col(reserved.UNPARSED)
_IS_BLANK = (_UNPARSED.str.strip_chars() == "").fill_null(False)


@dataclass
class _Survey:
    """What the first pass found in some lines."""

    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    """For each key, in the order in which they first appear."""
    skimmed_keys: set[str] = field(default_factory=set)
    """The keys with strings that were not tallied."""
    filled_keys: set[str] = field(default_factory=set)
    """The keys that have a value other than null."""
    blank: int = 0
    malformed: int = 0
    first_malformed: list[str] = field(default_factory=list)

    def add(self, below: "_Survey") -> None:
        """Take in the survey of the lines that follow."""
        for key, tally in below.tallies.items():
            self.tallies[key] = Tally(*map(add, astuple(self.tallies[key]), astuple(tally)))
        self.skimmed_keys |= below.skimmed_keys
        self.filled_keys |= below.filled_keys
        self.blank += below.blank
        self.malformed += below.malformed
        self.first_malformed = (self.first_malformed + below.first_malformed)[:_EXAMPLES]


def split_json_lines(text: Text, read: Read, piece_bytes: int, workers: Workers, *, named_as_lines: bool) -> SplitFile:
    """Split a JSON Lines file. The workers read all of it once, or twice if a key mixes strings and fractions."""
    head = replace(text).head()  # A text that was asked for its start would carry it to every worker.
    if not ("\n" in head and json_files.is_json_lines(head, named_as_lines)):
        raise CannotSplitError("it does not start with an object on each line")
    if read.orient or read.records not in (None, "none"):
        raise CannotSplitError("its records are inside its lines")
    ranges = line_ranges(text, 0, piece_bytes)

    def survey_all(*, skim: bool) -> _Survey:
        whole = _Survey()
        for survey in workers([partial(_survey, text, read, start, end, skim=skim) for start, end in ranges]):
            whole.add(survey)
        return whole

    survey = survey_all(skim=True)
    if any(survey.tallies[key].fractions for key in survey.skimmed_keys):
        survey = survey_all(skim=False)
    table, names = _outline(text, read, survey, named_as_lines)
    styles = {key: tally.style for key, tally in survey.tallies.items()}
    schema = table.rows.collect_schema()
    pieces = [
        Piece(end - start, partial(_frames, text, read, start, end, styles, names, schema)) for start, end in ranges
    ]
    return SplitFile(table, pieces)


def _text_frames(
    text: Text, read: Read, start: int, end: int, text_pass: json_files._TextPass
) -> Iterator[pl.DataFrame]:
    lines = showing(text, read_text(text, start, end))
    return text_pass.frames(partial(json_files.line_batches, lines, flat=read.nested == "columns"))


def _survey(text: Text, read: Read, start: int, end: int, *, skim: bool) -> _Survey:
    text_pass = json_files._TextPass({}, skim=skim)
    survey = _Survey()
    for frame in _text_frames(text, read, start, end, text_pass):
        keys = list(text_pass.tallies)
        filled = {keys[int(column.name)] for column in frame.drop(reserved.UNPARSED) if column.count()}
        unparsed = frame.select(_UNPARSED.drop_nulls())
        malformed = unparsed.filter(~_IS_BLANK).to_series()
        blank = unparsed.height - len(malformed)
        survey.add(_Survey({}, set(), filled, blank, len(malformed), malformed.head(_EXAMPLES).to_list()))
    return replace(survey, tallies=text_pass.tallies, skimmed_keys=text_pass.skimmed_keys)


def _outline(text: Text, read: Read, survey: _Survey, named_as_lines: bool) -> tuple[FileTable, dict[str, str]]:
    """Return the file's table with a stand-in for its first row, and the column of each key that has values.

    The reader names the columns and words the findings, from one line that has every key and a few bad lines.
    """
    keys = list(survey.tallies)
    record = {key: str(position) if key in survey.filled_keys else None for position, key in enumerate(keys)}
    lines = [json.dumps(record), *survey.first_malformed, *([""] if survey.blank else [])]
    shown = showing(text, *(f"{line}\n" for line in lines))
    table = json_files.read_json(shown, read, Scratch(Path(), memory=2**62), named_as_lines=named_as_lines)
    names = {keys[int(column[0])]: column.name for column in table.rows.head(1).collect() if column[0] is not None}

    tallies = {name: survey.tallies[key] for key, name in names.items()}
    counts = {"blank_rows": survey.blank, "malformed_row": survey.malformed}
    findings = [finding for finding in table.findings if finding.rule not in counts]
    findings += [finding for name, tally in tallies.items() for finding in tally.findings(name)]
    findings += [replace(finding, count=counts[finding.rule]) for finding in table.findings if finding.rule in counts]
    table = replace(table, rows=table.rows.head(1), findings=findings, native=native_columns(tallies))
    return add_values_above(table, read), names


def _frames(
    text: Text, read: Read, start: int, end: int, styles: dict[str, Style], names: dict[str, str], schema: pl.Schema
) -> Iterator[pl.DataFrame]:
    text_pass = json_files._TextPass(styles, skim=True)
    for frame in _text_frames(text, read, start, end, text_pass):
        named = {str(position): names[key] for position, key in enumerate(text_pass.tallies) if key in names}
        named[reserved.UNPARSED] = reserved.UNPARSED
        columns = [column.alias(named[column.name]) for column in frame.filter(~_IS_BLANK) if column.name in named]
        yield with_schema(pl.DataFrame(columns), schema)
