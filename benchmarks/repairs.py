"""Score what `--accept-suggestions` does to a dirty table, against its clean twin."""

import random
import re
import string
from dataclasses import astuple, dataclass
from decimal import Decimal
from typing import Self

import polars as pl

import lakewash as lw

MISSING = ("", "n/a", "empty")
WORDS = {"yes": "true", "no": "false"}


@dataclass(frozen=True)
class Score:
    """Counts of cells."""

    wrong: int = 0
    correct: int = 0
    repaired: int = 0
    """Were wrong, and are now right."""
    botched: int = 0
    """Were wrong, and are now wrong in another way."""
    damaged: int = 0
    """Were correct, and are now wrong."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def f1(self) -> float:
        return 2 * self.repaired / max(self.repaired + self.botched + self.damaged + self.wrong, 1)

    @property
    def damage(self) -> float:
        return self.damaged / max(self.correct, 1)

    def __str__(self) -> str:
        damage = f"damaged {self.damaged:3} of {self.correct:7,} ({self.damage:.3%})"
        if not self.wrong:
            return damage
        precision = self.repaired / max(self.repaired + self.botched + self.damaged, 1)
        recall = self.repaired / self.wrong
        return f"{damage}  errors {self.wrong:5,}  precision {precision:.3f}  recall {recall:.3f}  F1 {self.f1:.3f}"


def value(cell: object) -> object:
    """98 is `98%`, true is `yes`, and a missing marker is null. Numbers must be equal to the last digit."""
    text = "" if cell is None else str(cell).strip()
    if isinstance(cell, bool):
        text = text.lower()
    if text.lower() in MISSING:
        return None
    return Decimal(text.rstrip("%")) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?%?", text) else WORDS.get(text, text)


def score(dirty: pl.DataFrame, clean: pl.DataFrame) -> Score:
    """Columns are matched by position. A cell that only its format sets apart, such as `N/A`, is no error."""
    result = lw.clean(dirty, accept_suggestions=True)
    assert result.summary["rows_rejected"] == 0, "the rows must stay side by side"
    cells = [
        [value(cell) for column in frame[:, : dirty.width] for cell in column] for frame in (dirty, result.data, clean)
    ]
    wrong = [(before, after, truth) for before, after, truth in zip(*cells, strict=True) if before != truth]
    return Score(
        wrong=len(wrong),
        correct=len(cells[0]) - len(wrong),
        repaired=sum(after == truth for _, after, truth in wrong),
        botched=sum(after not in (before, truth) for before, after, truth in wrong),
        damaged=sum(before == truth != after for before, after, truth in zip(*cells, strict=True)),
    )


def as_text(source: object) -> pl.DataFrame:
    """The columns of a source that lakewash leaves as text, beside a row number."""
    result = lw.clean(source)
    texts = [column["name"] for column in result.summary["columns"] if column["type"] == "text"]
    return result.data.select(pl.int_range(pl.len()).cast(str).alias("row_id"), *texts)


def mistyped(table: pl.DataFrame, rate: float = 0.02, recurring: bool = True) -> pl.DataFrame:
    """Swap, drop or replace one letter in that share of the cells of each column, or of each `recurring` one."""
    chance = random.Random(0)

    def slip(text: str | None) -> str | None:
        places = [found.start() for found in re.finditer(r"[^\W\d_](?=[^\W\d_])|(?<=[^\W\d_])[^\W\d_]", text or "")]
        if not places or chance.random() >= rate:
            return text
        at, letter = chance.choice(places), chance.choice(string.ascii_lowercase)
        start, old, rest = text[:at], text[at], text[at + 1 :]
        new = letter.upper() if old.isupper() else letter
        return start + chance.choice([rest[:1] + old + rest[1:], rest, new + rest])

    return table.with_columns(
        pl.Series(column.name, [*map(slip, column)], pl.String)
        for column in table
        if not recurring or 5 * column.n_unique() <= table.height
    )
