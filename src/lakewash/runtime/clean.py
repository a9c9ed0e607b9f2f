"""What clean.ipynb does around its SQL. Its own cells are in `notebooks/steps/clean.py`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lakewash.errors import DataError, UsageError
from lakewash.expr.quoting import for_column, quoted
from lakewash.reserved import ROW, SOURCE_FILE, UNPARSED
from lakewash.rules.names import safe_name, unused
from lakewash.runtime.append import Append
from lakewash.runtime.relations import INTEGERS
from lakewash.runtime.run import NotebookRun
from lakewash.runtime.spark import figures
from lakewash.runtime.spark_relations import as_sql

Check = tuple[Any, ...]
"""The columns that it is for, its rule, its level and its message, and then SQL for one or more counts.

If the columns come in a dictionary, it has the type that `@type` stands for in each one's message.
"""
Conversion = Callable[[str, str, str], str]
"""Gives SQL that converts a column, from its name, its actual type and the type that is wanted."""


class CleanRun(NotebookRun):
    """One run of clean.ipynb. Its refusals name the notebook's parameters in place of the command's options."""

    @contextmanager
    def step(self) -> Iterator[None]:
        with super().step():
            try:
                yield
            except (DataError, UsageError) as error:
                self.summary["status"] = "stopped"
                message = str(error).replace("--append", "load: append in the plan").replace("--table", "OUTPUT_NAME")
                error.args = (message.replace("--replace", "REPLACE = True").replace("--purge", "PURGE = True"),)
                raise


def match_columns(rows: DataFrame, expected: Mapping[str, str], allow_new: bool, convert: Conversion) -> DataFrame:
    """The rows with the plan's columns under the names and types that the SQL was made for."""
    spellings = {spelling.lower(): name for name in expected for spelling in (safe_name(name), name)}
    rows = rows.toDF(*(name if name in expected else spellings.get(name.lower(), name) for name in rows.columns))
    if UNPARSED in rows.columns and UNPARSED not in expected:
        raise DataError(f"The table has lines that did not fit, in {UNPARSED}. Generate this notebook again from it.")
    types = dict(rows.dtypes)
    refused = [] if allow_new else [name for name in types if name not in (*expected, SOURCE_FILE, ROW)]
    problems = [f"The column {name} is in the plan but not in the source." for name in expected if name not in types]
    problems += [f"The column {name} is in the source but not in the plan." for name in refused]
    if problems:
        raise DataError(" ".join(problems))
    for name, wanted in expected.items():
        if wanted not in (types[name], "any"):
            rows = rows.withColumn(name, F.expr(convert(name, types[name], wanted)))
    return rows


def to_text(name: str, actual: str, wanted: str) -> str:
    """SQL that converts a column of whole numbers or booleans, where text is wanted. Any other stops the run."""
    if wanted != "string" or actual not in (*INTEGERS, "boolean"):
        raise DataError(f"The column {name} is {actual}, but this notebook expects {wanted}. Generate it again.")
    return f"CAST({quoted(name)} AS STRING)"


def to_expected_type(name: str, actual: str, wanted: str) -> str:
    """SQL that converts a column whose type is not quite the one expected, where nothing can be misread."""
    text = f"CAST({quoted(name)} AS STRING)"
    if wanted == "bigint" and actual in INTEGERS:
        return f"CAST({quoted(name)} AS BIGINT)"
    if wanted == "plain" and actual.startswith(("float", "double", "decimal")):
        return f"IF({text} RLIKE '[.][0-9][0-9][0-9]$', concat({text}, '0'), {text})"  # 1.234 would be ambiguous.
    return text if wanted == "plain" else to_text(name, actual, wanted)


def as_one_value(names: Sequence[str]) -> str:
    """SQL for those columns as one value, which is null where they are all blank."""
    filled = " OR ".join(f"trim(CAST({quoted(name)} AS STRING)) <> ''" for name in names) or "false"
    return f"IF({filled}, struct({', '.join(quoted(name) for name in names) or 0}), NULL)"


def for_columns(columns: Collection[str], rule: Mapping[str, str]) -> dict[str, str]:
    """A copy of a rule's working columns for each of the source columns."""
    return {for_column(column, name): for_column(column, sql) for column in columns for name, sql in rule.items()}


def run_checks(run: NotebookRun, rows: DataFrame, checks: Sequence[Check], also: Mapping[Any, str]) -> dict[Any, Any]:
    """Report each check that counts some rows. The same pass works out `also`, whose results it returns."""
    counts: dict[tuple[str, str, str, str, str], str] = {}
    for columns, rule, level, message, *queries in checks:
        for name in columns:
            text = message.replace("@type", columns[name]) if isinstance(columns, dict) else message
            counts |= {(name, rule, level, text, sql): for_column(name, sql) for sql in queries}
    results = figures(rows, {**also, **counts})
    for column, rule, level, message, sql in sorted(counts):
        run.find(column or None, rule, results[column, rule, level, message, sql], message, level)
    return results


def with_unplanned(columns: Mapping[str, str], names: Mapping[str, Any], unplanned: Collection[str]) -> dict[str, str]:
    """A table's columns in the source's order, with those that the plan leaves out passed through.

    `names` has the output name of each source column, or None for one that is dropped.
    """
    ordered: dict[str, str] = {}
    for source, name in names.items():
        if source in unplanned:
            ordered[unused(name, [*columns, *ordered])] = quoted(source)
        elif name in columns:
            ordered[name] = columns[name]
    return ordered | dict(columns)


def key_label_sql(texts: Sequence[str]) -> str:
    """SQL for the `_row` that a key makes, from SQL for the text of each of its columns."""
    if len(texts) == 1:
        return texts[0]
    escaped = [f"replace(replace({text}, '\\\\', '\\\\\\\\'), '|', '\\\\|')" for text in texts]
    return f"concat_ws('|', {', '.join(escaped)})"


def first_load_statistics(append: Append | None, statistics: Mapping[str, tuple[str, str, str]]) -> dict[str, str]:
    """Working columns that hold the first load's statistics, given the column, name and type of each."""
    first = append.first_statistics() if append else {}
    return {
        working_column: as_sql(first[column][name], dtype)
        for working_column, (column, name, dtype) in statistics.items()
        if name in first.get(column, {})
    }
