"""# Statistics

Count, range, mean, nearest-rank quartiles, median and standard deviation. This notebook only reads, and always reads
the original. Numbers held as text are read first.
"""

from lakewash.notebooks.steps.scope import (
    FORMATS,
    KEEP_AS_TEXT,
    MARKERS,
    MISFITS,
    NUMBER_SHAPE,
    NUMERIC_COLUMNS,
    PLAIN_NUMBERS,
    READINGS,
    TIDY,
    UNMASK,
    display,
    run,
    spark,
)
from lakewash.rules.number_verdict import judge_numbers
from lakewash.rules.shapes import CROWD, SHARED_BY
from lakewash.runtime.formats import apply_formats, detect, finite_numbers, number_rule, text_columns
from lakewash.runtime.run import small_table
from lakewash.runtime.spark import figures, materialised, quantiles
from lakewash.runtime.steps import number_sql, read_original

# %%
with run.step():
    table = read_original(run)
    columns = table.columns(NUMERIC_COLUMNS)
    typed = text_columns(run, table, columns, KEEP_AS_TEXT)
    for column in typed:
        table.add(column, TIDY)

# %% [planned]
with run.step():
    apply_formats(run, table, typed, FORMATS, READINGS, MISFITS)

# %% [detecting]
with run.step():
    for column in typed:
        table.add(column, MARKERS | NUMBER_SHAPE)
    verdicts = detect(run, table, typed, judge_numbers)
    typed = list(verdicts)
    for column, verdict in verdicts.items():
        table.add(column, number_rule(verdict, PLAIN_NUMBERS))

# %%
with run.step():
    values = finite_numbers(table, columns, typed)
    rows = materialised(table.rows().select(*values.values()))

    functions = {"count": "count", "min": "min", "max": "max", "mean": "avg", "std": "stddev_samp"}
    ranks = {"q1": (0.25, False), "lower": (0.5, False), "upper": (0.5, True), "q3": (0.75, False)}
    aggregates = {(column, name): f"{functions[name]}({values[column]})" for column in values for name in functions}
    ranked = {(column, name): (values[column], *ranks[name]) for column in values for name in ranks}
    found = quantiles(rows, ranked, also=aggregates)
    for column in values:
        lower, upper = found[column, "lower"], found[column, "upper"]
        found[column, "median"] = None if lower is None else (lower + upper) / 2

# %% [markdown]
# ## The figures
#
# An extreme value may be one person's. Unless `UNMASK` is true, a value is shown only if ten rows are at or below it
# and ten are at or above it, and a mean or deviation only if it is of fifty values.
# %%
with run.step():
    is_safe: dict[tuple[str, str], str] = {}
    for column, value in values.items():
        is_safe |= {(column, name): f"count({value}) >= {CROWD}" for name in ("mean", "std")}
        for name in ("min", "q1", "median", "q3", "max"):
            figure = number_sql(found[column, name])
            is_safe[column, name] = (
                f"least(count_if({value} <= {figure}), count_if({value} >= {figure})) >= {SHARED_BY}"
            )
    hidden = [key for key, safe in figures(rows, is_safe).items() if not (safe or UNMASK)]

    report = []
    for column in values:
        line: dict[str, str | None] = {"column": column}
        for name in ("count", "min", "q1", "median", "mean", "q3", "max", "std"):
            withheld = (column, name) in hidden or found[column, name] is None
            line[name] = None if withheld else str(found[column, name])
        report.append(line | {"hidden": ", ".join(name for owner, name in hidden if owner == column)})
    run.summary["statistics"] = report
    display(small_table(spark, report))
