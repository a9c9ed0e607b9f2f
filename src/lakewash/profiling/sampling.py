"""A look at a few values of each column. It only nominates: every decision is then made on all the rows."""

import re
from typing import Any

from lakewash import expr as ex
from lakewash.engines.table import Selection, Table
from lakewash.rules import blanks
from lakewash.rules.kind import Kind
from lakewash.rules.kinds import KINDS

SAMPLE_ROWS = 400
FEW = 20
NOMINATING_SHARE = 0.1


def sample_values(table: Table[Any]) -> dict[str, list[str]]:
    """As text, without missing values. A column that the sample says little of gives its commonest values."""
    texts = {name: ex.to_text(column) for name, column in table.columns.items() if not column.type.opaque}
    rows = table.sample(SAMPLE_ROWS).rows(Selection(texts), 2 * SAMPLE_ROWS) if texts else []
    values = {name: _real([row[name] for row in rows]) for name in texts}
    sparse = {name: texts[name] for name in texts if len(values[name]) < FEW and len(rows) > SAMPLE_ROWS / 2}
    return values | {name: _real([*counts]) for name, counts in table.tally(sparse, SAMPLE_ROWS).items()}


def _real(values: list[str | None]) -> list[str]:
    tidied = (blanks.tidied(value) for value in values if value is not None)
    return [value for value in tidied if value and not blanks.is_marker(value)]


def nominees(name: str, values: list[str]) -> list[Kind]:
    def share(kind: Kind) -> float:
        fits = re.compile(kind.likely(name), re.IGNORECASE).fullmatch
        return sum(len(value) < 100 and fits(value) is not None for value in values) / len(values)

    return [kind for kind in KINDS if values and share(kind) >= NOMINATING_SHARE]
