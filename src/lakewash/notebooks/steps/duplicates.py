"""# Duplicates

Rows that repeat exactly, and rows that share a key but differ. With no `KEY_COLUMNS` the second check is skipped.
With them, a row whose key is blank counts as a repeat of no other.
"""

from lakewash.notebooks.steps.scope import APPLY_FIX, KEY_COLUMNS, MAX_REPEATS, REPEATS, RESTART, UNMASK, display, run
from lakewash.runtime.spark import add_columns, checkpoint, figures
from lakewash.runtime.steps import FixTable, as_text, examples, row_as_text

# %%
with run.step():
    table = FixTable(run, RESTART)
    key = table.columns(KEY_COLUMNS)
    compared = [column for column in table.names if column != "_source_file"]
    has_key = " AND ".join(f"trim({as_text(column)}) <> ''" for column in key) or "true"
    inputs = {"__whole_row": row_as_text(compared), "__key": f"IF({has_key}, {row_as_text(key or compared)}, NULL)"}
    table.base = checkpoint(add_columns(table.base, inputs | REPEATS))

    checks = {"__exact_repeat": ("duplicate", "exact repeats")}
    if key:
        checks["__same_key"] = ("duplicate_key", "rows that share a key but differ; kept")
    counts = figures(table.base, {check: f"count_if({check})" for check in checks})
    for check, (rule, message) in checks.items():
        run.find(None, rule, counts[check], message)
        display(examples(table, check, table.names, UNMASK))

    allowed = max(1, MAX_REPEATS * run.summary["rows_in"]) if MAX_REPEATS else 0
    may_be_real = counts["__exact_repeat"] > allowed
    if may_be_real:
        message = "exact repeats; kept, as they may be real. To remove them, set MAX_REPEATS = 1"
        run.find(None, "duplicates_kept", counts["__exact_repeat"], message, "decide")

# %% [fix]
# It moves exact repeats to the rejects table, unless they are a larger share of the rows than `MAX_REPEATS`. If two
# identical rows can be two real events, leave it off.
# %%
with run.step():
    if APPLY_FIX:
        table.save(columns={}, rejected="false" if may_be_real else "__exact_repeat")
