"""Yes and no, in Spanish, Portuguese and English."""

from collections import Counter

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.hints import names_region
from lakewash.rules.kind import Kind, Reading, Settings
from lakewash.rules.verdicts import Context, Verdict

WORDS = {
    **dict.fromkeys(["true", "verdadero", "verdadeiro", "yes", "sí", "si", "sim"], True),
    **dict.fromkeys(["false", "falso", "no", "não", "nao"], False),
}
# These are read too, but do not show a column to be boolean: S and N may be south and north.
LETTERS = {**dict.fromkeys("1stvy", True), **dict.fromkeys("0fn", False)}


def read(text: Expr, settings: Settings) -> Reading:
    return Reading(ex.lookup(ex.lower(text), WORDS | LETTERS))


def evidence(text: Expr) -> Expr:
    return ex.case([(ex.is_in(ex.lower(text), WORDS | LETTERS), ex.lower(text)), (ex.present(text), "other")])


def decide(counts: Counter[str], context: Context) -> Verdict | None:
    """Any third answer is a real one. SI and NO need each other, and a name that is not that of a country."""
    if set(counts) <= {"si", "no"} and names_region(context.name):
        return None
    said = {word for word in counts if word in WORDS}
    both = {WORDS[word] for word in said} == {True, False}
    plain = both or any(len(word) > 3 or word == "yes" for word in said) or set(counts) == {"y", "n"}
    return Verdict("boolean", {"type": "boolean"}) if plain and "other" not in counts else None


KIND = Kind(("boolean",), 4, lambda _: "|".join([*WORDS, "y", "n"]), evidence, decide, read)
