"""# Outliers

Values outside `[Q1 - k·IQR, Q3 + k·IQR]`, where k is `IQR_MULTIPLIER`. A column needs at least four values. The
quartiles of fewer than fifty could point at a person, so their bounds are shown only if `UNMASK` is true.
"""

from lakewash.notebooks.steps.scope import (
    APPLY_FIX,
    FORMATS,
    IQR_MULTIPLIER,
    KEEP_AS_TEXT,
    MARKERS,
    MISFITS,
    NUMBER_SHAPE,
    NUMERIC_COLUMNS,
    OUTLIERS,
    PLAIN_NUMBERS,
    READINGS,
    RESTART,
    TIDY,
    UNMASK,
    display,
    run,
)
from lakewash.rules.number_verdict import judge_numbers
from lakewash.rules.shapes import CROWD
from lakewash.runtime.formats import apply_formats, detect, finite_numbers, number_rule, text_columns
from lakewash.runtime.spark import figures, materialised, quantiles
from lakewash.runtime.steps import FixTable, examples, flag_name, number_sql

# %%
with run.step():
    table = FixTable(run, RESTART)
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
    ranked = {(column, share): (value, share, False) for column, value in values.items() for share in (0.25, 0.75)}
    counts = {column: f"count({value})" for column, value in values.items()}
    found = quantiles(materialised(table.rows().select(*values.values())), ranked, also=counts)
    for column in values:
        quartiles = {"__q1": number_sql(found[column, 0.25]), "__q3": number_sql(found[column, 0.75])}
        table.add(column, quartiles | {"__k": f"{float(IQR_MULTIPLIER)}BD", "__count": str(found[column])} | OUTLIERS)

    totals = {"outliers": "count_if(__outlier)", "low": "max(__low)", "high": "max(__high)"}
    wanted = {(column, name): table.sql(column, sql) for column in values for name, sql in totals.items()}
    found |= figures(table.rows(), wanted)
    for column in values:
        run.find(column, "outlier", found[column, "outliers"], "outliers", "info")
        if UNMASK or found[column] >= CROWD:
            print(f"{column}: from {found[column, 'low']} to {found[column, 'high']}")
        display(examples(table, table.sql(column, "__outlier"), [column], UNMASK))

# %% [fix]
# It adds `COLUMN_outlier_flag`. No row is removed, and no value changes.
# %%
with run.step():
    if APPLY_FIX:
        flags = {flag_name(table, column, "outlier_flag"): table.sql(column, "__outlier") for column in values}
        table.save(flags)
