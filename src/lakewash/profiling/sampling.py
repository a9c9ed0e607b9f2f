"""A first look at each column. It only nominates: every decision is then made on all the rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from lakewash import expr as ex
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import ROW_NUMBER, Table
from lakewash.rules import blanks, mojibake
from lakewash.rules.kind import Kind
from lakewash.rules.kinds import KINDS
from lakewash.rules.verdicts import Context

SAMPLE_ROWS = 400
LOOKED_AT = 100
FEW = 20
MOST_ODDITIES = 20_000
NOMINATING_SHARE = 0.1
_ODD = rf"^[{ex.SPACES}]*(?:{blanks.ANY_MARKER})[{ex.SPACES}]*\z"


@dataclass(frozen=True)
class Survey:
    samples: dict[str, list[str]]
    """Values from all through each column, as text and without the missing ones."""
    oddities: dict[str, Counter[str]]
    """Every marker and every suspect of mojibake in each text column."""


def survey(table: Table[Any]) -> Survey:
    """A column that the sample says little of gives its commonest values instead."""
    texts = {name: ex.to_text(column) for name, column in table.columns.items() if not column.type.opaque}
    stride = table.count() // SAMPLE_ROWS | 1
    drawn = ex.eq(ex.modulo(ROW_NUMBER, stride), 0)
    asked = {("sample", name): ex.when(drawn, text) for name, text in texts.items()}
    for name, raw in table.columns.items():
        if raw.type == ex.TEXT:
            asked["odd", name] = ex.when(~blanks.is_ordinary(raw) & ex.contains(raw, f"{_ODD}|{mojibake.SUSPECT}"), raw)
        elif raw.type.family == "double":
            asked["odd", name] = ex.when(ex.gt(raw, float("inf")), "NaN")
    found = table.tally(asked, MOST_ODDITIES)
    samples = {name: _real(found["sample", name].elements()) for name in texts}
    sparse = {name: text for name, text in texts.items() if len(samples[name]) < FEW and stride > 1}
    samples |= {name: _real(counts) for name, counts in table.tally(sparse, SAMPLE_ROWS).items()}
    return Survey(samples, {name: counts for (what, name), counts in found.items() if what == "odd"})


def _real(values: Iterable[str]) -> list[str]:
    return [value for value in map(blanks.tidied, values) if value and not blanks.is_marker(value)]


def nominees(values: list[str], context: Context) -> list[Kind]:
    """The kinds that some of the values look like. Those that the sample alone would adopt come first."""
    some = pl.lit(pl.Series(values[:: max(len(values) // LOOKED_AT, 1)], dtype=pl.String))
    fits = (
        some.str.contains(rf"(?i)^(?:{kind.likely(context.name)})\z") & (some.str.len_chars() < 100) for kind in KINDS
    )
    shares = pl.DataFrame().select_seq(one.mean().alias(str(i)) for i, one in enumerate(fits)).row(0)
    kinds = [kind for kind, share in zip(KINDS, shares, strict=True) if values and share >= NOMINATING_SHARE]
    if len(kinds) < 2:
        return kinds
    sample = PolarsTable(pl.LazyFrame({"value": values}))
    evidence = sample.tally({i: kind.evidence(sample.columns["value"]) for i, kind in enumerate(kinds)})
    return sorted(kinds, key=lambda kind: kind.decide(evidence[kinds.index(kind)], context) is None)
