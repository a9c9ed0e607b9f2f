"""# Spanish IDs

Each DNI, NIE and CIF is checked against its control character. A wrong letter is reported, and never corrected.
"""

from lakewash.notebooks.steps.scope import APPLY_FIX, DNI_COLUMNS, RESTART, SPANISH_ID, TIDY, UNMASK, display, run
from lakewash.runtime.steps import FixTable, count_rows, examples, flag_name

# %%
with run.step():
    table = FixTable(run, RESTART)
    columns = table.columns(DNI_COLUMNS)
    for column in columns:
        table.add(column, TIDY | SPANISH_ID)
    for (column, invalid), count in count_rows(table, columns, ["__text IS NOT NULL AND NOT __valid_id"]).items():
        run.find(column, "invalid_spanish_id", count, "not a valid Spanish ID")
        display(examples(table, table.sql(column, invalid), [column], UNMASK))

# %% [fix]
# It writes valid IDs in upper case without separators, and adds `COLUMN_valid`. Invalid ones stay as typed.
# %%
with run.step():
    if APPLY_FIX:
        values = {column: table.sql(column, "__id") for column in columns}
        flags = {flag_name(table, column, "valid"): table.sql(column, "__valid_id") for column in columns}
        table.save(values | flags)
