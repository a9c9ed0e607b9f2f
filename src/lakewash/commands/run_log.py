"""The run log: what each table's run did, told to `logging` as it happens and kept in two Delta tables at the end.

All of it is made to be sent. It holds no value from a table, no file's name and no error's text, whatever `--unmask`
says. A failure to read or write it is logged, and never changes how a job ends.
"""

import datetime as dt
import os
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import polars as pl

from lakewash import expr as ex
from lakewash.commands import stop_report
from lakewash.commands.artifacts import Reporter
from lakewash.commands.history_limits import Dates, History, Volume, newest_findings
from lakewash.commands.source import OpenSource
from lakewash.commands.strict import ALERTING_LEVELS
from lakewash.commands.summary import MERGE_COUNTS, Summary, all_findings, empty_summary
from lakewash.compiler.disclosure import Disclosure
from lakewash.compiler.execution import Outcome
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import Table
from lakewash.errors import DataError, LakewashError, PlanError, StorageError, UsageError
from lakewash.findings import Finding
from lakewash.messages import Message, Value, translate
from lakewash.places import default_lakehouse
from lakewash.plan import Plan
from lakewash.progress import logger
from lakewash.readers.locations import is_url
from lakewash.reserved import SOURCE_FILE
from lakewash.rules import names
from lakewash.rules.personal import looks_personal
from lakewash.runtime.records import run_id
from lakewash.runtime.state import Record
from lakewash.storage.factory import Destination, SourcePlace, open_store
from lakewash.storage.lakehouse import home_of
from lakewash.storage.log_tables import FINDINGS, RUNS, LogTables, Row
from lakewash.storage.store import Store
from lakewash.version import VERSION

TREND_RUNS = 29
"""How many earlier runs a summary holds for the report's trend."""
_COUNTS = ("rows_in", "rows_out", "rows_rejected", "values_changed", *MERGE_COUNTS)
_LONGEST_TEXT = 1000
_WITHHELD = "…"
_FILE_PARAMETERS = ("file", "files", "other")
"""The parameters in which messages name files."""
_FILE_OR_QUOTE = re.compile(r"""[/\\"]|\S\.\w|(?<!\w)'""")
_REASONS: dict[type[BaseException], str] = {
    DataError: "the data broke a limit, or no longer fits the plan",
    PlanError: "the plan or the build file is wrong",
    UsageError: "the command, the source or the table cannot be used",
    StorageError: "reading or writing failed",
    OSError: "reading or writing failed",
    KeyboardInterrupt: "it was interrupted",
}
"""What the log says in place of an error's own message, which may quote a value. The first class that fits counts."""


def now() -> dt.datetime:
    """The time by which runs are logged and gaps are measured."""
    return dt.datetime.now(dt.UTC)


class RunLog:
    """The log of one job, a clean or a build. It is written when its `with` block ends, however that ends.

    Without `write`, as for a check, it is only read. With a `report`, each silver table that its data stops gets one.
    """

    def __init__(self, command: str = "", write: bool = False, report: Reporter | None = None) -> None:
        self.command = command
        self.write = write
        self.report = report
        self.stop_reports: dict[str, str] = {}
        """The path or URL of the report of each table that has stopped or held files back."""
        self.job_id = run_id()
        self._runs: dict[str, TableRun] = {}
        self._recent: dict[str, dict[str, list[Row]]] = {}
        """The earlier runs of each table, by the place of the log that they were read from."""

    def add(self, name: str, kind: str, store: Store[Any] | None = None) -> "TableRun":
        """Enter a table that this job is to run."""
        self._runs[name] = TableRun(name, kind, store, self)
        return self._runs[name]

    def run_of(self, name: str) -> "TableRun":
        """The run of a table. For one that was not added, it does nothing."""
        return self._runs.get(name) or TableRun(name)

    def earlier_runs(self, store: Store[Any]) -> list[Row]:
        """The latest runs of a store's table before this job, the oldest first. Each log is read once."""
        tables = LogTables(store)
        if tables.where not in self._recent:
            self._recent[tables.where] = {}
            with _reporting_failure("read the run log, so volume and freshness are not measured against it"):
                self._recent[tables.where] = tables.recent_runs(store.target.name if len(self._runs) == 1 else None)
        return self._recent[tables.where].get(store.target.name, [])

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with _reporting_failure("write the run log"):
            self._finish_the_rest(error)
            if self.write:
                self._save()

    def _finish_the_rest(self, error: BaseException | None) -> None:
        """Give the job's error to the run that was under way or, if none was, to all those that had yet to run."""
        waiting = [run for run in self._runs.values() if not run.status]
        under_way = [run for run in waiting if run.has_started]
        for run in waiting:
            if run in under_way or (error and not under_way):
                run.finish(error=error)
            elif error:
                run.finish("held_back")

    def _save(self) -> None:
        by_log: dict[str, list[TableRun]] = defaultdict(list)
        logs: dict[str, LogTables] = {}
        for run in self._runs.values():
            if run.store and run.status:
                log = LogTables(run.store)
                logs[log.where] = log
                by_log[log.where].append(run)
        for where, runs in by_log.items():
            with _reporting_failure("write the run log"):
                # A mistyped command must not make a lakehouse, only to log that it was refused.
                if logs[where].has_lakehouse or any(run.status == "stopped" for run in runs):
                    logs[where].append(RUNS, [run.row() for run in runs], self.job_id)
                    logs[where].append(FINDINGS, [row for run in runs for row in run.finding_rows()], self.job_id)


@dataclass(frozen=True)
class _Attempt:
    """A load that has been measured, and may or may not be committed."""

    findings: Sequence[Finding]
    appended: bool
    files: int
    new_files: int
    rows_in: int
    measured: stop_report.MeasuredLoad | None
    """What its report needs, should it stop."""

    @property
    def stops(self) -> list[Finding]:
        """The findings that stop it, other than those for which a build cleans all the files again."""
        return [found for found in self.findings if found.level == "stop" and found.topic != "needs_all_files"]


@dataclass(eq=False)
class TableRun:
    """One run of one table. A silver table's may take several loads. One that is in no `log` does nothing.

    Call `start`, then `measured` and `committed` for each load or else `nothing_new`, and then `finish`.
    """

    name: str = ""
    kind: str = ""
    store: Store[Any] | None = None
    log: RunLog | None = None
    status: str = field(default="", init=False)
    """Empty until the run has finished."""
    source: str = field(default="", init=False)
    """The path that a clean was given, for the report of one that stops before it has read anything."""

    def __post_init__(self) -> None:
        self.has_started = False
        self._key = secrets.token_hex(8)
        self._started_at = now()
        self._clock = time.monotonic()
        self._seconds = 0.0
        self._reason = ""
        self._disclosure = Disclosure({})
        self._file_names: set[str] = set()
        self._held_files: Collection[str] = ()
        self._uncommitted: list[_Attempt] = []
        self._loads: list[_Attempt] = []
        self._record: Record | None = None
        self._findings: list[Finding] = []
        self._figures: dict[str, int | None] = dict.fromkeys([*_COUNTS, "table_rows", "held_files"])

    def start(self) -> None:
        """Start the run's clock."""
        self.has_started = True
        self._started_at, self._clock = now(), time.monotonic()

    def opened(self, name: str, store: Store[Any]) -> None:
        """Note the table's name and store, which a clean knows only once its source is open."""
        self.name, self.store = name, store

    def decided(self, action: str, reason: str = "", held_files: Collection[str] = ()) -> None:
        """Note what a build decided to do with the table, and why. The reason for a stop comes from its error."""
        self._held_files = held_files
        self._reason = "" if action == "stop" else _sendable_reason(self._disclosure.text(reason))
        logger.info("%s: %s%s", self.name, action, f" ({self._reason})" if self._reason else "")

    def measured(
        self,
        source: OpenSource,
        outcome: Outcome[Any],
        last_record: Record | None,
        new_files: Collection[str],
        appended: bool,
    ) -> Outcome[Any]:
        """Return a load's outcome with the findings on its volume and freshness, before it is committed.

        Args:
            source: What the load read.
            outcome: What the plan made of it.
            last_record: The record of the table's last load, if it has had one.
            new_files: Those of the source's files that the load read, and that the table did not have.
            appended: Whether the load adds to the table's rows, and does not replace them.
        """
        if self.log is None:
            return outcome
        plan, history = outcome.program.plan, self._history()
        self._file_names.update(source.source.parts)
        files = len(new_files) if appended else len(source.source.parts)
        load = Volume(history.now, outcome.counts["rows_in"], files)
        culprits = self._measure_volume(history, plan, source.table, load, new_files, appended)
        findings = list(culprits)
        if not self._loads:
            findings += history.stale_findings(plan, bool(new_files), _time_of(last_record))
        candidates: list[Callable[[], Dates]] = [lambda: _new_dates(source, outcome)]
        if appended:
            candidates.append(self._loaded_dates)
        findings += newest_findings(plan, history.now, candidates)
        if findings:
            stops = {finding: blamed for finding, blamed in culprits.items() if finding.level == "stop"}
            outcome = replace(outcome, findings=[*outcome.findings, *findings], culprits=outcome.culprits | stops)

        if self.log.write or self.log.report or not outcome.unmask:  # An unmasked check has no sample to mask by.
            self._disclosure = (replace(outcome, unmask=False) if outcome.unmask else outcome).disclosure
            sendable = [self._sendable(finding) for finding in all_findings(source.source, outcome)]
            measured = stop_report.MeasuredLoad.of(source.source, outcome, last_record) if self.log.report else None
            self._uncommitted.append(_Attempt(sendable, appended, files, len(new_files), load.rows, measured))
        return outcome

    def committed(self, record: Record, summary: Summary) -> None:
        """Note that the load last measured was committed, and give its summary the trend and the files held back."""
        if self.log is None:
            return
        if self._uncommitted:
            load = self._uncommitted.pop()
            later = self._further(load.findings, [Finding(**finding) for finding in summary["findings"]])
            # A merge finds more as it is applied.
            self._loads.append(replace(load, findings=[*load.findings, *later], measured=None))
        self._record = record
        counts: Mapping[str, Any] = summary
        for name in counts.keys() & _COUNTS:
            self._figures[name] = (self._figures[name] or 0) + counts[name]
        self._add_context(summary)

    def nothing_new(self, plan: Plan | None, last_record: Record | None) -> list[Finding]:
        """Return the findings on the freshness of a table that has nothing to load. Raises if one of them stops it."""
        if self.log is None or plan is None:
            return []
        history = self._history()
        findings = history.stale_findings(plan, has_new_data=False, unlogged_load=_time_of(last_record))
        findings += newest_findings(plan, history.now, [self._loaded_dates])
        self._findings = [self._sendable(finding) for finding in findings]
        stops = [finding for finding in findings if finding.level == "stop"]
        if stops:
            error = DataError("\n".join([*(f"{_with_column(finding)}." for finding in stops), "Nothing was written."]))
            error.findings = findings
            raise error
        return findings

    def finish(
        self,
        status: str | None = None,
        *,
        rows: int | None = None,
        findings: Sequence[Finding] = (),
        error: BaseException | None = None,
        held_files: Collection[str] = (),
    ) -> None:
        """End the run. Without a `status`, it follows from the error or from what was committed.

        `rows` are those that the table now has. Of `findings`, those that a load has already given are left out.
        """
        self._seconds = round(time.monotonic() - self._clock, 3) if self.has_started else 0.0
        self.status = status or self._status_of_loads()
        self._held_files = held_files
        self._gather_findings(findings, error)
        stops = "; ".join(dict.fromkeys(_with_column(found) for found in self._findings if found.level == "stop"))
        if self.status == "held_back":
            self._reason = "another table stopped"
        elif error:
            self.status = error.status if isinstance(error, LakewashError) else "failed"
            self._reason = stops or _reason_for(error)
        elif held_files:
            self._reason = f"files were held back: {stops}" if stops else "files were held back"
        if error and self._uncommitted and not self._loads:
            self._figures["rows_in"] = self._uncommitted[-1].rows_in
        if rows is None and self._loads and not self._loads[-1].appended:
            rows = self._figures["rows_out"]
        self._figures["table_rows"] = None if error or self.status == "held_back" else rows
        self._figures["held_files"] = len(held_files)
        self._tell_logger(has_failed=bool(error or held_files))
        if self.kind == "silver" and (isinstance(error, DataError) or held_files):
            with _reporting_failure("write the report of the stop"):
                self._save_stop_report(error)

    def row(self) -> Row:
        """The run's row in `lakewash_runs`."""
        load_type = None
        if self._loads:
            load_type = "incremental" if self._loads[0].appended else "full"
        return {
            "run_key": self._key,
            "job_id": self.log and self.log.job_id,
            "load_id": self._record and self._record.run,
            "command": self.log and self.log.command,
            "started_at": self._started_at,
            "run_date": self._started_at.date(),
            "seconds": self._seconds,
            "table_name": self.name,
            "kind": self.kind,
            "status": self.status,
            "reason": self._reason[:_LONGEST_TEXT] or None,
            "load_type": load_type,
            "files": sum(load.files for load in self._loads),
            "new_files": sum(load.new_files for load in self._loads),
            **self._figures,
            "findings": len(self._findings),
            "warnings": sum(finding.level in ALERTING_LEVELS for finding in self._findings),
            "lakewash_version": VERSION,
        }

    def finding_rows(self) -> Iterator[Row]:
        """The run's rows in `lakewash_findings`. Pages and dashboards show them, so they are in plain words."""
        for finding in self._findings:
            english = translate(finding.message_id, finding.parameters, "en", plainly=True) or finding.message
            spanish = translate(finding.message_id, finding.parameters, "es", plainly=True) or finding.message
            yield {
                "run_key": self._key,
                "run_date": self._started_at.date(),
                "table_name": self.name,
                "column_name": finding.column,
                "rule": finding.rule,
                "level": finding.level,
                "occurrences": finding.count,
                "message": english[:_LONGEST_TEXT],
                "message_es": spanish[:_LONGEST_TEXT],
            }

    def _add_context(self, summary: Summary) -> None:
        """Give a summary what no one load knows: the table's earlier runs, and the files that were held back."""
        summary["trend"] = [_trend_entry(run) for run in self._history().runs[-TREND_RUNS:]]
        summary["held_files"] = [self._disclosure.name(name) for name in self._held_files]

    def _save_stop_report(self, error: BaseException | None) -> None:
        """Write the report on the load that an error ended or, for files held back, on the first that they stopped."""
        if not (self.log and self.log.report and self.store):
            return
        attempts = self._uncommitted[-1:] if error else [load for load in self._uncommitted if load.stops]
        measured = attempts[0].measured if attempts else None
        summary = (
            measured.summary(self.name, self.store) if measured else empty_summary("stopped", self.name, self.source)
        )
        summary["run"] = self.log.job_id
        stop_report.add_stops(summary, self._findings, error)
        self._add_context(summary)
        name = stop_report.file_name(self.log.job_id)
        self.log.stop_reports[self.name] = self.store.write_text(stop_report.FOLDER, name, self.log.report(summary))

    def _measure_volume(
        self, history: History, plan: Plan, table: Table[Any], load: Volume, new_files: Collection[str], appended: bool
    ) -> dict[Finding, dict[str, Finding]]:
        """Return the findings on a load's volume, each with the files that it is due to, as `Outcome.culprits` is."""
        if not load.files:
            return {}
        whole_run = load
        if appended:  # A load that is tried again without its bad files is not small for the lack of them.
            arrived = max([load.files, *(attempt.new_files for attempt in self._uncommitted)])
            whole_run = Volume(load.time, load.rows * arrived // load.files, arrived)
        findings = history.volume_findings(plan, whole_run, appended)
        if findings:
            return {finding: dict.fromkeys(new_files, finding) if len(new_files) == 1 else {} for finding in findings}
        if not (appended and load.files > 1 and SOURCE_FILE in table.columns and history.is_catching_up(load.files)):
            return {}
        counted = table.tally({"files": table.columns[SOURCE_FILE]})["files"]  # This takes a pass.
        small = history.small_files(plan, {file: counted[file] for file in new_files})
        if not small:
            return {}
        worst = next(iter(small.values()))
        return {worst: {file: finding for file, finding in small.items() if finding.level == worst.level}}

    def _history(self) -> History:
        return History(self.log.earlier_runs(self.store) if self.log and self.store else [], now())

    def _loaded_dates(self) -> Dates:
        assert self.store, "A table with loaded rows has a store."
        table = _on_its_engine(self.store.rows("cleaned"))
        return Dates(table, table.columns)

    def _status_of_loads(self) -> str:
        if self._record is None:
            return "checked" if self._uncommitted else "unchanged"
        if not (self._loads and self._loads[-1].appended):
            return "written"
        return "appended" if self._figures["rows_inserted"] is None else "merged"

    def _gather_findings(self, others: Sequence[Finding], error: BaseException | None) -> None:
        """Collect the findings of the loads, of what kept any from being committed, and those of the caller."""
        self._findings += [finding for load in self._loads for finding in load.findings]
        if self._held_files:
            self._findings += dict.fromkeys(stop for load in self._uncommitted for stop in load.stops)
        elif self._uncommitted and (error or self.status == "checked"):
            self._findings += self._uncommitted[-1].findings
        if isinstance(error, DataError):
            others = [*others, *error.findings]
        self._findings += self._further(self._findings, others)

    def _further(self, known: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
        """Those of the findings that are not yet known, as they may be sent."""
        rules = {finding.rule for finding in known}
        return list(dict.fromkeys(self._sendable(finding) for finding in findings if finding.rule not in rules))

    def _sendable(self, finding: Finding) -> Finding:
        """The finding with no value at all, so that masking a column later leaves nothing here to purge."""
        parameters = finding.parameters
        if isinstance(finding.message, Message):
            without_values = finding.message.with_texts(lambda text: _WITHHELD if isinstance(text, Value) else text)
            parameters = without_values.plain_parameters()
        parameters = self._sendable_parameters(parameters)
        return replace(
            finding,
            column=finding.column and self._disclosure.name(finding.column),
            message=translate(finding.message_id, parameters, "en") or self._disclosure.text(str(finding.message)),
            parameters=parameters,
            examples=(),
            changes=(),
        )

    def _sendable_parameters(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """A message's parameters, and those of the messages inside it, with no file's name."""
        sendable = dict(parameters)
        for name, parameter in parameters.items():
            if isinstance(parameter, Mapping):
                sendable[name] = {**parameter, "parameters": self._sendable_parameters(parameter["parameters"])}
            elif isinstance(parameter, str):
                is_file = name in _FILE_PARAMETERS or parameter in self._file_names
                sendable[name] = _WITHHELD if is_file else self._disclosure.text(parameter)
        return sendable

    def _tell_logger(self, has_failed: bool) -> None:
        for finding in self._findings:
            if finding.level in ALERTING_LEVELS:
                logger.warning("%s: %s (%s)", self.name, _with_column(finding), f"{finding.count:,}")
        figures = [f"{name}={figure}" for name, figure in self._figures.items() if figure]
        details = ", ".join([*figures, f"{self._seconds:.2f} s"])
        if has_failed:
            logger.warning("%s: %s (%s): %s", self.name, self.status, details, self._reason)
        else:
            logger.info("%s: %s (%s)", self.name, self.status, details)


@contextmanager
def logged_clean(location: object, out: str | None, table: str | None, report: Reporter | None) -> Iterator[TableRun]:
    """Log the clean that the block makes, also if its source cannot be opened. `table` is the name, if one is given.

    If its data stops it, the error says where its `report` is. Without a `report`, as for a check, nothing is written.
    """
    path = os.fspath(location) if isinstance(location, str | os.PathLike) else None
    is_of_the_log = path is not None and not {RUNS, FINDINGS}.isdisjoint(Path(path).parts)  # A source is never changed.
    with RunLog("clean", report is not None and not is_of_the_log, report) as log:
        run = log.add(table or _name_from_path(path), "silver")
        run.source = path or ""
        run.start()
        try:
            yield run
        except Exception as error:
            if run.store is None and report:
                with suppress(LakewashError, OSError, ValueError):  # Then there is no lakehouse to log in.
                    run.store = _store_of_unopened(path, out, run.name)
            with _reporting_failure("write the run log"):
                run.finish(error=error)
            if run.name in log.stop_reports:
                stop_report.point_to_report(error, log.stop_reports[run.name])
            raise


def _name_from_path(path: str | None) -> str:
    return names.table_name(Path(path).stem) if path else "frame"


def _store_of_unopened(path: str | None, out: str | None, name: str) -> Store[Any]:
    """The store that a source would have been cleaned into, as far as its path tells."""
    local = [Path(path).expanduser().resolve()] if path and not is_url(path) else []
    home, schema = home_of(local[0]) if local else (None, None)
    destination = Destination(out or str(home or default_lakehouse()), name, schema)
    return open_store(destination, Path(), [SourcePlace(path or "", local)])


@contextmanager
def _reporting_failure(task: str) -> Iterator[None]:
    """Log any failure in the block, and go on. A load that was committed, or its own error, matters more."""
    try:
        yield
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        logger.error("Could not %s. %s", task, cause[:_LONGEST_TEXT])


def _reason_for(error: BaseException) -> str:
    reasons = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
    return next(reasons, f"an unexpected {type(error).__name__}")


def _sendable_reason(reason: str) -> str:
    """A decision's reason or, if that could name a file or quote a value, only its first clause, such as `2 files`.

    Files can be named after people, and nothing shows where such a name starts.
    """
    first_clause, _, _ = reason.partition("; ")
    safe = (text for text in (reason, first_clause) if not (_FILE_OR_QUOTE.search(text) or looks_personal(text)))
    return next(safe, "")


def _with_column(finding: Finding) -> str:
    message = finding.message.removesuffix(".")
    return f"{finding.column}: {message}" if finding.column else message


def _time_of(record: Record | None) -> dt.datetime | None:
    """When a load was made, from its id. A notebook's caller may have given it an id of another form."""
    try:
        return dt.datetime.strptime(record.run[:16], "%Y%m%dT%H%M%S%z") if record else None
    except ValueError:
        return None


def _trend_entry(run: Row) -> dict[str, Any]:
    figures = {name: run[name] for name in ("rows_in", "rows_rejected", "warnings", "held_files")}
    return {"started_at": run["started_at"].isoformat(timespec="seconds"), "status": run["status"], **figures}


def _new_dates(source: OpenSource, outcome: Outcome[Any]) -> Dates:
    program = outcome.program
    columns: dict[str, ex.Expr] = {column.name: column.value for column in program.visible if not column.hidden}
    return Dates(source.table, columns | program.added, program.surviving)


def _on_its_engine(rows: Any) -> Table[Any]:
    if isinstance(rows, pl.LazyFrame):
        return PolarsTable(rows)
    from lakewash.engines.spark import SparkTable

    return SparkTable(rows)
