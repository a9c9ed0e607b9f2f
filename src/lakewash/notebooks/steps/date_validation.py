"""# Dates

Each column of text is read as dates. One whose order of day and month is in doubt, or that holds words that may mean
something, stays text.
"""

from lakewash.notebooks.steps.scope import (
    APPLY_FIX,
    ASSUMED,
    DATE_COLUMNS,
    DATE_SHAPE,
    EXPECTED_DATE_FORMAT,
    FORMATS,
    KEEP_AS_TEXT,
    MARKERS,
    MISFITS,
    READ_FIELDS,
    READINGS,
    RESTART,
    TIDY,
    UNLIKELY_DATES,
    UNMASK,
    display,
    run,
    spark,
)
from lakewash.rules.date_verdict import judge_dates
from lakewash.runtime.formats import apply_formats, date_rule, detect, stop, text_columns
from lakewash.runtime.run import small_table
from lakewash.runtime.steps import FixTable, count_rows, examples, save_typed

# %%
with run.step():
    table = FixTable(run, RESTART)
    columns = table.columns(DATE_COLUMNS)
    typed = text_columns(run, table, columns, KEEP_AS_TEXT)
    for column in typed:
        table.add(column, TIDY)

# %% [planned]
with run.step():
    apply_formats(run, table, typed, FORMATS, READINGS, MISFITS)

# %% [assumed]
with run.step():
    for name, assumed in ASSUMED.items():
        if name in DATE_COLUMNS and table.columns([name])[0] in typed:
            run.find(name, "ambiguous_order_assumed", run.summary["rows_in"], f"assumed to be like {assumed}", "decide")
            if assumed[0] != EXPECTED_DATE_FORMAT[0]:
                advice = f"write formats: [{EXPECTED_DATE_FORMAT}] in the plan, and run lakewash notebooks again"
                stop(run, f"The plan takes {name} to be like {assumed}. For the other order, {advice}.")

# %% [detecting]
with run.step():
    for column in typed:
        table.add(column, MARKERS | DATE_SHAPE)
    verdicts = detect(run, table, typed, judge_dates, "month" if EXPECTED_DATE_FORMAT.startswith("M") else "day")
    typed = list(verdicts)
    for column, verdict in verdicts.items():
        table.add(column, date_rule(verdict, READ_FIELDS))
        if verdict.settings["assumed"]:
            message = f"assumed to be like {EXPECTED_DATE_FORMAT}"
            run.find(column, "ambiguous_order_assumed", run.summary["rows_in"], message, "decide")
    display(small_table(spark, [{"column": column, **verdict.settings} for column, verdict in verdicts.items()]))

# %% [markdown]
# ## Values that are not dates, and dates that are unlikely
# %%
with run.step():
    dated = [column for column in columns if column in typed or table.types[column] in ("date", "timestamp")]
    for column in dated:
        day = "CAST(__value AS DATE)" if column in typed else "try_cast(__raw AS DATE)"
        table.add(column, {"__day": day, "__unreadable": "__changed" if column in typed else "false"} | UNLIKELY_DATES)
    for (column, check), count in count_rows(table, dated, ["__unreadable", *UNLIKELY_DATES]).items():
        rule = check.removeprefix("__")
        run.find(column, rule, count, rule.replace("_", " "))
        if count:
            display(examples(table, table.sql(column, check), [column], UNMASK))

# %% [fix]
# It gives the columns their types. A value that is not a date is cleared, and listed in the changes table. Unlikely
# dates are kept.
# %%
with run.step():
    if APPLY_FIX:
        save_typed(table, typed)
