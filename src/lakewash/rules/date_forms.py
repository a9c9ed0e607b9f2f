"""Date formats: what each one matches, and which ones a column's shapes show. Needs only the standard library."""

import re
from collections import Counter
from dataclasses import dataclass, field

EXCEL = "excel"
SERIAL = "[1-7][0-9]{4}(?:[.,][0-9]+)?"  # 1927 to 2119
COMPACT = "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"
_MONTH_NAMES = (
    "enero janeiro january",
    "febrero fevereiro february",
    "marzo março marco march",
    "abril april",
    "mayo maio may",
    "junio junho june",
    "julio julho july",
    "agosto august",
    "septiembre setiembre setembro september sept",
    "octubre outubro october",
    "noviembre novembro november",
    "diciembre dezembro december",
)
MONTHS = {
    spelling: str(number)
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_TOKEN = re.compile(r"'[^']*'|ss(?:[.,]S+)?|([A-Za-z])\1*|.", re.S)
_FIELDS = {  # token: the field it fills, and its pattern
    "yyyy": ("year", "([0-9]{4})"),
    "yy": ("year", "([0-9]{2})"),
    **dict.fromkeys(("MMMM", "MMM"), ("month", "([a-zç]{3,10})[.]?")),
    **dict.fromkeys(("MM", "M"), ("month", "([0-9]{1,2})")),
    **dict.fromkeys(("dd", "d"), ("day", "([0-9]{1,2})")),
    **dict.fromkeys(("HH", "H", "hh", "h"), ("hour", "([0-9]{1,2})")),
    "mm": ("minute", "([0-9]{2})"),
    "ss": ("second", "([0-9]{2}(?:[.,][0-9]{1,9})?)"),
    "a": ("half", "([ap])[.]? ?m[.]?"),
    **dict.fromkeys(("XXX", "XX", "X", "Z"), ("zone", "(z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)")),
    **dict.fromkeys(("EEEE", "EEE"), ("weekday", "[a-záéç-]{3,13}[.]?")),
}


def compile_format(spelled: str) -> tuple[str, str]:
    """A pattern for lower-case text, and a replacement that gives `year-month-day|hour:minute:second|a or p|zone`.

    The part from `|` on is there only if the format has a time. Raises ValueError for a wrong format.
    """
    tokens = [match[0] for match in _TOKEN.finditer(spelled)]
    tokens = ["ss" if token.startswith("ss") else token for token in tokens]
    pattern = ""
    groups: dict[str, str] = {}
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if not token[0].isalpha() or token == "T":
            pattern += re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", token.strip("'").lower())
            continue
        if token not in _FIELDS:
            raise ValueError(f"has the unknown letters {token}; use yyyy, MM, dd, HH, mm and ss")
        name, part = _FIELDS[token]
        packed = any(_FIELDS.get(near, ("", ""))[1].startswith("([0-9]") for near in (before, after))
        pattern += part.replace("{1,2}", "{2}") if packed else part
        pattern += "(?:st|nd|rd|th|º)?" if name == "day" and "MMM" in spelled else ""
        if name != "weekday":
            groups[name] = f"${len(groups) + 1}"
    if not {"year", "month"} <= set(groups) or ("hour" in groups) != ("minute" in groups):
        raise ValueError("needs a year (yyyy) and a month (MM), and has minutes (mm) only with hours (HH)")
    if any(token in tokens for token in ("h", "hh")) and "a" not in tokens:
        raise ValueError("has hours from 1 to 12 (hh) but no AM or PM (a); use HH for 0 to 23")
    fields = {"day": "1", "second": "00", "half": "", "zone": ""} | groups
    clock = "|{hour}:{minute}:{second}|{half}|{zone}" if "hour" in groups else ""
    return pattern, ("{year}-{month}-{day}" + clock).format_map(fields)


def swapped(spelled: str) -> str:
    """The format with a leading day and month in each other's places."""
    return re.sub(r"^(dd?|MM?)([^A-Za-z'])(dd?|MM?)(?!M)", r"\3\2\1", spelled)


_NAME = "(?:" + "|".join(sorted(MONTHS, key=len, reverse=True)) + ")[.]?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th|º)?"
_YEAR = "([0-9]{4}|[0-9]{2})"
_GAP = "( del? |, |[ /.-]?)"
_LAYOUTS = {  # The groups are separators, then the year.
    "yyyy{0}MM{1}dd": "[0-9]{4}([/.-])[0-9]{1,2}([/.-])[0-9]{1,2}",
    "dd{0}MM{1}{year}": "[0-9]{1,2}([/.-])[0-9]{1,2}([/.-])([0-9]{4}|[0-9]{2})",
    "dd{0}MMM{1}{year}": f"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
    "MMM{0}dd{1}{year}": f"{_NAME}([ /-]){_DAY}(, ?|[ /-]){_YEAR}",
    "yyyy{0}MMM{1}dd": "[0-9]{4}([ /-])" + _NAME + "([ /-])[0-9]{1,2}",
    "yyyyMMdd": COMPACT,
}
_WEEKDAY = "(?:lun|mar|mi[eé]|jue|vie|s[aá]b|dom|seg|ter|qua|qui|sex|mon|tue|wed|thu|fri|sat|sun)[a-záéç-]{0,10}[.]?, "
_TIME = (
    "(?P<gap>t|,? | - )[0-9]{1,2}:[0-9]{2}(?P<second>:[0-9]{2}(?:[.,][0-9]{1,9})?)?"
    "(?P<half> ?[ap][.]? ?m[.]?)?(?P<zone> ?(?:z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?))?"
)
ANY_DATE = re.sub(r"\((?:\?P<\w+>|(?!\?))", "(?:", f"(?:{_WEEKDAY})?(?:{'|'.join(_LAYOUTS.values())})(?:{_TIME})?")
_READERS = {layout: f"(?:{_WEEKDAY})?{pattern}(?:{_TIME})?" for layout, pattern in _LAYOUTS.items()}


def format_of(shape: str) -> str | None:
    """The format of a lower-case date, taking the day to come before the month."""
    for layout, reader in _READERS.items():
        if match := re.fullmatch(reader, shape):
            gaps = [re.sub("del?", r"'\g<0>'", gap) for gap in match.groups("")[:2]]
            date = layout.format(*gaps, year="y" * len(match.groups("")[2]))
            return "EEEE, " * bool(re.match(_WEEKDAY, shape)) + date + _time_format(match)
    return None


def _time_format(match: re.Match[str]) -> str:
    if match["gap"] is None:
        return ""
    half, zone = (
        " " * match[name].startswith(" ") + token if match[name] else ""
        for name, token in (("half", "a"), ("zone", "XXX"))
    )
    return (
        match["gap"].replace("t", "'T'")
        + ("hh" if half else "HH")
        + ":mm"
        + ":ss" * bool(match["second"])
        + half
        + zone
    )


@dataclass
class DateEvidence:
    """What the shapes of a column show. In a shape the digits of the day and the month are real, and the rest are 9."""

    formats: Counter[str] = field(default_factory=Counter)
    orders: Counter[str] = field(default_factory=Counter)
    """How many values prove `day`, `month` or `year` to come first, and how many leave it `unknown`."""
    impossible: int = 0
    leftovers: Counter[str] = field(default_factory=Counter)


def weigh_dates(shapes: Counter[str]) -> DateEvidence:
    found, known = DateEvidence(), {}
    for shape, count in shapes.items():
        nines = re.sub("[0-9]", "9", shape)
        key = shape if shape[:8].isdigit() else nines
        if key not in known:
            known[key] = EXCEL if re.fullmatch("9{5}(?:[.,]9+)?", nines) else format_of(key)
        spelled = known[key]
        if spelled is None or (spelled == EXCEL and not re.fullmatch(SERIAL, shape)):
            found.leftovers[nines] += count
            continue
        found.formats[spelled] += count
        numbers = [int(digits) for digits in re.findall("[0-9]+", shape)]
        if swapped(spelled) != spelled and (order := _order(numbers[0], numbers[1], "yyyy" not in spelled)):
            found.orders[order] += count
        elif swapped(spelled) != spelled or (re.match("yyyy.MM.dd", spelled) and not _exists(numbers[2], numbers[1])):
            found.impossible += count
    return found


def _exists(day: int, month: int) -> bool:
    return 1 <= month <= 12 and 1 <= day <= (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month - 1]


def _order(first: int, second: int, short_year: bool) -> str | None:
    day_first, month_first = _exists(first, second), _exists(second, first)
    if day_first or month_first:
        return "unknown" if day_first and month_first else "day" if day_first else "month"
    return "year" if short_year and first > 31 and 1 <= second <= 12 else None


def proven_orders(found: DateEvidence) -> list[str]:
    return [order for order in ("day", "month", "year") if found.orders[order]]


def formats_in(found: DateEvidence, order: str) -> list[str]:
    """Commonest first."""
    ranked = sorted(found.formats, key=lambda spelled: (-found.formats[spelled], spelled))
    return [swapped(spelled) if order == "month" else spelled for spelled in ranked]
