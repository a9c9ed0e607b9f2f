"""Operations on text. Patterns must be portable: see `patterns`."""

import re
from collections.abc import Mapping

import polars as pl

from lakewash.expr.leaves import Operand, lit, quote_text
from lakewash.expr.logic import when
from lakewash.expr.node import Choice, Expr, operation
from lakewash.expr.patterns import SPACES, Named, called, escape
from lakewash.expr.types import BOOLEAN, INTEGER, TEXT, MismatchError

_RUNS = r"[\p{L}\p{M}]+|[^\p{L}\p{M}]+"


def _texts(*operands: Operand) -> tuple[Expr, ...]:
    values = tuple(map(lit, operands))
    for value in values:
        if value.type != TEXT:
            raise MismatchError(f"expected text, but got {value.type}")
    return values


def contains(text: Expr, pattern: str) -> Expr:
    """A text that a case has already kept for fitting the pattern is not searched again."""
    found = _search(text, pattern)
    if text.detail is not Choice.CASE:
        return found
    condition, kept = text.args[:2]
    first = condition.args[0] if condition.detail is Choice.ANY else condition
    return when(first, True, found) if first is contains(kept, pattern) else found


def _search(text: Expr, pattern: str) -> Expr:
    return operation(
        BOOLEAN,
        _texts(text),
        lambda t: t.str.contains(pattern),
        lambda t: f"({t} RLIKE {quote_text(pattern)})",
        detail=pattern,
    )


def matches(text: Expr, pattern: str) -> Expr:
    """Whether the whole text fits the pattern."""
    whole = rf"^(?:{pattern})\z"
    return contains(text, called(pattern.name, whole) if isinstance(pattern, Named) else whole)


def extract(text: Expr, pattern: str, group: int = 1) -> Expr:
    """A group of the first match; null when it is empty or nothing matches."""
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.extract(pattern, group).replace("", None),
        lambda t: f"nullif(regexp_extract({t}, {quote_text(pattern)}, {group}), '')",
    )


def substitute(text: Expr, pattern: str, replacement: str) -> Expr:
    """Replace every match. In the replacement `$1` to `$9` are groups, and all else is literal."""
    pieces = list(enumerate(re.split(r"\$([0-9])", replacement)))
    rust = "".join(f"${{{piece}}}" if i % 2 else piece.replace("$", "$$") for i, piece in pieces)
    java = "".join(f"${piece}" if i % 2 else re.sub(r"[\\$]|^[0-9]", r"\\\g<0>", piece) for i, piece in pieces)
    grouped = f"(?:{pattern})" if "$" in replacement else pattern  # Polars takes a plain pattern's `$` literally.
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.replace_all(grouped, rust),
        lambda t: f"regexp_replace({t}, {quote_text(pattern)}, {quote_text(java)})",
        detail=pattern,
    )


def replace(text: Expr, old: str, new: str) -> Expr:
    """Replace every occurrence of a literal text, which must not be empty."""
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.replace_all(old, new, literal=True),
        lambda t: f"replace({t}, {quote_text(old)}, {quote_text(new)})",
    )


def translate(text: Expr, table: Mapping[str, str]) -> Expr:
    """Replace single characters, each by one character or by none."""
    old = sorted(table, key=lambda char: not table[char])
    new = [table[char] for char in old]
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.replace_many(old, new),
        lambda t: f"translate({t}, {quote_text(''.join(old))}, {quote_text(''.join(new))})",
    )


def trim(text: Expr) -> Expr:
    """Strip Unicode white space from both ends."""
    edges = called("outer spaces", rf"^[{SPACES}]+|[{SPACES}]+\z")
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.strip_chars(),
        lambda t: f"regexp_replace({t}, {quote_text(edges)}, '')",
        detail=edges,
    )


def or_null(text: Expr) -> Expr:
    """Null for the empty text."""
    return operation(TEXT, _texts(text), lambda t: t.replace("", None), lambda t: f"nullif({t}, '')")


def lower(text: Expr) -> Expr:
    return operation(TEXT, _texts(text), lambda t: t.str.to_lowercase(), lambda t: f"lower({t})")


def upper(text: Expr) -> Expr:
    return operation(TEXT, _texts(text), lambda t: t.str.to_uppercase(), lambda t: f"upper({t})")


def title(text: Expr) -> Expr:
    """A capital at the start of each run of letters: `O'Neil María-José`."""
    capitalised = pl.element().str.head(1).str.to_uppercase() + pl.element().str.slice(1).str.to_lowercase()
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.extract_all(_RUNS).list.eval(capitalised).list.join(""),
        lambda t: (
            f"array_join(transform(regexp_extract_all({t}, {quote_text(_RUNS)}, 0), "
            "run -> concat(upper(substr(run, 1, 1)), lower(substr(run, 2)))), '')"
        ),
    )


def length(text: Expr) -> Expr:
    """In characters, not bytes."""
    return operation(
        INTEGER, _texts(text), lambda t: t.str.len_chars().cast(pl.Int64), lambda t: f"CAST(length({t}) AS BIGINT)"
    )


def substring(text: Expr, start: int, size: int | None = None) -> Expr:
    """Counting from 0, or from the end when `start` is negative."""
    bounds = f"{start + (start >= 0)}" + ("" if size is None else f", {size}")
    return operation(TEXT, _texts(text), lambda t: t.str.slice(start, size), lambda t: f"substr({t}, {bounds})")


def character(alphabet: str, position: Expr) -> Expr:
    """The character of `alphabet` at a position, which must lie within it."""
    return operation(
        TEXT,
        (position,),
        lambda i: pl.lit(pl.Series([*alphabet])).gather(i),
        lambda i: f"substr({quote_text(alphabet)}, CAST({i} AS INT) + 1, 1)",
    )


def pad(text: Expr, width: int) -> Expr:
    """Zeros on the left, up to `width` characters."""
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.pad_start(width, "0"),
        lambda t: f"lpad({t}, greatest(length({t}), {width}), '0')",
    )


def piece(text: Expr, separator: str, position: int, pieces: int) -> Expr:
    """One of at most `pieces` pieces, the last of which keeps any further separators; null if there are fewer."""
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.splitn(separator, pieces).struct.field(f"field_{position}"),
        lambda t: f"try_element_at(split({t}, {quote_text(escape(separator))}, {pieces}), {position + 1})",
    )


def concat(*parts: Operand) -> Expr:
    """Null if any part is."""
    return operation(TEXT, _texts(*parts), pl.concat_str, lambda *texts: f"concat({', '.join(texts)})")


def join(separator: str, *parts: Operand) -> Expr:
    """The parts that are not null."""
    return operation(
        TEXT,
        _texts(*parts),
        lambda *texts: pl.concat_str(texts, separator=separator, ignore_nulls=True),
        lambda *texts: f"concat_ws({quote_text(separator)}, {', '.join(texts)})",
    )


def sorted_letters(text: Expr) -> Expr:
    """The characters in order, without the spaces."""
    return operation(
        TEXT,
        _texts(text),
        lambda t: t.str.extract_all("[^ ]").list.sort().list.join(""),
        lambda t: f"array_join(array_sort(regexp_extract_all({t}, '[^ ]', 0)), '')",
    )


def one_edit_apart(left: Expr, right: Expr) -> Expr:
    """Whether two texts are the same but for at most one character that is added, dropped or replaced."""
    return operation(
        BOOLEAN,
        _texts(left, right),
        lambda a, b: pl.struct(a=a, b=b).map_batches(_one_edit_apart, pl.Boolean, is_elementwise=True),
        lambda a, b: f"(levenshtein({a}, {b}) <= 1)",
    )


def _one_edit_apart(pairs: pl.Series) -> pl.Series:
    """Polars has no edit distance. The start that two texts share is cut off by halving; the edit must come next."""
    rest, a, b = pairs.struct.unnest(), pl.col("a"), pl.col("b")
    longest: int = rest.select(a.str.len_chars().max()).item() or 0
    for power in reversed(range(longest.bit_length())):
        shared = a.str.head(2**power) == b.str.head(2**power)
        rest = rest.select(pl.when(shared).then(one.str.slice(2**power)).otherwise(one) for one in (a, b))
    return rest.select((a.str.slice(1) == b.str.slice(1)) | (a.str.slice(1) == b) | (a == b.str.slice(1))).to_series()
