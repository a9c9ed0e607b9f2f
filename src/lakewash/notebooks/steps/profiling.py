"""# Profiling

The table's schema, what each column holds, and some of its rows. This notebook only reads, and always reads the
original.
"""

import re

from lakewash.expr.quoting import quote_text
from lakewash.notebooks.steps.scope import (
    DATE_COLUMNS,
    DNI_COLUMNS,
    EMAIL_COLUMNS,
    KEY_COLUMNS,
    NUMERIC_COLUMNS,
    PHONE_COLUMNS,
    UNMASK,
    display,
    run,
    spark,
)
from lakewash.rules.personal import could_be_full_name
from lakewash.rules.shapes import SHARED_BY
from lakewash.rules.subjects import names_identity, names_sensitive
from lakewash.runtime.run import small_table
from lakewash.runtime.spark import figures, select, tallies
from lakewash.runtime.steps import as_text, read_original, shape_sql

# %%
with run.step():
    table = read_original(run)
    listed = {"number": NUMERIC_COLUMNS, "date": DATE_COLUMNS, "key": KEY_COLUMNS}
    listed |= {"Spanish ID": DNI_COLUMNS, "email": EMAIL_COLUMNS, "phone": PHONE_COLUMNS}
    roles = dict.fromkeys(table.types, "other")
    roles |= {column: role for role, columns in listed.items() for column in table.columns(columns)}
    schema = [{"column": column, "type": dtype, "role": roles[column]} for column, dtype in table.types.items()]
    display(small_table(spark, schema))


# %% [markdown]
# ## Nulls, distinct values and the commonest ones
#
# Unless `UNMASK` is true, a value is shown only if at least ten rows share it, and it is no ID, name or contact.
# Other values are shown as shapes, such as `Xxxx ##`.
# %%
def may_show(column: str, value: str, count: int) -> bool:
    by_column = roles[column] not in ("number", "date", "other") or names_identity(column) or names_sensitive(column)
    by_value = "@" in value or len(re.findall("[0-9]", value)) >= 7 or could_be_full_name(value)
    return UNMASK or (count >= SHARED_BY and not by_column and not by_value)


def with_shares(counts: dict[str, int]) -> str:
    return ", ".join(f"{value[:40]} ({count / run.summary['rows_in']:.1%})" for value, count in counts.items())


with run.step():
    texts = {column: as_text(column) for column in table.types}
    nulls = figures(table.base, {column: f"count_if({text} IS NULL)" for column, text in texts.items()})
    distinct = figures(table.base, {column: f"count(DISTINCT {text})" for column, text in texts.items()})
    commonest = tallies(table.base, texts, top=5)
    shapes = tallies(table.base, {column: shape_sql(column) for column in texts}, top=5)
    shown, report = {}, []
    for column in texts:
        shown[column] = {value: count for value, count in commonest[column].items() if may_show(column, value, count)}
        counts = {"column": column, "nulls": nulls[column], "distinct": distinct[column]}
        report.append(counts | {"commonest": with_shares(shown[column]), "shapes": with_shares(shapes[column])})
    display(small_table(spark, report))

# %% [markdown]
# ## Some rows
# %%
with run.step():
    masked = {}
    for column, text in texts.items():
        common_values = ", ".join(quote_text(value) for value in shown[column]) or "NULL"
        masked[column] = f"IF({text} IN ({common_values}), {text}, {shape_sql(column)})"
    sample = table.base.limit(20)
    display(sample if UNMASK else select(sample, masked))
