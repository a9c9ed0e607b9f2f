"""Regular expressions that mean the same in Rust (Polars) and Java (Spark).

Such a pattern is called portable. The project's own are written that way, and `portable` rewrites a user's.
"""

import re

import polars as pl

SPACES = r"\t\n\x0B\f\r \x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}"
"""Unicode's white space, to be put inside a character class."""
_CLASSES = {"d": "0-9", "w": r"\p{L}\p{N}_", "s": SPACES}
r"""What `\d`, `\w` and `\s` are spelled out as, since Rust and Java define them differently."""
_TOKEN = re.compile(
    r"""
      \\[pP]\{\w+\}                     # a Unicode class
    | \\[xu]\{\w+\}                     # a character by its number
    | \\.                               # any other escape
    | \(\?P?<\w+>                       # the start of a named group
    | \(\?[a-z]+[):]                    # flags
    | \(\?<?.                           # the start of any other special group
    | \[\^?\]?                          # the start of a class, in which a first ] is literal
    | (?:[*+?]|\{\d+(?:,\d*)?\})\+?     # a quantifier, possibly possessive
    | .
    """,
    re.DOTALL | re.VERBOSE,
)
_PORTABLE_TOKENS = {".": r"[^\n]", "$": r"\z", "{": r"\{", "}": r"\}", "]": r"\]"}


class Named(str):
    """A pattern with a name, by which a notebook shows it."""

    name: str


def named_pattern(name: str, pattern: str) -> str:
    """Give a pattern a name, by which a notebook shows it. It is still an ordinary string."""
    named = Named(pattern)
    named.name = name
    return named


def escape(text: str) -> str:
    """Make a portable pattern that matches the text literally."""
    return re.sub(r"[\\.+*?()|\[\]{}^$&~-]", r"\\\g<0>", text)


def portable(pattern: str) -> str:
    r"""Rewrite a user's pattern so that both engines agree, or raise ValueError naming what they do not share.

    `\d` is 0-9, `\w` any letter, digit or underscore, `\s` any white space, and `$` the very end.
    """
    parts = []
    in_class = False
    for token in _TOKEN.findall(pattern):
        if token.startswith("\\"):
            parts.append(_rewrite_escape(token, in_class))
        elif in_class:
            parts.append(_rewrite_in_class(token))
            in_class = not token.endswith("]")
        else:
            parts.append(_rewrite_outside_class(token))
            in_class = token.startswith("[")
    rewritten = "".join(parts)
    try:
        _matches_empty_text(rewritten)  # Makes Polars compile it.
    except pl.exceptions.PolarsError as error:
        _, _, cause = str(error).rpartition("error: ")
        raise ValueError(f"is not a regular expression: {cause.splitlines()[0]}") from None
    return rewritten


def _matches_empty_text(pattern: str) -> bool:
    return bool(pl.Series([""]).str.contains(pattern).item())


def _rewrite_escape(token: str, in_class: bool) -> str:
    letter = token[1]
    members = _CLASSES.get(letter.lower())
    if members and letter.isupper():
        return f"[^{members}]"
    if members:
        return members if in_class else f"[{members}]"
    if letter in "Zz":
        return r"\z"
    if not letter.isalnum():
        return escape(letter)
    if letter in "tnrfxupPA":
        return token
    raise ValueError(f"uses {token}, which Polars and Spark do not read alike")


def _rewrite_in_class(token: str) -> str:
    """Escape the characters that, inside a class, would nest another class or combine two."""
    return re.sub(r"[\[&~]", r"\\\g<0>", token)


def _rewrite_outside_class(token: str) -> str:
    if token in ("(?i)", "(?i:"):  # Without `u`, Java ignores the case of ASCII letters only.
        return token.replace("i", "iu")
    if re.fullmatch(r"\(\?P?<\w+>", token):  # The engines spell a group's name differently, and nothing uses it.
        return "("
    is_special_group = token.startswith("(?") and token != "(?:"
    is_possessive = len(token) > 1 and token.endswith("+")
    if is_special_group or is_possessive:
        raise ValueError(f"uses {token}, which Polars and Spark do not both have")
    if token in ("[]", "[^]"):
        return token.removesuffix("]") + r"\]"
    return _PORTABLE_TOKENS.get(token, token)


def group_count(pattern: str) -> int:
    """Count the capturing groups of a portable pattern."""
    without_escapes = re.sub(r"\\.", "", pattern)
    without_classes = re.sub(r"\[(?:[^\[\]]|\[[^\]]*\])*\]", "", without_escapes)
    return len(re.findall(r"\((?!\?)", without_classes))


def replaceable(pattern: str, replacement: str) -> str:
    """Rewrite a user's pattern as `portable` does, and raise ValueError if `replacement` cannot be used with it."""
    rewritten = portable(pattern)
    highest_group = max(map(int, re.findall(r"\$([0-9])", replacement)), default=0)
    if highest_group > group_count(rewritten):
        raise ValueError("has fewer groups than its replacement uses")
    is_anchored = pattern.startswith("^") or pattern == "$"
    if replacement and not is_anchored and _matches_empty_text(rewritten):
        raise ValueError("also matches empty text, which Polars and Spark replace differently; use + for *")
    return rewritten
