"""Functions of text."""

import re
from functools import cache, partial

import polars as pl

from lakewash.engines.sql.casts import as_integer, as_text, cast, unify
from lakewash.engines.sql.parser import SqlError
from lakewash.engines.sql.patterns import LINE_ENDS, Pattern, translate_pattern
from lakewash.engines.sql.types import BINARY, INT, STRING, duckdb_text
from lakewash.engines.sql.values import (
    FUNCTIONS,
    Session,
    Value,
    condition,
    failure,
    function,
    literal_of,
    once,
    text_literal,
    typed,
)

TEXTS = pl.List(STRING)
_SPACE = text_literal(" ")
_SHORT_SQL = 120


@function("concat")
def concat(session: Session, first: Value, *others: Value) -> Value:
    if isinstance(first.type, pl.List):
        arrays = unify(session, [first, *others])
        return Value(f"({' || '.join(array.sql for array in arrays)})", arrays[0].type)
    return Value(f"({' || '.join(as_text(session, value) for value in (first, *others))})", STRING)


@function("concat_ws")
def _concat_with_separator(session: Session, separator: Value, first: Value, *others: Value) -> Value:
    values = (first, *others)
    between = as_text(session, separator)
    if not any(isinstance(value.type, pl.List) for value in values):
        return Value(f"concat_ws({between}, {', '.join(as_text(session, value) for value in values)})", STRING)
    lists = [
        cast(session, value, TEXTS).sql if isinstance(value.type, pl.List) else f"[{as_text(session, value)}]"
        for value in values
    ]
    return Value(joined(f"list_concat({', '.join(lists)}, [])", between), STRING)


def joined(texts: str, separator: str) -> str:
    """SQL that joins the texts of a list, but for the nulls."""
    pieces = f"list_transform({texts}, lambda piece: {separator} || piece)"
    whole = f"coalesce(list_aggregate({pieces}, 'string_agg', ''), '')"
    return f"(CASE WHEN {texts} IS NOT NULL THEN substr({whole}, length({separator}) + 1) END)"


@function("upper", "ucase")
def _upper(session: Session, value: Value) -> Value:
    return Value(_upper_sql(as_text(session, value)), STRING)


def _upper_sql(text: str) -> str:
    """SQL for upper case as Java has it, where some letters become several: `ß` gives `SS`."""
    letters = _letters_with_long_capitals()
    capitals = duckdb_text(" ".join(letter.upper() for letter in letters))
    capital = f"coalesce(string_split({capitals}, ' ')[instr('{letters}', letter)], upper(letter))"
    by_letter = f"array_to_string(list_transform(string_split({text}, ''), lambda letter: {capital}), '')"
    return f"(CASE WHEN regexp_matches({text}, '[{letters}]') THEN {by_letter} ELSE upper({text}) END)"


@cache
def _letters_with_long_capitals() -> str:
    return "".join(letter for letter in map(chr, (*range(0x2000), *range(0xFB00, 0xFB18))) if len(letter.upper()) > 1)


@function("lower", "lcase")
def lower(session: Session, value: Value) -> Value:
    text = as_text(session, value)
    dotted = f"replace({text}, 'İ', 'i\u0307')"
    as_java = rf"regexp_replace({dotted}, '(\pL\pM*)Σ(\PL|$)', '\1ς\2', 'g')"
    if len(text) <= _SHORT_SQL:  # It is cheap to compute again, and few texts need the search.
        as_java = f"CASE WHEN contains({text}, 'Σ') THEN {as_java} ELSE {dotted} END"
    return Value(f"lower({as_java})", STRING)


@function("initcap")
def _initcap(session: Session, value: Value) -> Value:
    text, word = as_text(session, value), "upper(substr(word, 1, 1)) || substr(word, 2)"
    words = f"list_transform(string_split({lower(session, value).sql}, ' '), lambda word: {word})"
    is_unsure = f"regexp_matches({text}, '(^| )[{_letters_with_long_capitals()}İẞǄ-ǌǱ-ǳა-ჿᲐ-Ჿ]')"
    stop = failure("a word begins with a letter, such as ß or İ, to which Spark's versions give different capitals")
    return Value(f"(CASE WHEN {is_unsure} THEN {stop} ELSE array_to_string({words}, ' ') END)", STRING)


@function("length", "len", "char_length", "character_length")
def _length(session: Session, value: Value) -> Value:
    return typed(f"octet_length({value.sql})" if value.type == BINARY else f"length({as_text(session, value)})", INT)


def trim(name: str, session: Session, value: Value, characters: Value = _SPACE) -> Value:
    """Remove characters from the ends that `name` says. By default only the plain space goes."""
    return Value(f"{name}({as_text(session, value)}, {as_text(session, characters)})", STRING)


def _trim_side(name: str, session: Session, value: Value) -> Value:
    return trim(name, session, value)


@function("substring", "substr")
def substring(session: Session, value: Value, position: Value, length: Value | None = None) -> Value:
    text, first = as_text(session, value), as_integer(session, position)
    count = "2147483647" if length is None else as_integer(session, length)
    if (position.literal or 0) > 0 and (length is None or (length.literal or 0) > 0):
        return Value(f"substr({text}, {first}, {count})", STRING)
    start = f"(CASE WHEN {first} > 0 THEN {first} - 1 WHEN {first} < 0 THEN length({text}) + {first} ELSE {first} END)"
    kept = _not_negative(f"({count} + least({start}, 0))")
    return Value(f"substr({text}, {_not_negative(start)} + 1, {kept})", STRING)


def _end(name: str, session: Session, value: Value, length: Value) -> Value:
    return Value(f'"{name}"({as_text(session, value)}, {_not_negative(as_integer(session, length))})', STRING)


def _pad(name: str, session: Session, value: Value, length: Value, padding: Value = _SPACE) -> Value:
    text, pad = as_text(session, value), as_text(session, padding)
    size = f"CAST({_not_negative(as_integer(session, length))} AS INTEGER)"
    return Value(
        f"(CASE WHEN {pad} = '' THEN substr({text}, 1, {size}) ELSE {name}({text}, {size}, {pad}) END)", STRING
    )


@function("replace")
def _replace(session: Session, value: Value, old: Value, new: Value | None = None) -> Value:
    replacement = "''" if new is None else as_text(session, new)
    return Value(f"replace({as_text(session, value)}, {as_text(session, old)}, {replacement})", STRING)


@function("translate")
def _translate(session: Session, value: Value, old: Value, new: Value) -> Value:
    return Value(f"translate({as_text(session, value)}, {as_text(session, old)}, {as_text(session, new)})", STRING)


@function("repeat")
def _repeat(session: Session, value: Value, times: Value) -> Value:
    return Value(f"repeat({as_text(session, value)}, {as_integer(session, times)})", STRING)


@function("reverse")
def _reverse(session: Session, value: Value) -> Value:
    if isinstance(value.type, pl.List):
        return Value(f"list_reverse({value.sql})", value.type)
    return Value(f"array_to_string(list_reverse(string_split({as_text(session, value)}, '')), '')", STRING)


@function("levenshtein")
def _levenshtein(session: Session, left: Value, right: Value) -> Value:
    return typed(f"levenshtein({as_text(session, left)}, {as_text(session, right)})", INT)


@function("instr")
def _instr(session: Session, value: Value, part: Value) -> Value:
    return typed(f"instr({as_text(session, value)}, {as_text(session, part)})", INT)


@function("locate")
def locate(session: Session, part: Value, value: Value, start: Value | None = None) -> Value:
    if start is None:
        return _instr(session, value, part)
    first = literal_of(start, int, "The position to search from")
    if first < 1 or not literal_of(part, str, "With a position to search from, the text to find"):
        raise SqlError("A search needs a text that is not empty, and a position from 1 on.")
    found = f"instr(substr({as_text(session, value)}, {first}), {part.sql})"
    return typed(once(found, f"if(it = 0, 0, it + {first - 1})"), INT)


def _test(name: str, session: Session, value: Value, part: Value) -> Value:
    return condition(f"{name}({as_text(session, value)}, {as_text(session, part)})")


@function("split_part")
def _split_part(session: Session, value: Value, separator: Value, position: Value) -> Value:
    if not literal_of(position, int, "The number of the part"):
        raise SqlError("split_part counts from 1.")
    pieces = _pieces(session, value, separator)
    return Value(once(pieces, f"CASE WHEN it IS NOT NULL THEN coalesce(it[{position.literal}], '') END"), STRING)


@function("substring_index")
def _substring_index(session: Session, value: Value, separator: Value, count: Value) -> Value:
    number = literal_of(count, int, "The number of parts")
    pieces = _pieces(session, value, separator)
    if any(separator.literal.startswith(separator.literal[i:]) for i in range(1, len(separator.literal))):
        raise SqlError("substring_index is not supported with a separator that can overlap itself.")
    kept = f"it[:{number}]" if number >= 0 else f"it[greatest(len(it) + {number + 1}, 1):]"
    return Value(once(pieces, joined(kept, separator.sql)), STRING)


def _pieces(session: Session, value: Value, separator: Value) -> str:
    if not literal_of(separator, str, "The separator"):
        raise SqlError("The separator cannot be empty.")
    return f"string_split({as_text(session, value)}, {separator.sql})"


@function("ascii")
def _ascii(session: Session, value: Value) -> Value:
    return typed(f"ascii({as_text(session, value)})", INT)


@function("chr", "char")
def _chr(session: Session, code: Value) -> Value:
    number = as_integer(session, code)
    return Value(f"(CASE WHEN {number} < 0 THEN '' ELSE chr(CAST({number} % 256 AS INTEGER)) END)", STRING)


def _digest(name: str, session: Session, value: Value) -> Value:
    if value.type not in (STRING, BINARY):
        raise SqlError("A digest is made of text. Use CAST.")
    return Value(f"{name}({value.sql})", STRING)


@function("sha2")
def _sha2(session: Session, value: Value, bits: Value) -> Value:
    if bits.literal not in (0, 256):
        raise SqlError("sha2 is supported with 256 bits.")
    return _digest("sha256", session, value)


def like(session: Session, value: Value, pattern: Value, escape: str) -> Value:
    """LIKE. Spark has a backslash as its escape unless it is given another, and DuckDB has none."""
    sql = f"{as_text(session, value)} LIKE {as_text(session, pattern)}"
    if isinstance(pattern.literal, str) and escape not in pattern.literal:
        return condition(sql)
    if isinstance(pattern.literal, str) and escape in re.sub(
        f"{re.escape(escape)}[%_{re.escape(escape)}]", "", pattern.literal
    ):
        raise SqlError(f"In a LIKE pattern, {escape} can only come before %, _ or itself.")
    return condition(f"{sql} ESCAPE {duckdb_text(escape)}")


@function("regexp_like", "rlike", "regexp")
def matches(session: Session, value: Value, pattern: Value) -> Value:
    translated = translate_pattern(literal_of(pattern, str, "A regular expression"))
    texts = [as_text(session, value)]
    if translated.has_end:
        texts.append(rf"regexp_replace({texts[0]}, '(\r\n|[{LINE_ENDS}])$', '')")
    return condition(" OR ".join(f"regexp_matches({text}, {duckdb_text(translated.text)})" for text in texts))


@function("regexp_extract")
def _regexp_extract(session: Session, value: Value, pattern: Value, group: Value | None = None) -> Value:
    text, translated = _searched(session, value, pattern, repeatedly=False)
    found = f"regexp_extract({text}, {duckdb_text(translated.text)}, {_group(translated, group)})"
    return Value(f"(CASE WHEN {text} IS NOT NULL THEN coalesce({found}, '') END)", STRING)


@function("regexp_extract_all")
def _regexp_extract_all(session: Session, value: Value, pattern: Value, group: Value | None = None) -> Value:
    text, translated = _searched(session, value, pattern)
    found = f"regexp_extract_all({text}, {duckdb_text(translated.text)}, {_group(translated, group)})"
    return Value(f"list_transform({found}, lambda piece: coalesce(piece, ''))", TEXTS)


@function("regexp_replace")
def _regexp_replace(session: Session, value: Value, pattern: Value, replacement: Value) -> Value:
    text, translated = _searched(session, value, pattern)

    def rewrite(piece: re.Match[str]) -> str:
        if piece["escaped"]:
            return piece["escaped"].replace("\\", "\\\\")
        if not piece["group"] or int(piece["group"]) > translated.groups or translated.groups > 9:
            raise SqlError("In a replacement, $ comes before the number of a group. Write \\\\$ for a dollar sign.")
        return f"\\{piece['group']}"

    java = literal_of(replacement, str, "The replacement")
    rewritten = re.sub(r"(?s)\\(?P<escaped>.)|\$(?P<group>[0-9])|[$\\]", rewrite, java)
    return Value(f"regexp_replace({text}, {duckdb_text(translated.text)}, {duckdb_text(rewritten)}, 'g')", STRING)


@function("split")
def _split(session: Session, value: Value, pattern: Value) -> Value:
    text, translated = _searched(session, value, pattern)
    if "^" in translated.text.replace("[^", "").replace("[:^", ""):
        raise SqlError("split is not supported with ^ in its regular expression.")
    if re.fullmatch("[ ,;:/@_-]", pattern.literal):  # A plain separator needs no pattern, and is four times as fast.
        return Value(f"string_split({text}, '{pattern.literal}')", TEXTS)
    return Value(f"string_split_regex({text}, {duckdb_text(translated.text)})", TEXTS)


def _searched(session: Session, value: Value, pattern: Value, repeatedly: bool = True) -> tuple[str, Pattern]:
    """SQL for a text in which matches are looked for, and the pattern."""
    translated = translate_pattern(literal_of(pattern, str, "A regular expression"))
    if repeatedly and translated.matches_between:
        raise SqlError("This regular expression can match no characters. Write + for *, or \\\\| for a plain |.")
    text = as_text(session, value)
    if translated.has_end:
        stop = failure("a text ends with a line break, where the engines match $ differently. Trim it first")
        text = f"(CASE WHEN regexp_matches({text}, '[{LINE_ENDS}]$') THEN {stop} ELSE {text} END)"
    return text, translated


def _group(pattern: Pattern, group: Value | None) -> int:
    number: int = 1 if group is None else literal_of(group, int, "The number of the group")
    if not 0 <= number <= min(pattern.groups, 9):
        raise SqlError(f"The regular expression has no group {number}. Group 0 is the whole match.")
    return number


def _not_negative(number: str) -> str:
    return f"(CASE WHEN {number} < 0 THEN 0 ELSE {number} END)"


FUNCTIONS.update(
    btrim=partial(trim, "trim"),
    ltrim=partial(_trim_side, "ltrim"),
    rtrim=partial(_trim_side, "rtrim"),
    left=partial(_end, "left"),
    right=partial(_end, "right"),
    lpad=partial(_pad, "lpad"),
    rpad=partial(_pad, "rpad"),
    contains=partial(_test, "contains"),
    startswith=partial(_test, "starts_with"),
    endswith=partial(_test, "ends_with"),
    md5=partial(_digest, "md5"),
    sha1=partial(_digest, "sha1"),
)
