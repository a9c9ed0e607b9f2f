"""Run a plan on a table: compile it, make the three tables and take every count in one pass, and read the counts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Generic

from lakewash import expr as ex
from lakewash import progress
from lakewash.compiler.append import AppendContext
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.column_stats import SampleStats, describe_sample
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.disclosure import Disclosure, disclosure_of_run
from lakewash.compiler.files import WHOLE_LOAD, Counted, count_metrics, figures_by_file, naming_files
from lakewash.compiler.lineage import Lineage
from lakewash.compiler.metrics import BECOMES, ROWS, Metric
from lakewash.compiler.outputs import has_unique_labels, outputs
from lakewash.compiler.program import Program
from lakewash.compiler.sample import SampledColumn, read_sample, rows_to_set_aside
from lakewash.engines.table import Frame, Query, Table
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.messages import Message, without_advice
from lakewash.plan import Plan
from lakewash.plan.merge import is_merge
from lakewash.reserved import SOURCE_FILE
from lakewash.rules import shapes
from lakewash.rules.file_order import in_order

LONGEST_EXAMPLE = 200
MOST_FILES_LISTED = 20
"""How many files an error lists for one cause. Its `files` has them all."""

Measured = Mapping[Expr, Any]
"""The value of each aggregate, once the table has worked it out."""
ReadSample = Callable[[], tuple[int, Mapping[ColumnState, SampledColumn]]]
"""Returns the size of the run's sample, and its columns."""


@dataclass(frozen=True)
class Outcome(Generic[Frame]):
    """What a run made and counted. Nothing has been committed yet."""

    program: Program
    frames: dict[str, Frame]
    """`cleaned`, `rejects` and `changes`, unless the run was only for its counts."""
    counts: dict[str, int]
    """`rows_in`, `rows_out`, `rows_rejected` and `values_changed`."""
    columns: list[dict[str, Any]]
    """Each written column's entry in the summary."""
    findings: list[Finding]
    """With their examples as they are. `disclosure` gives them as they may be sent."""
    culprits: dict[Finding, dict[str, Finding]]
    """For each of those that stops the run: the files that it is due to, each with its own part of the finding."""
    statistics: dict[str, dict[str, str]]
    """The figures used for `fill` and `outliers`: by column, then by name, as text."""
    keyed: bool
    """Whether `_row` is the key, and not a row number."""
    rejects: dict[str, int]
    """How many rows were rejected for each reason."""
    read_sample: ReadSample
    lineage: Lineage
    """The run's id and time, as the rows have them if the plan asks."""
    describes_values: bool = True
    """Whether the summary describes each column's values."""
    unmask: bool = False
    _disclosures: dict[tuple[ReadSample, bool], Disclosure] = field(default_factory=dict, repr=False, compare=False)
    """By the sample and `unmask`. The copies that `replace` makes share it, since each column takes long to judge."""

    @property
    def disclosure(self) -> Disclosure:
        """How much of each column the report, the summary and messages may show."""
        key = self.read_sample, self.unmask
        if key not in self._disclosures:
            _, columns = self.read_sample()
            self._disclosures[key] = disclosure_of_run(self.program, columns, self.unmask)
        return self._disclosures[key]

    def sample(self) -> SampleStats | None:
        """Describe the columns from the run's sample, if the summary is to do that."""
        if not self.describes_values:
            return None
        rows, columns = self.read_sample()
        return SampleStats(rows=rows, columns=describe_sample(self.program, columns, self.statistics, self.disclosure))

    def stop_if_broken(self) -> None:
        """Raise a DataError that lists the findings whose level is `stop`, if there are any, and names their files."""
        if not any(finding.level == "stop" for finding in self.findings):
            return
        findings = [self.disclosure.finding(finding) for finding in self.findings]
        lines: list[str] = []
        reasons: dict[str, list[str]] = {}
        for finding, shown in zip(self.findings, findings, strict=True):
            if finding.level != "stop":
                continue
            culprits = {file: self.disclosure.finding(own) for file, own in self.culprits.get(finding, {}).items()}
            for file, own in culprits.items():
                reasons.setdefault(file, []).append(" ".join(filter(None, [_error_line(own), _advice_apart(own)])))
            lines += self._error_lines(shown, culprits)
        examples = [example for finding in findings if finding.level == "stop" for example in finding.examples]
        if not self.unmask and any(shapes.is_shape(example) for example in examples):
            lines.append(shapes.HOW_TO_UNMASK)
        error = DataError("\n".join([*lines, "Nothing was written."]))
        error.findings = findings
        error.files = {file: " ".join(reasons[file]) for file in in_order(reasons)}
        raise error

    def _error_lines(self, finding: Finding, culprits: Mapping[str, Finding]) -> list[str]:
        """A line for each file that a stop is due to. A load of one file names it last, if it is a folder's."""
        if culprits and (self.program.file is not None or finding.topic == "overlap"):
            lines = [f"{self.disclosure.name(file)}: {_error_line(own)}" for file, own in culprits.items()]
            if len(lines) > MOST_FILES_LISTED:
                lines[MOST_FILES_LISTED:] = [f"The same holds for {len(lines) - MOST_FILES_LISTED:,} more."]
        elif culprits and SOURCE_FILE in self.program.columns:
            lines = [f"{_error_line(own)} The file is {self.disclosure.name(file)}." for file, own in culprits.items()]
        else:
            lines = [_error_line(finding)]
        advice = _advice_apart(finding)
        return [*lines, advice] if advice else lines


def run(
    table: Table[Frame],
    plan: Plan,
    earlier: AppendContext | None = None,
    *,
    unmask: bool = False,
    counts_only: bool = False,
    sampled: bool = False,
    files: Collection[str] = (),
    refuse_overlap: bool = False,
    lineage: Lineage | None = None,
) -> Outcome[Frame]:
    """Run a plan on a table. A finding that stops the run raises nothing until `Outcome.stop_if_broken`.

    Args:
        table: The source's rows, on either engine.
        plan: What to do with them.
        earlier: The loads that this one is appended to, if there are any.
        unmask: Let findings and reports show values that could point at a person.
        counts_only: Take the counts, but do not make the three tables or describe the columns' values.
        sampled: Describe the values even so.
        files: The names of the load's files. A load that is known to be of one is judged whole, and a stop names it.
        refuse_overlap: Stop if the files repeat each other, as an append does. Builds ask for this on any load.
        lineage: The run's id and time. By default they are new.
    """
    progress.stage("Checking" if counts_only else "Cleaning")
    lineage = lineage or Lineage()
    only_file = next(iter(files)) if len(files) == 1 else None
    try:
        program = compile_plan(
            plan, table.columns, earlier, lineage=lineage.columns(), by_file=not only_file, in_turn=refuse_overlap
        )
    except DataError as error:  # The columns are not the plan's.
        if only_file:
            error.files = {only_file: str(error).rpartition("\n")[0].replace("\n", " ")}
        raise
    keyed = _measure_keyed(table, program)
    tables = outputs(program, ex.lit(keyed), load=earlier.loads + 1 if earlier else 1)
    figures = Figures(program, tables["changes"])

    queries = {} if counts_only else dict(tables)
    describes_values = sampled or not counts_only
    if describes_values or not unmask:  # Masking also needs the sample, to see which columns hold personal data.
        queries["sample"] = [rows_to_set_aside(program.column_states)]
    aggregates = figures.aggregates()
    frames = table.run(queries, aggregates, program.file, figures_by_file(program))
    set_aside = frames.pop("sample", None)
    measured = table.measure({aggregate: aggregate for aggregate in aggregates})  # The pass has worked them out.

    counts = figures.read_counts(measured)
    counted = count_metrics(table, program, measured)
    findings = [_finding_of_load(entry, measured) for entry in counted]
    return Outcome(
        program=program,
        frames=frames,
        counts=counts,
        columns=figures.read_columns(measured),
        findings=findings,
        culprits=dict(zip(findings, _culprits(table, program, counted, only_file), strict=True)),
        statistics=figures.read_statistics(measured),
        keyed=keyed,
        rejects=figures.read_rejects(measured),
        read_sample=_sample_reader(table, program, set_aside, counts["rows_in"]),
        lineage=lineage,
        describes_values=describes_values,
        unmask=unmask,
    )


class Figures:
    """The aggregates that a run needs for its outcome, and how the outcome is read from their values."""

    def __init__(self, program: Program, changes: Query) -> None:
        kept = program.surviving
        self.program = program
        self.rows = {"rows_in": ROWS, "rows_out": ex.count(kept), "rows_rejected": ex.count(~kept)}
        self.changed_values = [ex.count(selection.where) for selection in changes]
        self.quality = {column: _quality_counts(column, kept) for column in program.visible}
        self.rejects = _reject_counts(program)
        self.statistics = {
            (column.name, name): ex.to_text(statistic)
            for column in program.column_states
            if not column.hidden
            for name, statistic in column.statistics.items()
        }

    def aggregates(self) -> list[Expr]:
        """All that the `read_` methods need to have measured."""
        aggregates = [*self.rows.values(), *self.changed_values]
        for counts in self.quality.values():
            aggregates += counts.values()
        aggregates += [*self.rejects.values(), *self.statistics.values()]
        for metric in self.program.metrics:
            aggregates += [
                metric.count if metric.only_if is None else metric.only_if,
                *metric.examples,
                *metric.changes,
            ]
        if self.program.overlap_check:
            aggregates.append(self.program.overlap_check.shares_rows)
        return aggregates

    def read_counts(self, measured: Measured) -> dict[str, int]:
        """The rows in, out and rejected, and the values changed."""
        counts = {name: measured[count] for name, count in self.rows.items()}
        counts["values_changed"] = sum(measured[count] for count in self.changed_values)
        return counts

    def read_columns(self, measured: Measured) -> list[dict[str, Any]]:
        """Each written column's entry in the summary."""
        return [
            {
                "source": column.source,
                "name": column.name,
                "type": _written_type(column),
                "role": self.program.role(column),
                "masked": column.hidden,
                **{name: measured[count] for name, count in counts.items()},
            }
            for column, counts in self.quality.items()
        ]

    def read_statistics(self, measured: Measured) -> dict[str, dict[str, str]]:
        """The statistics to record. A column with no values has none."""
        statistics: dict[str, dict[str, str]] = {}
        for (column, name), statistic in self.statistics.items():
            if measured[statistic] is not None:
                statistics.setdefault(column, {})[name] = measured[statistic]
        return statistics

    def read_rejects(self, measured: Measured) -> dict[str, int]:
        """The rows rejected for each reason that has any."""
        return {reason: measured[count] for reason, count in self.rejects.items() if measured[count]}


def _measure_keyed(table: Table[Any], program: Program) -> bool:
    """Find out whether `_row` can be the key, which decides the columns that are written.

    The statistics are asked for with it, so that they share its pass.
    """
    statistics = {
        f"{column.name} {name}": statistic
        for column in program.column_states
        for name, statistic in column.statistics.items()
    }
    keyed = ex.FALSE if is_merge(program.plan) else has_unique_labels(program)  # A merge's `_row` names one change.
    return bool(table.measure({"keyed": keyed, **statistics})["keyed"])


def _quality_counts(column: ColumnState, kept: Expr) -> dict[str, Expr]:
    """Count a column's missing and invalid values: before, in the rows read, and after, in those kept.

    No value counts as both missing and invalid.
    """
    invalid_before = column.invalid & ~column.missing if column.spec.required else column.invalid
    still_invalid = ex.FALSE
    if column.spec.on_invalid in (None, "flag"):
        flagged = [check.rows for check in column.violations if check.topic not in ("unreadable", "required")]
        still_invalid = ex.any_of(*flagged)
    return {
        "nulls_before": ex.count(column.missing),
        "nulls_after": ex.count(ex.is_null(column.value) & kept),
        "invalid_before": ex.count(invalid_before),
        "invalid_after": ex.count(ex.holds(still_invalid) & kept),
    }


def _reject_counts(program: Program) -> dict[str, Expr]:
    """Count the rows of `_rejects` for each `_reason`."""
    reasons = dict.fromkeys(reason for rows, reason in program.reasons if rows is not ex.FALSE)
    if len(reasons) < 2:  # The count of all rejected rows, which is taken anyway, will do.
        return dict.fromkeys(reasons, ex.count(~program.surviving))
    return {reason: ex.count(ex.eq(ex.case(program.reasons), reason)) for reason in reasons}


def _written_type(column: ColumnState) -> str:
    """The plan's word for a column's type, such as `email`, unless it has none or a mask turns the column into text."""
    if column.spec.type and not column.mask:
        return column.spec.type
    return str(column.shown(column.value).type)


def _finding_of_load(counted: Counted, measured: Measured) -> Finding:
    """The finding for a metric that counted rows. If it is known in which files, the message names them."""
    metric = counted.metric
    files = [file for file in counted.by_file if file != WHOLE_LOAD]
    if files:
        metric = replace(metric, message=naming_files(metric.message, files))
    return _finding(metric, counted.count, measured)


def _culprits(
    table: Table[Any], program: Program, counted: Sequence[Counted], only_file: str | None
) -> list[dict[str, Finding]]:
    """For each metric, the files in which it stops the run, each with a finding that has its own examples."""
    stops = [entry for entry in counted if entry.metric.level == "stop" and entry.by_file]
    examples = {node: node for entry in stops for node in (*entry.metric.examples, *entry.metric.changes)}
    if program.file is None:
        by_file = {node: {WHOLE_LOAD: value} for node, value in table.measure(examples).items()}
    else:
        by_file = table.measure_by(program.file, examples)

    culprits = []
    for entry in counted:
        findings = {}
        for file, count in entry.by_file.items():
            name = file or only_file
            if name and entry.metric.level == "stop":
                findings[name] = _finding(entry.metric, count, {node: by_file[node][file] for node in examples})
        culprits.append(findings)
    return culprits


def _finding(metric: Metric, count: int, measured: Measured) -> Finding:
    """Make the finding for a measured metric. Its two examples may be the same, and are then given once."""
    examples = [measured[example][:LONGEST_EXAMPLE] for example in metric.examples if measured[example] is not None]
    changes = []
    for change in metric.changes:
        if measured[change] is not None:
            before, _, after = measured[change].rpartition(BECOMES)
            changes.append((before[:LONGEST_EXAMPLE] or None, after[:LONGEST_EXAMPLE] or None))
    return Finding(
        metric.column,
        metric.rule,
        count,
        metric.message,
        metric.level,
        examples=tuple(dict.fromkeys(examples)),
        changes=tuple(dict.fromkeys(changes)),
        topic=metric.topic,
    )


def _sample_reader(table: Table[Frame], program: Program, set_aside: Frame | None, rows: int) -> ReadSample:
    """A function that reads the sample from the rows that were `set_aside`, when it is first needed."""

    @cache
    def read() -> tuple[int, Mapping[ColumnState, SampledColumn]]:
        if set_aside is None:
            return 0, {}
        return read_sample(program.column_states, table.holding(set_aside), rows)

    return read


def _error_line(finding: Finding) -> str:
    """A finding as a sentence, with its column, its rows and its examples."""
    column = f"{finding.column}: " if finding.column else ""
    rows = "1 row" if finding.count == 1 else f"{finding.count:,} rows"
    examples = f", such as {' and '.join(map(repr, finding.examples))}" if finding.examples else ""
    message = without_advice(finding.message) if _advice_apart(finding) else finding.message
    return f"{column}{message.removesuffix('.')} ({rows}{examples})."


def _advice_apart(finding: Finding) -> str | None:
    """The advice on an overlap, which is too long to stand before the count of rows, or to repeat for each file."""
    if finding.topic == "overlap" and isinstance(finding.message, Message):
        return f"{finding.message.parameters['advice']}."
    return None
