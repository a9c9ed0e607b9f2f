"""Run translated queries on DuckDB. A chain of queries runs as one, and spills to disk when memory is short.

The database can load no extension, and can open files only in the run's private folder and in those of its tables.
"""

import os
import uuid
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from polars.io.plugins import register_io_source

from lakewash.engines.origins import InMemory, ParquetFiles, Query, origin_of, with_origin
from lakewash.engines.sql.types import NULL, STRING, TIMESTAMP, Type, duckdb_name, duckdb_text, duckdb_type, sql_type
from lakewash.errors import DataError, LakewashError, StorageError, UsageError
from lakewash.files import temporary_folder

MEMORY_VARIABLE = "LAKEWASH_SQL_MEMORY"
DEFAULT_MEMORY = "2GB"
ROW_GROUP_ROWS = 1_000_000
"""Direct Lake reads a table fastest in row groups of at least this many rows."""
LARGE_BYTES = 10_000_000
"""The size of a query's files from which Polars writes its result."""
OVERFLOW = "a value does not fit its type. Cast it to a wider one, or round a decimal before it is multiplied"
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
    "arrow_large_buffer_size": True,
}


class QueryError(DataError):
    """A query met a value that it cannot work with, such as a zero to divide by."""


def lazy_result(query: Query) -> pl.LazyFrame:
    """A query's result as a frame. The query runs whenever the frame is collected."""
    schema = query.translation.schema

    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        for batch in _batches(query, columns or schema.names(), limit):
            yield batch if predicate is None else batch.filter(predicate)

    return with_origin(register_io_source(batches, schema=schema), query)


def collect(query: Query) -> pl.DataFrame:
    """Run a query, and return all its rows."""
    schema = query.translation.schema
    return pl.concat([pl.DataFrame(schema=schema), *_batches(query, schema.names(), None)])


def check_query(query: Query) -> None:
    """Have DuckDB check a query without running it."""
    statement = _Statement(query)
    select = statement.select(query.translation.schema.names(), named=False)
    with statement.connect() as connection:
        connection.sql(select)


def write_parquet(query: Query, file: Path, options: Mapping[str, Any]) -> None:
    """Run a query into one Parquet file. `options` are those of Polars' writer.

    Polars encodes Parquet faster than DuckDB, so it writes a large result, unless it also feeds the query.
    """
    statement, schema = _Statement(query), query.translation.schema
    if statement.reads_large_files:
        columns = [_conformed(pl.nth(i), dtype).alias(name) for i, (name, dtype) in enumerate(schema.items())]
        # An error that crosses Arrow's interface is no more than a text. DuckDB's own writer then meets it again.
        with statement.connect() as connection, suppress(pl.exceptions.PolarsError):
            stream = pl.scan_arrow_c_stream(connection.sql(statement.select(schema.names(), named=False)))
            stream.select(columns).sink_parquet(file, **options)
            return
    entries = ", ".join(f"{duckdb_text(key)}: {duckdb_text(value)}" for key, value in options["metadata"].items())
    _copy_to_parquet(query, file, f"COMPRESSION snappy, ROW_GROUP_SIZE {ROW_GROUP_ROWS}, KV_METADATA {{{entries}}}")


def write_working_file(query: Query, file: Path) -> None:
    """Run a query into a Parquet file for further queries. Plain values are the quickest to write and read."""
    _copy_to_parquet(query, file, "COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0")


def _copy_to_parquet(query: Query, file: Path, options: str) -> None:
    statement = _Statement(query)
    select = statement.select(query.translation.schema.names(), named=True)
    options = f"FORMAT parquet, {options}, USE_TMP_FILE false, WRITE_BLOOM_FILTER false"
    with statement.connect(file) as connection:
        connection.execute(f"COPY ({select}) TO {duckdb_text(str(file.absolute()))} ({options})")


def _batches(query: Query, names: list[str], limit: int | None) -> Iterator[pl.DataFrame]:
    schema = query.translation.schema
    statement = _Statement(query)
    select = statement.select(names, named=False) + ("" if limit is None else f" LIMIT {limit}")
    columns = [_conformed(pl.nth(i), schema[name]).alias(name) for i, name in enumerate(names)]
    with statement.connect() as connection:
        # The query ends before a row leaves, since an error that crosses Arrow's interface is no more than a text.
        connection.execute(f"CREATE TEMPORARY TABLE result AS {select}")
        stream = pl.scan_arrow_c_stream(connection.sql("FROM result"))
        yield from stream.with_columns(columns).select(pl.selectors.by_name(names)).collect_batches(engine="streaming")


def _conformed(column: pl.Expr, dtype: Type) -> pl.Expr:
    return pl.lit(None) if dtype == NULL else column.cast(dtype)


@dataclass
class _Stream:
    """A Polars frame as DuckDB reads it: computed anew, in batches, for each scan."""

    rows: pl.LazyFrame
    failure: Exception | None = None
    """What went wrong in Polars. DuckDB learns only its text."""

    def __arrow_c_schema__(self) -> object:
        return self.rows.collect_schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        watched = register_io_source(self._batches, schema=self.rows.collect_schema())
        batches: Any = watched.collect_batches(lazy=True, engine="streaming")
        return batches.__arrow_c_stream__()

    def _batches(self, *_: object) -> Iterator[pl.DataFrame]:
        try:
            yield from self.rows.collect_batches(engine="streaming")
        except Exception as error:
            self.failure = error
            raise


@dataclass
class _Held:
    """Rows in memory as DuckDB reads them, with no copy. Given a Polars frame itself, it would ask for pyarrow."""

    rows: pl.DataFrame

    def __arrow_c_schema__(self) -> object:
        return self.rows.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__()


class _Statement:
    """One SQL statement for a query and all the queries that it reads, with what they need from outside."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._steps: dict[str, str] = {}
        """The statement's WITH clause: the SQL of each step, by its name."""
        self._streams: dict[str, _Stream] = {}
        self._held: dict[str, _Held] = {}
        self._files: list[Path] = []
        self._result = self._add_query(query)

    @property
    def reads_large_files(self) -> bool:
        """Whether Polars computes none of its input, and it reads enough files that the speed of writing may matter."""
        return not self._streams and sum(path.stat().st_size for path in self._files if path.exists()) > LARGE_BYTES

    def select(self, names: list[str], named: bool) -> str:
        """SQL for those columns of the result. If `named`, they have their own names."""
        schema = self._query.translation.schema
        columns: list[str] = []
        for name in names:
            column = _leaving(f"c{schema.names().index(name)}", schema[name])
            columns.append(f"{column} AS {duckdb_name(name if named else f'__result{len(columns)}')}")
        steps = ", ".join(f"{name} AS {sql}" for name, sql in self._steps.items())
        return f"WITH {steps} SELECT {', '.join(columns)} FROM {self._result}"

    @contextmanager
    def connect(self, *written: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        """Open a database for this statement, and turn its errors into lakewash's."""
        folders = frozenset(path.absolute().parent for path in (*self._files, *written))
        with _database(self._query.scratch, folders) as database, database.cursor() as connection:
            try:
                connection.execute("SET enable_progress_bar = false")
                for name, stream in (self._streams | self._held).items():
                    connection.register(name, stream)
                yield connection
            except duckdb.Error as error:
                failures = (stream.failure for stream in self._streams.values() if stream.failure)
                raise _own_error(next(failures, error)) from None

    def _add_query(self, query: Query) -> str:
        name = f"query{id(query)}"
        if name not in self._steps:
            inputs = [
                f"input{number} AS NOT MATERIALIZED (FROM {self._add_frame(query.inputs[number], positions)})"
                for number, positions in query.translation.columns_read.items()
            ]
            sql = query.translation.sql
            self._steps[name] = f"(WITH {', '.join(inputs)} FROM ({sql}))" if inputs else f"({sql})"
        return name

    def _add_frame(self, rows: pl.LazyFrame, positions: frozenset[int]) -> str:
        """Add a step that gives the columns at those positions of a frame, and return its name."""
        origin = origin_of(rows)
        if isinstance(origin, Query):
            return self._add_query(origin)
        name = f"frame{len(self._steps)}"
        fields = dict(enumerate((column, sql_type(dtype)) for column, dtype in rows.collect_schema().items()))
        wanted = {position: fields[position] for position in sorted(positions) or [0]}
        if isinstance(origin, ParquetFiles) and _can_scan(origin):
            self._files += origin.paths
            paths = ", ".join(duckdb_text(str(path.absolute())) for path in origin.paths)
            files = f"read_parquet([{paths}], hive_partitioning = false, union_by_name = true)"
            # A column that was added to a table after its files were written is in none of them.
            nulls = ", ".join(f"NULL AS {duckdb_name(column)}" for column, _ in wanted.values())
            source = f"(FROM {files} UNION ALL BY NAME SELECT {nulls} WHERE false)"
            columns = [f"{_entering(duckdb_name(column), dtype)} AS c{i}" for i, (column, dtype) in wanted.items()]
        else:
            source = f"{name}_stream"
            # DuckDB cannot read a Polars column that has the type of null.
            sent = [
                pl.nth(i).cast(STRING if dtype == NULL else dtype).alias(f"c{i}") for i, (_, dtype) in wanted.items()
            ]
            if isinstance(origin, InMemory):
                self._held[source] = _Held(origin.rows.select(sent))
            else:
                self._streams[source] = _Stream(rows.select(sent))
            columns = [f"{_entering(f'c{i}', dtype)} AS c{i}" for i, (_, dtype) in wanted.items()]
        self._steps[name] = f"NOT MATERIALIZED (SELECT {', '.join(columns)} FROM {source})"
        return name


def _own_error(error: Exception) -> LakewashError:
    """lakewash's error for one that DuckDB raised, or that Polars raised while it was giving DuckDB rows."""
    match error:
        case LakewashError():
            return error
        case duckdb.OutOfMemoryException():
            return StorageError(f"A query ran out of memory or disk. Set {MEMORY_VARIABLE} higher, such as to 8GB.")
        case duckdb.OutOfRangeException() | duckdb.ConversionException():  # Their messages hold values.
            return QueryError(f"The query failed: {OVERFLOW}.")
        case duckdb.Error() if not isinstance(error, duckdb.IOException):
            return QueryError(f"The query failed: {_cause(error)}.")
    return StorageError(f"A query could not read or write its rows: {_cause(error)}.")


@dataclass(frozen=True)
class _Database:
    """An empty database that spills in `scratch`, and can open files only there and in `folders`."""

    scratch: Path
    folders: frozenset[Path]
    spill: Path
    """The folder that DuckDB makes when it first spills."""
    connection: duckdb.DuckDBPyConnection


_idle_database: deque[_Database] = deque(maxlen=1)
"""The last database that was used. Opening one takes longer than a small query does."""


@contextmanager
def _database(scratch: Path | None, folders: frozenset[Path]) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database that no other query is using. That of the run's last query will do, if it can open those folders."""
    if scratch is None:
        with temporary_folder() as own_scratch, _open_database(own_scratch, folders).connection as connection:
            yield connection
        return
    try:
        last = _idle_database.pop()
    except IndexError:
        last = None
    if last and last.scratch == scratch and folders <= last.folders:
        database = last
    else:
        folders |= last.folders if last and last.scratch == scratch else {scratch.absolute()}
        database = _open_database(scratch, folders)
    yield database.connection
    if database.spill.exists():  # Closing it deletes that folder, and gives the memory back.
        database.connection.close()
    else:
        _idle_database.append(database)


def _open_database(scratch: Path, folders: frozenset[Path]) -> _Database:
    memory = os.environ.get(MEMORY_VARIABLE) or DEFAULT_MEMORY
    spill = scratch.absolute() / f"spill-{uuid.uuid4().hex}"
    try:
        connection = duckdb.connect(config=_SETTINGS | {"memory_limit": memory, "temp_directory": str(spill)})
    except duckdb.Error as error:
        raise UsageError(f"{MEMORY_VARIABLE} must be a size such as 8GB: {_cause(error)}") from None
    allowed = ", ".join(duckdb_text(str(folder)) for folder in folders)
    connection.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; "
        "SET allowed_configs = ['enable_progress_bar']; "
        f"SET allowed_directories = [{allowed}]; SET enable_external_access = false; SET lock_configuration = true"
    )
    return _Database(scratch, folders, spill, connection)


def _can_scan(files: ParquetFiles) -> bool:
    """Whether DuckDB would open exactly these files. It takes a path with a wildcard for a pattern."""
    return bool(files.paths) and not any(set("*?[") & set(str(path.absolute())) for path in files.paths)


def _entering(column: str, dtype: Type) -> str:
    """SQL that gives a stored column the type that it has inside a query."""
    if isinstance(dtype, pl.Datetime):
        return f"make_timestamp(epoch_us({column}))"
    return "NULL" if dtype == NULL else f"CAST({column} AS {duckdb_type(dtype)})"


def _leaving(column: str, dtype: Type) -> str:
    """SQL that gives a result's column the type in which it is stored."""
    if dtype == TIMESTAMP:
        return f"make_timestamptz(epoch_us({column}))"
    return f"CAST({column} AS {duckdb_type(dtype, timestamp='TIMESTAMPTZ')})"


def _cause(error: Exception) -> str:
    """The first line of DuckDB's message."""
    return str(error).strip().partition("\n")[0].removeprefix("Invalid Input Error: ").rstrip(".")[:500]
