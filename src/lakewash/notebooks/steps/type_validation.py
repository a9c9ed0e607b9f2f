"""# Numbers held as text

Each column of text is read as numbers. One whose decimal mark or unit is in doubt, or that holds codes or words that
may mean something, stays text.
"""

from lakewash.notebooks.steps.scope import (
    APPLY_FIX,
    FORMATS,
    KEEP_AS_TEXT,
    MARKERS,
    MISFITS,
    NUMBER_SHAPE,
    NUMERIC_COLUMNS,
    PLAIN_NUMBERS,
    READINGS,
    RESTART,
    TIDY,
    UNMASK,
    display,
    run,
    spark,
)
from lakewash.rules.number_verdict import judge_numbers
from lakewash.runtime.formats import apply_formats, detect, number_rule, text_columns
from lakewash.runtime.run import small_table
from lakewash.runtime.steps import FixTable, count_rows, examples, save_typed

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
    report = []
    for column, verdict in verdicts.items():
        report.append({"column": column} | {name: verdict.settings[name] for name in ("type", "decimal", "unit")})
    display(small_table(spark, report))

# %% [markdown]
# ## Values that are not numbers
# %%
with run.step():
    for (column, condition), count in count_rows(table, typed, ["__changed"]).items():
        run.find(column, "unreadable", count, "not numbers as written")
        display(examples(table, table.sql(column, condition), [column], UNMASK))

# %% [fix]
# It gives the columns their types. A value that is not a number is cleared, and listed in the changes table.
# %%
with run.step():
    if APPLY_FIX:
        save_typed(table, typed)
