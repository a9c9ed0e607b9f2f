"""Regular expressions that mean the same in Rust (Polars) and Java (Spark)."""

import re

import polars as pl

SPACES = r"\t\n\x0B\f\r \x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}"
_CLASSES = {"d": "0-9", "w": r"\p{L}\p{N}_", "s": SPACES}
_TOKEN = re.compile(
    r"\\[pP]\{\w+\}|\\[xu]\{\w+\}|\\.|\(\?P?<\w+>|\(\?[a-z]+[):]|\(\?<?.|\[\^?\]?|(?:[*+?]|\{\d+(?:,\d*)?\})\+?|.", re.S
)


class Named(str):
    """A pattern with a name, by which a notebook shows it."""

    name: str


def called(name: str, pattern: str) -> str:
    named = Named(pattern)
    named.name = name
    return named


def escape(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$&~-]", r"\\\g<0>", text)


def portable(pattern: str) -> str:
    r"""Rewrite a user's pattern so that both engines agree, or raise ValueError naming what they do not share.

    `\d` is 0-9, `\w` any letter, digit or underscore, `\s` any white space, and `$` the very end.
    """
    parts, in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token[0] == "\\":
            parts.append(_escaped(token, in_class))
        else:
            parts.append(_member(token) if in_class else _bare(token))
            in_class = not token.endswith("]") if in_class else token[0] == "["
    try:
        pl.Series([""]).str.contains("".join(parts))
    except pl.exceptions.PolarsError as error:
        raise ValueError(
            f"is not a regular expression: {str(error).rpartition('error: ')[2].splitlines()[0]}"
        ) from None
    return "".join(parts)


def _escaped(token: str, in_class: bool) -> str:
    letter = token[1]
    if members := _CLASSES.get(letter.lower()):
        return f"[^{members}]" if letter.isupper() else members if in_class else f"[{members}]"
    if letter in "Zz":
        return r"\z"
    if not letter.isalnum():
        return escape(letter)
    if letter in "tnrfxupPA":
        return token
    raise ValueError(f"uses {token}, which Polars and Spark do not read alike")


def _member(token: str) -> str:
    return re.sub(r"[\[&~]", r"\\\g<0>", token)


def _bare(token: str) -> str:
    if token in ("(?i)", "(?i:"):
        return token.replace("i", "iu")
    if re.fullmatch(r"\(\?P?<\w+>", token):
        return "("
    if (token.startswith("(?") and token != "(?:") or (len(token) > 1 and token.endswith("+")):
        raise ValueError(f"uses {token}, which Polars and Spark do not both have")
    if token in ("[]", "[^]"):
        return token[:-1] + r"\]"
    return {".": r"[^\n]", "$": r"\z", "{": r"\{", "}": r"\}", "]": r"\]"}.get(token, token)


def group_count(pattern: str) -> int:
    """How many capturing groups a portable pattern has."""
    return len(re.findall(r"\((?!\?)", re.sub(r"\[(?:[^\[\]]|\[[^\]]*\])*\]", "", re.sub(r"\\.", "", pattern))))


def replaceable(pattern: str, replacement: str) -> str:
    """`portable`, for a pattern whose matches are to be replaced."""
    result = portable(pattern)
    if max(map(int, re.findall(r"\$([0-9])", replacement)), default=0) > group_count(result):
        raise ValueError("has fewer groups than its replacement uses")
    if replacement and not pattern.startswith("^") and pattern != "$" and pl.Series([""]).str.contains(result).item():
        raise ValueError("also matches empty text, which Polars and Spark replace differently; use + for *")
    return result
