"""Read each group of files, propose its plan, and keep its cleaned values for the search for keys and references.

A file that cannot be read is noted, and the others go on.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import mkdtemp

from lakewash import expr as ex
from lakewash import progress
from lakewash.builds.bronze import Bronze, list_bronze
from lakewash.commands.plans import proposal, with_shape
from lakewash.commands.shapes import suggested_ways, to_suggestion
from lakewash.commands.source import OpenSource, on_polars
from lakewash.compiler.compile import compile_plan
from lakewash.discovery.file_groups import FileGroup, find_copies, group_files, join_groups
from lakewash.discovery.folder import Folder
from lakewash.discovery.table import Table
from lakewash.discovery.vocabulary import column_words
from lakewash.engines.table import Selection
from lakewash.errors import DataError, LakewashError, StorageError, UsageError
from lakewash.plan import Plan, Read
from lakewash.plan.reshape import ReshapeSuggestion
from lakewash.readers import reading
from lakewash.readers.formats import extension, filled_sheets
from lakewash.readers.locations import Files
from lakewash.readers.parts import FRONT_MATTER
from lakewash.reserved import ROW, SOURCE_FILE, UNPARSED
from lakewash.rules.file_order import FileName, in_order
from lakewash.rules.hints import words
from lakewash.rules.names import column_name, table_name, unused

_FEWEST_PARTS = 3
"""Two files with the same columns, such as those of issued and received invoices, are often two tables."""
_FEWEST_TELLING_COLUMNS = 3
"""Lists with fewer columns, such as a code and a name, are alike whatever they list."""
_ALL_SHEETS = "*"
_POLARS_PATTERN = re.compile(r"\*|\^.*\$")
_NOT_COLUMNS = (SOURCE_FILE, UNPARSED, ROW)


class _UnlikeFiles(Exception):
    """The files of a group have so few columns in common that they are several tables."""

    def __init__(self, parts: list[list[str]]) -> None:
        self.parts = parts


@dataclass
class FolderReader:
    """Reads a folder's tables. `start` is an empty plan with the user's locale and time zone."""

    folder: Folder
    start: Plan
    scratch: Path
    reshape: bool = False
    """Whether a table that looks untidy takes the first way that is suggested for it."""
    unread: dict[str, str] = field(default_factory=dict)
    """The files and sheets that could not be read, each with the error. That may quote a value."""
    _groups: list[FileGroup] = field(default_factory=list)

    def read(self) -> list[Table]:
        """All the tables, each under a name of its own."""
        copies = find_copies(self.folder.files)
        self.folder.ignored |= {file: f"it is named as a copy of {original}" for file, original in copies.items()}
        self._groups = group_files([file for file in self.folder.files if file not in copies], self.folder.name)
        deltas = [FileGroup(path.rpartition("/")[2], [], path) for path in self.folder.tables]
        tables = [table for group in [*self._groups, *deltas] for table in self._read_group(group)]
        tables = self._join_parts(tables)
        _name_tables(tables)
        return sorted(tables, key=lambda table: table.name)

    def _read_group(self, group: FileGroup) -> list[Table]:
        """The table of a group of files, or one for each of their sheets, or several if their columns are unlike."""
        progress.stage("Reading")
        try:
            bronze = list_bronze(self.folder.place(group.pattern), self.scratch)
            sheets = _sheets(bronze, _names(group))
        except (UsageError, DataError) as error:
            self.unread[group.pattern] = str(error)
            return []
        tables = []
        for sheet in sheets:
            try:
                tables.append(self._read_what_can_be(group, bronze, Read(sheet=sheet)))
            except _UnlikeFiles as unlike:
                return [table for part in _split(group, unlike.parts) for table in self._read_group(part)]
            except (UsageError, DataError) as error:
                self.unread[f"{group.pattern}, sheet {sheet}" if sheet else group.pattern] = str(error)
        tables = self._join_sheets(tables, bronze, sheets)
        for table in tables:
            table.exclude = self._strangers(group, bronze)
        return [table for table in tables if self._is_table(table)]

    def _join_sheets(self, tables: list[Table], bronze: Bronze, sheets: Sequence[str | None]) -> list[Table]:
        """Make one table of a workbook's sheets that have the same columns, such as one for each month."""
        alike = defaultdict(list)
        for table in tables:
            alike[tuple(table.columns)].append(table)
        parts = max(alike.values(), key=len, default=[])
        if len(parts) < 2:
            return tables
        are_periods = not any(FileName.parse(str(table.sheet)).pattern for table in parts)
        if not are_periods and (len(parts) < _FEWEST_PARTS or len(parts[0].columns) < _FEWEST_TELLING_COLUMNS):
            return tables
        others = [sheet for sheet in sheets if sheet and sheet not in [table.sheet for table in parts]]
        try:
            joined = self._read_what_can_be(parts[0].group, bronze, Read(sheet=_ALL_SHEETS, skip=others))
        except (UsageError, DataError):
            return tables
        joined.evidence.append(f"{len(parts):,} sheets have the same columns, so they are read as one table.")
        return [joined, *(table for table in tables if table not in parts)]

    def _read_what_can_be(self, group: FileGroup, bronze: Bronze, read: Read) -> Table:
        """Read a group as one table, reshaped if it looks untidy and that was asked for."""
        names = _names(group) or list(bronze.file_signatures)
        shape = None
        with suppress(UsageError, DataError, _UnlikeFiles):  # Files that the steps do not fit are read as they are.
            shape = self._first_shape(bronze, names, read) if self.reshape else None
            if shape:
                return self._read_table(group, bronze, names, read, shape)
        table = self._read_as_it_is(group, bronze, names, read)
        if shape or table.plan.reshape_suggestions:
            table.questions.append(_about_shape(shape or table.plan.reshape_suggestions[0], was_tried=self.reshape))
        return table

    def _first_shape(self, bronze: Bronze, names: Sequence[str], read: Read) -> ReshapeSuggestion | None:
        with self._open(bronze, names[:1], read) as source:
            return next(map(to_suggestion, suggested_ways(source)), None)

    def _read_as_it_is(self, group: FileGroup, bronze: Bronze, names: Sequence[str], read: Read) -> Table:
        """Read a group, without the files that cannot be read. They stay in its source, for a build to hold back."""
        try:
            return self._read_table(group, bronze, names, read)
        except (UsageError, DataError):
            errors = self._errors(bronze, names, read) if len(names) > 1 else {}
            if len(errors) in (0, len(names)):
                raise
        table = self._read_table(group, bronze, [name for name in names if name not in errors], read)
        table.columns = list(table.sources)  # A build then checks the columns on one file, which may lack the others.
        self.unread |= {_root(group.pattern) + name: error for name, error in errors.items()}
        table.questions.append(f"{len(errors):,} of its files cannot be read. A build holds those back, and says why.")
        return table

    def _errors(self, bronze: Bronze, names: Sequence[str], read: Read) -> dict[str, str]:
        errors = {}
        for name in names:
            try:
                with self._open(bronze, [name], read):
                    continue
            except (UsageError, DataError) as error:
                errors[name] = str(error)
        return errors

    @contextmanager
    def _open(self, bronze: Bronze, names: Sequence[str], read: Read) -> Iterator[OpenSource]:
        try:
            with on_polars(bronze.subset(names), read, Path(mkdtemp(dir=self.scratch))) as source:
                yield source
        except StorageError as error:
            if isinstance(error.__cause__, PermissionError):  # Such as a workbook that someone has open.
                raise UsageError(str(error)) from error
            raise

    def _read_table(
        self, group: FileGroup, bronze: Bronze, names: Sequence[str], read: Read, shape: ReshapeSuggestion | None = None
    ) -> Table:
        start = with_shape(self.start.model_copy(update={"read": read}), shape)
        with self._open(bronze, names, start.read) as as_read:
            source = as_read.reshaped(start.reshape)
            if not source.table.count():
                raise DataError("It has no rows, so its columns' types cannot be told.")
            headers = {
                file: [name for name in columns if name not in _NOT_COLUMNS]
                for file, columns in source.source.columns.items()
            }
            parts = _alike_files(headers)
            if len(parts) > 1:
                raise _UnlikeFiles(parts)
            plan = proposal(source, start).plan
            if read.sheet is None:  # The one sheet of next month's workbook may well have next month's name.
                plan.read = plan.read.model_copy(update={"sheet": None})
            questions = [*_settle_uneven_columns(plan, headers), *_open_questions(plan)]

            program = compile_plan(plan.model_copy(update={"duplicates": None}), source.table.columns)
            states = [state for state in program.visible if state.name not in _NOT_COLUMNS]
            states = [state for state in states if not state.value.type.opaque]
            searched = {state.name: state.source for state in states if state.source in plan.columns}
            searched = {name: header for name, header in searched.items() if not _POLARS_PATTERN.fullmatch(name)}
            values = {state.name if state.name in searched else f" {state.name}": state.value for state in states}
            if not searched:
                raise DataError("It has no column of plain values.")
            if headers:
                values[SOURCE_FILE] = source.table.columns[SOURCE_FILE]
            moved = {
                state.name: ex.count(ex.holds(check.rows))
                for state in states
                for check in state.rewrites
                if check.rule == "offset_day" and not plan.timezone
            }
            height = ex.count(program.surviving)
            query = {"values": [Selection(values, program.surviving)]}
            rows = source.table.run(query, [height, *moved.values()])["values"]
            sheet = None if read.sheet == _ALL_SHEETS else read.sheet
            table = Table(
                name=sheet or group.name,
                group=group,
                plan=plan,
                rows=rows,
                height=source.table.measure({"rows": height})["rows"],
                sources=searched,
                columns=[state.name for state in states],
                files=in_order(headers),
                has_nested=any(state.value.type.opaque for state in program.visible),
                sheet=sheet,
                needs_zone=[name for name, count in source.table.measure(moved).items() if count],
                evidence=[f"Its plan reshapes it by {shape.step_names}: {shape.evidence}."] if shape else [],
                questions=questions,
            )
            if 2 * table.height < source.table.count():
                raise DataError("Most of its rows do not fit its header.")
        plan.timezone = None  # The build file gives it to each run.
        return table

    def _is_table(self, table: Table) -> bool:
        """Whether it is more than a page of notes or a file of settings, and if not, note that."""
        suffix = extension(Path(table.group.pattern))
        is_prose = len(table.sources) == 1 and bool(suffix == ".txt" or table.sheet)
        is_settings = suffix == ".json" and table.height == 1 and not table.group.is_series
        if is_prose or is_settings:
            place = f"{table.group.pattern}, sheet {table.sheet}" if table.sheet else table.group.pattern
            self.folder.ignored[place] = "it holds notes or settings, and no table"
        return not (is_prose or is_settings)

    def _strangers(self, group: FileGroup, bronze: Bronze) -> list[str]:
        """Patterns for the files that a group's glob finds but that are not its own, and for their next ones."""
        if not group.files:
            return []
        own, root = _names(group), _root(group.pattern)
        series = {file: other.pattern for other in self._groups if other.is_series for file in other.files}
        patterns = []
        for name in sorted(bronze.file_signatures.keys() - set(own)):
            pattern = series.get(root + name, "").removeprefix(root)
            is_safe = fnmatchcase(name, pattern) and not any(fnmatchcase(file, pattern) for file in own)
            patterns.append(pattern if is_safe else glob.escape(name))
        return list(dict.fromkeys(patterns))

    def _join_parts(self, tables: Sequence[Table]) -> list[Table]:
        """Make one table of those that have the same columns and a name in common, such as one for each shop."""
        alike = defaultdict(list)
        for table in tables:
            if table.group.files and not table.sheet and len(table.sources) >= _FEWEST_TELLING_COLUMNS:
                alike[frozenset(name.lower() for name in table.sources)].append(table)
        result = list(tables)
        for candidates in alike.values():
            for name, parts in _families(candidates).items():
                is_one_name = len({table.group.name.lower() for table in parts}) == 1
                is_one_folder = len({table.group.pattern.rpartition("/")[0] for table in parts}) == 1
                if len(parts) >= _FEWEST_PARTS or (is_one_name and not is_one_folder):
                    joined = self._read_group(join_groups(name, [table.group for table in parts]))
                    result = [table for table in result if table not in parts] + joined if joined else result
                else:
                    other = parts[0].group.pattern
                    parts[1].questions.append(
                        f"It has the columns of {other}. If they are one table, give it one glob."
                    )
        return result


def _families(tables: Sequence[Table]) -> dict[str, list[Table]]:
    """Tables by the name, the first word or the folder that they share with another."""
    families: dict[str, list[Table]] = {}
    for label in (
        lambda group: group.name.lower(),
        lambda group: next(iter(words(group.name)), ""),
        lambda group: _root(group.pattern).rstrip("/").rpartition("/")[2],
    ):
        labelled = defaultdict(list)
        for table in tables:
            labelled[label(table.group)].append(table)
        found = {name: family for name, family in labelled.items() if name and len(family) > 1}
        families |= found
        tables = [table for table in tables if label(table.group) not in found]
    return families


def _root(pattern: str) -> str:
    """The folders at the start of a glob, from which a source names its files. It is empty or ends in `/`."""
    root = ""
    for part in pattern.split("/")[:-1]:
        if "*" in part or "[" in part:
            break
        root += f"{part}/"
    return root


def _names(group: FileGroup) -> list[str]:
    """A group's files as its source names them."""
    if group.files == [group.pattern]:
        return [group.pattern.rpartition("/")[2]]
    return [file.removeprefix(_root(group.pattern)) for file in group.files]


def _split(group: FileGroup, parts: Sequence[Sequence[str]]) -> Iterator[FileGroup]:
    """The groups for files whose names are alike but whose columns are not. The largest keeps the glob."""
    root = _root(group.pattern)
    largest = max(reversed(parts), key=len)
    for part in parts:
        if part is largest and (len(part) > 1 or FileName.parse(part[0]).has_date):
            yield replace(group, files=[root + name for name in part])
        elif len(part) > 1:
            yield join_groups(group.name, [FileGroup.of_one(root + name) for name in part])
        else:
            yield FileGroup.of_one(root + part[0])


def _alike_files(headers: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Part the files so that each shares with the first of its part over half of the columns of either."""
    parts: dict[frozenset[tuple[str, ...]], list[str]] = {}
    for file, names in headers.items():
        columns = frozenset(column_words(name).subject or (name.lower(),) for name in names)
        alike = (first for first in parts if 2 * len(first & columns) > min(len(first), len(columns)))
        parts.setdefault(next(alike, columns), []).append(file)
    return list(parts.values())


def _sheets(bronze: Bronze, names: Sequence[str]) -> Sequence[str | None]:
    """The sheets to read from workbooks that have several, by the latest of them. None stands for a whole file."""
    suffix = extension(Path(names[-1])) if names else ""
    if suffix not in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return [None]
    latest = in_order(names)[-1]
    files = bronze.subset([latest])
    assert isinstance(files, Files)
    try:
        with reading(latest):
            sheets = filled_sheets(files.paths[latest], latest)
    except LakewashError:  # Reading the file will say what is wrong with it.
        return [None]
    if len(sheets) < 2:
        return [None]
    return [sheet for sheet in sheets if not FRONT_MATTER.fullmatch(sheet)] or sheets


def _settle_uneven_columns(plan: Plan, headers: Mapping[str, Sequence[str]]) -> list[str]:
    """Let a plan load files that differ in some columns. Returns what the user should know of that.

    Two headers become one column only if they mean the same and are read alike. Any other passes through as text.
    """
    layouts = {frozenset(names) for names in headers.values()}
    uneven = [name for name in plan.columns if not all(name in layout for layout in layouts)]
    passing = []
    while uneven:
        name = uneven.pop(0)
        spec = plan.columns[name]
        aliases = [
            other
            for other in uneven
            if _is_same_header(name, other) and plan.columns[other].model_dump() == spec.model_dump()
        ]
        if aliases and all(len(layout & {name, *aliases}) == 1 for layout in layouts):
            spec.aliases = aliases
            plan.note(("columns", name), "each file has just one of these names")
            uneven = [other for other in uneven if other not in aliases]
            gone = aliases
        else:
            passing.append(name)
            gone = [name]
        for other in gone:
            del plan.columns[other]
        plan.suggestions = []  # They may name a column that has gone.
        if plan.duplicates and set(plan.duplicates.key) & set(gone):
            plan.duplicates = plan.duplicates.model_validate({"keep": "all"})
    if not passing:
        return []
    plan.stop_if = plan.stop_if.model_copy(update={"drift": False})
    plan.warn_if = plan.warn_if.model_copy(update={"drift": True})
    return [
        f"Only some files have {', '.join(passing)}. So the plan lets those pass as they are, and warns of drift "
        "where it would stop. If a column was renamed, list it in the plan with its other name under aliases."
    ]


def _is_same_header(name: str, other: str) -> bool:
    """Whether two headers differ only in spelling or language. `importe_2024` is not `importe_2025`."""
    if column_name(name, "snake") == column_name(other, "snake"):
        return True
    are_words = all(re.fullmatch(r"(?:[^\W\d]| )+", header) for header in (name, other))
    return (
        are_words
        and len(words(name)) == len(words(other))
        and column_words(name).subject == column_words(other).subject != ()
    )


def _about_shape(shape: ReshapeSuggestion, was_tried: bool) -> str:
    if was_tried:
        return f"It looks untidy, but {shape.step_names} does not fit all its files: {shape.evidence}."
    return f"It looks untidy, and init --reshape would apply {shape.step_names}: {shape.evidence}."


def _open_questions(plan: Plan) -> list[str]:
    names = [name for name, spec in plan.columns.items() if spec.ambiguous not in (None, "marker", "code")]
    return [f"The data does not settle how to read {', '.join(names)}. See ambiguous in the plan."] if names else []


def _name_tables(tables: Sequence[Table]) -> None:
    """Give each table a name that no other has. A folder's or a workbook's name tells two alike apart."""
    uses = defaultdict(list)
    for table in tables:
        says_nothing = table.sheet and (not FileName.parse(table.sheet).pattern or _is_default_sheet(table.sheet))
        uses[table_name(f"{table.group.name} {table.sheet}" if says_nothing else table.name)].append(table)
    taken: list[str] = []
    for name, alike in uses.items():
        for table in alike:
            outer = table.group.name if table.sheet else _root(table.group.pattern).rstrip("/").rpartition("/")[2]
            table.name = unused(table_name(f"{outer} {name}") if len(alike) > 1 else name, taken)
            table.plan.table = table.name
            taken.append(table.name)


def _is_default_sheet(sheet: str) -> bool:
    return words(sheet) in (["sheet"], ["hoja"], ["folha"], ["planilha"])
