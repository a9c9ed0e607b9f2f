"""# Emails and phones

An email must have the usual form. A phone must be Spanish, or have its own country prefix.
"""

from lakewash.notebooks.steps.scope import (
    APPLY_FIX,
    EMAIL,
    EMAIL_COLUMNS,
    PHONE,
    PHONE_COLUMNS,
    RESTART,
    TIDY,
    UNMASK,
    display,
    run,
)
from lakewash.runtime.steps import FixTable, count_rows, examples, flag_name

# %%
with run.step():
    table = FixTable(run, RESTART)
    values, flags = {}, {}
    for kind, rule, names in (("email", EMAIL, EMAIL_COLUMNS), ("phone", PHONE, PHONE_COLUMNS)):
        for column in table.columns(names):
            table.add(column, TIDY | rule)
            values[column] = table.sql(column, f"__{kind}")
            flags[flag_name(table, column, f"valid_{kind}")] = table.sql(column, f"__valid_{kind}")
        invalid = f"__text IS NOT NULL AND NOT __valid_{kind}"
        for (column, _), count in count_rows(table, table.columns(names), [invalid]).items():
            run.find(column, f"invalid_{kind}", count, f"not a valid {kind}")
            display(examples(table, table.sql(column, invalid), [column], UNMASK))

# %% [fix]
# It writes valid emails in lower case and valid phones without separators, and adds `COLUMN_valid_email` and
# `COLUMN_valid_phone`. Invalid values stay as typed, and no prefix is added.
# %%
with run.step():
    if APPLY_FIX:
        table.save(values | flags)
