"""# Missing values

Null, empty and white-space-only values, counted apart. A column with over 5% missing is called out.
"""

from lakewash.notebooks.steps.scope import APPLY_FIX, RESTART, TIDY, display, run, spark
from lakewash.runtime.run import small_table
from lakewash.runtime.steps import FixTable, count_rows

# %%
with run.step():
    table = FixTable(run, RESTART)
    for column in table.names:
        table.add(column, TIDY if table.types[column] == "string" else {"__text": "__raw"})
    checks = {
        "null": "__raw IS NULL",
        "empty": "__raw = ''",
        "spaces": "__raw <> '' AND __text IS NULL",
        "padded": "__raw <> __text",
    }
    counts = count_rows(table, table.names, list(checks.values()))
    report = []
    for column in table.names:
        found = {name: counts[column, condition] for name, condition in checks.items()}
        missing = found["null"] + found["empty"] + found["spaces"]
        share = missing / max(run.summary["rows_in"], 1)
        report.append({"column": column, **found, "missing": f"{share:.1%}", "over 5%": share > 0.05})
        if share > 0.05:
            run.find(column, "missing", missing, "missing, over 5% of the rows")
    display(small_table(spark, report))

# %% [fix]
# It trims every text column, and turns blanks into null. Nothing is filled in.
# %%
with run.step():
    if APPLY_FIX:
        trimmed = {column: table.sql(column, "__text") for column in table.names if table.types[column] == "string"}
        table.save(trimmed)
