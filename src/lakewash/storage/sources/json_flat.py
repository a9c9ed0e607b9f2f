"""The fast way through JSON Lines of flat objects: Polars cuts them up, and Python reads the odd values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import polars as pl

from lakewash.storage.sources import native

_MOST_CELLS = 4_000_000
"""Several blocks are held at once, and lines with few keys in common make many more cells than they have values."""
_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = rf"{_STRING}|[-+.0-9A-Za-z]+"
_PAIR = rf" *{_STRING} *: *(?:{_TOKEN}) *"
_OBJECT = rf"\A *\{{{_PAIR}(?:,{_PAIR})*\}} *\r?\z"
_WHOLE = r"\A(?:0|-?[1-9][0-9]{0,17})\z"


@dataclass(frozen=True)
class Tokens:
    """One key's values. `plain` has those whose text is as written, and `rows` are the others, with their `tokens`."""

    plain: pl.Series
    has_text: bool
    rows: pl.Series
    tokens: pl.Series
    meanings: dict[str, object]

    @classmethod
    def of(cls, rows: pl.Series, tokens: pl.Series, height: int, decode: Callable[[str], object]) -> Self:
        quoted = tokens.str.starts_with('"')
        if has_text := quoted.any():
            easy = quoted & ~tokens.str.contains("\\", literal=True)
            texts = tokens.str.strip_prefix('"').str.strip_suffix('"')
        else:
            easy, texts = tokens.str.contains(_WHOLE), tokens
        plain = pl.repeat(None, height, dtype=pl.String, eager=True).scatter(rows.filter(easy), texts.filter(easy))
        odd = tokens.filter(~easy)
        return cls(plain, has_text, rows.filter(~easy), odd, {one: decode(one) for one in odd.unique().to_list()})

    def texts(self, marks: native.Marks, style: native.Style) -> pl.Series:
        """The `marks` are shown only the odd values."""
        if not self.meanings:
            return self.plain
        for token, times in self.tokens.value_counts(name="times").iter_rows():
            marks.see(self.meanings[token], times)
        written = {token: native.text(value, style) for token, value in self.meanings.items()}
        return self.plain.clone().scatter(self.rows, self.tokens.replace_strict(written, return_dtype=pl.String))


def read_flat(lines: list[str], decode: Callable[[str], object]) -> dict[str, Tokens] | None:
    """The lines' values by key, or None unless each line is an object of plain values that gives no key twice."""
    objects = pl.Series("token", lines, pl.String)
    if not lines or not objects.head(1).str.contains(_OBJECT).all() or not objects.str.contains(_OBJECT).all():
        return None
    cut = objects.str.extract_all(_TOKEN).to_frame().with_row_index("row").explode("token")
    pairs = cut.gather_every(2, 1).with_columns(key=cut["token"].gather_every(2))
    if pairs["key"].n_unique() * len(lines) > _MOST_CELLS:
        return None
    columns = {}
    try:
        for part in pairs.partition_by("key", maintain_order=True):
            if (key := str(decode(part["key"][0]))) in columns or (part["row"].diff() == 0).any():
                return None
            columns[key] = Tokens.of(part["row"], part["token"], len(lines), decode)
    except (ValueError, ArithmeticError):
        return None
    return columns
