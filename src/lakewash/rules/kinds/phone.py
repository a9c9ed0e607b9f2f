"""Phone numbers.

One without a prefix is checked as Spanish unless the plan gives a country. It gains a prefix only if the user asked for
one, by a locale or in the plan.
"""

from collections import Counter

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, VALID, reading
from lakewash.rules.hints import hints, names_identifier, names_measure
from lakewash.rules.kind import Kind, Reading, Settings
from lakewash.rules.locales import NUMBERINGS
from lakewash.rules.verdicts import Context, Verdict

VOCABULARY = "phone telephone tel telf tlf tfno movil mobile telefono telefone telemovel celular fax whatsapp"
HOME = "ES"
_KNOWN = "|".join(one.prefix for one in NUMBERINGS.values())
_INTERNATIONAL = "|".join(f"{one.prefix}{one.national}" for one in NUMBERINGS.values())


def _dialled(text: Expr) -> Expr:
    """Without separators or a bracketed trunk zero, and with + for 00. A decimal number stays as it is."""
    bare = ex.substitute(ex.substitute(text, r"\(0\)|[ .()–-]", ""), "^00", "+")
    return ex.case(
        [
            (ex.matches(text, _at_home(HOME)), text),
            (ex.matches(text, r"\+?[1-9][0-9 ]*"), ex.replace(text, " ", "")),
            (ex.matches(text, ex.called("decimal number", r"(?:\+[0-9]{4})?[0-9]*\.[0-9]+")), text),
        ],
        bare,
    ).named("dialled")


def _international(number: Expr) -> Expr:
    prefixed = ex.matches(number, ex.called("any international", r"\+[1-9][0-9]{6,14}"))
    elsewhere = prefixed & ~ex.contains(number, rf"^\+(?:{_KNOWN})")
    return ex.matches(number, ex.called("known international", rf"\+(?:{_INTERNATIONAL})")) | elsewhere


def _at_home(country: str) -> str:
    return ex.called(f"phone {country}", NUMBERINGS[country].at_home)


def _national(number: Expr, country: str) -> Expr:
    long_enough = ex.ge(ex.length(number), NUMBERINGS[country].fewest_digits)
    return (long_enough & ex.matches(number, _at_home(country))).named(f"in_{country}")


def read(text: Expr, settings: Settings) -> Reading:
    number = normal = _dialled(text)
    national = _national(number, settings.country or HOME)
    if settings.country and settings.add_prefix:
        numbering = NUMBERINGS[settings.country]
        bare = ex.substitute(number, f"^{numbering.trunk}", "") if numbering.trunk else number
        normal = ex.when(national, ex.concat(f"+{numbering.prefix}", bare), number)
    return reading(text, normal, ex.case([(national, VALID), (_international(number), VALID)], INVALID_FORMAT))


def evidence(text: Expr) -> Expr:
    """`+ES` for a Spanish prefix, `+` for an unknown one, and otherwise the countries where the number could be.

    It is `00` for nothing but digits that start with two zeros, which are as often a padded code.
    """
    number = _dialled(text)
    prefixed = [(ex.matches(number, rf"\+{one.prefix}{one.national}"), f"+{code}") for code, one in NUMBERINGS.items()]
    abroad = ex.case([*prefixed, (_international(number), "+")], "")
    at_home = ex.join(" ", *(ex.when(_national(number, code), code) for code in NUMBERINGS))
    padded = ex.matches(text, "00[0-9]+") & ex.ne(abroad, "")
    return ex.case([(padded, "00"), (ex.eq(ex.substring(number, 0, 1), "+"), abroad), (ex.present(number), at_home)])


def decide(counts: Counter[str], context: Context) -> Verdict | None:
    total = counts.total()
    prefixed = sum(n for key, n in counts.items() if key.startswith("+"))
    fits = {code: sum(n for key, n in counts.items() if code in key.split()) for code in NUMBERINGS}
    country = context.locale.country if context.locale else _shown_country(counts, fits)
    valid = prefixed + counts["00"] + fits[country or HOME]
    named = hints(context.name, VOCABULARY)
    if named:
        enough = valid >= total / 4
    else:
        otherwise_named = names_identifier(context.name) or names_measure(context.name)
        unmistakable = prefixed >= total / 5 or ((country or HOME) == HOME and fits[HOME] >= max(total / 2, 16))
        enough = valid >= 0.8 * total and unmistakable and not otherwise_named
    if not enough:
        return None
    note = f"{total - valid:,} invalid" if valid < total else ""
    foreign = context.foreign_rows or prefixed - counts[f"+{country}"] >= total / 2
    settings: dict[str, object] = {"type": "phone"}
    if context.locale and (named or prefixed) and not foreign:
        settings["country"] = country
    elif country not in (None, HOME):
        settings |= {"country": country, "add_prefix": False}
    return Verdict("phone", settings, note, total - valid)


def _shown_country(counts: Counter[str], fits: dict[str, int]) -> str | None:
    """The one country that has half of the prefixes and suits the numbers that have none.

    A prefix is often written only on foreign numbers, so numbers that could be Spanish are given no other.
    """
    prefixed = sum(n for key, n in counts.items() if key.startswith("+"))
    shown = [code for code in NUMBERINGS if counts[f"+{code}"] >= max(prefixed / 2, 1)]
    suited = [code for code in shown if fits[code] >= 0.9 * max(fits.values())]
    chosen = [code for code in suited if code == HOME or fits[code] > fits[HOME]]
    return chosen[0] if len(chosen) == 1 else None


KIND = Kind(
    ("phone",),
    3,
    lambda _: r"[(+]*(?:[0-9][ .()–-]*){9,17}",
    evidence,
    decide,
    read,
    "valid_phone",
    personal=True,
    usual=_at_home(HOME),
)
