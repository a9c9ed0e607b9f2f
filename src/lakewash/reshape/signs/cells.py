"""Signs that a cell holds several values: JSON objects, JSON lists, and items between separators."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import mean
from typing import Any

from lakewash.messages import Message
from lakewash.readers.orients import keys_are_values
from lakewash.reshape.signs.sample import Sample, SampleColumn, Sign, commonest_share, kind_of_cell, outline
from lakewash.rules.hints import hints, words
from lakewash.runtime.reshape import free_names

OF_OBJECTS = 0.9
"""The least strength of a column whose lists hold objects."""
_POINTS = "coordinates coordenadas coords bbox embedding vector"
"""Lists that are one value."""
_MOST_PARSED = 30
_LONGEST_BY_CHANCE = 4
_SEPARATORS = (",", ";", "|", "\n", "/")
_PROSE = (
    "direccion domicilio address addr street calle endereco location ubicacion lugar place birthplace hometown "
    "headquarters residence venue comment comments comentario comentarios nota notas note notes observaciones remarks "
    "description descripcion descricao desc detalle details concepto text texto summary resumen title titulo message "
    "mensaje apellidos url path"
)
"""Under these headers a comma is punctuation."""
_ONE_NAME = "name nombre nome razon_social cliente customer empresa company proveedor supplier"
_JOINING = re.compile(
    r"(?:and|or|but|the|which|with|so|y|o|pero|que|con|sin|por|para|no|se) "
    r"|(?i:inc|ltd|llc|jr|sr|n\.?a|national association|s\.? ?[al]\.?u?)(?:\W|$)"
)
"""How a piece of a sentence, or of one name, starts."""
_NUMBER_WITH_COMMA = re.compile(r"(?<![\d,])(?:\d{1,3}(?:,\d{3})+|\d[\d.]*,\d\d?)(?!\d|,\d)")
_MOST_WORDS = 4


def find_objects(sample: Sample) -> Iterator[Sign]:
    """Columns of JSON objects that have fields, which one step flattens."""
    names = [column.name for column in sample.columns if _holds_json(column, "{") and not _is_keyed(column)]
    if names:
        yield Sign({"flatten": names}, Message("untidy_objects", columns=", ".join(names)), 1)


def find_json_lists(sample: Sample) -> Iterator[Sign]:
    """Each column of JSON lists, or of objects that are lists by key.

    Long lists of objects are the strongest, since they are what a dump is about. So are lists that go side by side.
    """
    by_lengths: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for column in sample.columns:
        if _holds_json(column, "{") and _is_keyed(column):
            step = {"columns": [column.name], "keys_to": free_names([f"{column.name}_key"], sample.names)[0]}
            yield Sign({"explode": step}, Message("untidy_keyed_objects", column=column.name), OF_OBJECTS)
        elif _holds_json(column, "[") and not hints(column.name, _POINTS):
            objects = sum(len(re.findall(r"[\[,]\s*\{", value)) for value in column.values)
            if objects:
                strength = OF_OBJECTS + 0.1 * objects / (objects + sample.height)
                yield Sign({"explode": {"columns": [column.name]}}, _lists_in(column.name), strength)
            else:
                by_lengths[tuple(len(_parsed(cell) or ()) for cell in column.cells)].append(column.name)
    for lengths, names in by_lengths.items():
        # Short lists of one length, such as a size and a position, may be as long as each other by chance.
        if len(names) > 1 and (max(lengths) > _LONGEST_BY_CHANCE or len(set(lengths) - {0}) > 2):
            evidence = Message("untidy_parallel_lists", columns=", ".join(names))
            yield Sign({"explode": {"columns": names}}, evidence, OF_OBJECTS)
        else:
            yield from (Sign({"explode": {"columns": [name]}}, _lists_in(name), 0.8) for name in names)


def _lists_in(column: str) -> Message:
    return Message("untidy_json_lists", column=column)


def _parsed(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or object in a cell, if it has one."""
    try:
        return json.loads(cell, strict=False) if cell.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def _is_keyed(column: SampleColumn) -> bool:
    """Whether the keys of a column's objects are values, such as dates or ids, which would each make a column."""
    objects = [found for found in map(_parsed, column.values[:_MOST_PARSED]) if isinstance(found, dict)]
    return keys_are_values(dict.fromkeys(chain.from_iterable(objects)))


def _holds_json(column: SampleColumn, opening: str) -> bool:
    """Whether nearly all of a column is JSON that starts so, and not all of that is empty."""
    cells = [cell for cell in column.cells if cell]
    opened = [cell for cell in cells if cell[0] == opening]
    if not opened or len(opened) < 0.8 * len(cells):
        return False
    parsed = [_parsed(cell) for cell in sorted(set(opened), reverse=True)[-_MOST_PARSED:]]
    return None not in parsed and any(parsed)


def find_lists(sample: Sample) -> Iterator[Sign]:
    """Each column whose cells list items between separators."""
    for column in sample.columns:
        all_text = "\0".join(column.cells)
        for separator in _SEPARATORS:
            if separator not in all_text:
                continue
            if separator == "," and _has_commas_only_in_numbers(all_text.replace(", ", " ")) and ", " in all_text:
                separator = ", "  # So that 1,000 and 2,5 stay whole.
            lists = [_items(value, separator) for value in column.values]
            strength = _strength_as_lists(column.name, lists, separator[0])
            if strength > 0:
                several = sum(len(items) > 1 for items in lists)
                evidence = Message("untidy_lists", column=column.name, lists=several, rows=sample.height)
                yield Sign({"explode": {"columns": [column.name], "separator": separator}}, evidence, strength)


def _has_commas_only_in_numbers(text: str) -> bool:
    return "," in text and "," not in _NUMBER_WITH_COMMA.sub("", text)


def _items(value: str, separator: str) -> list[str]:
    """A cell's items. A number, a date or JSON is one item, whatever separators it has."""
    if separator not in value or value[0] in "[{":
        return [value]
    is_number = separator == "," and (_has_commas_only_in_numbers(value) or re.fullmatch(r"\D*[\d.]+,\d+\D*", value))
    if is_number or kind_of_cell(value) == "date":
        return [value]
    return [item.strip() for item in value.split(separator) if item.strip()] or [value]


def _strength_as_lists(name: str, lists: Sequence[Sequence[str]], separator: str) -> float:
    """How much the cells look like lists, and not like sentences, addresses or `Surname, Name`.

    The items of a list are short, of one sort, and can stand in any place, and lists differ in length.
    """
    several = [items for items in lists if len(items) > 1]
    if not several or len(several) < 0.03 * len(lists):
        return 0
    items = [item for items in several for item in items]
    later = [item for items in several for item in items[1:]]
    if all(len(item) < 3 and item.isdecimal() for item in later) and not any(
        items[0][0].isdigit() for items in several
    ):
        return 0  # Marks of footnotes, or the numbers of houses.
    firsts = {items[0].lower() for items in lists}
    in_any_place = mean(item.lower() in firsts for item in later)
    item_words = mean(len(item.split()) for item in items)
    most_words = _MOST_WORDS * (2 if separator in ";|" or in_any_place > 0.15 else 1)
    if item_words > most_words or _is_prose(several, later, separator):
        return 0

    lengths = Counter(map(len, lists))
    of_one_sort = mean(len({_sort_of(item) for item in items}) == 1 for items in several)
    name_words = words(name)
    is_plural = "(s)" in name or any(len(word) > 3 and re.search("[^su]s$", word) for word in name_words)

    strength = 0.2 * of_one_sort + 0.15 * len(several) / len(lists)
    strength += 0.35 * min(in_any_place / 0.15, 1)
    strength += 0.15 * min(len(lengths) - 1, 2) + (0.15 if is_plural else 0)
    if len({tuple(items) for items in several}) == 1:  # One list may be a name with a comma in it.
        strength -= 0.25
    if max(lengths) > 2:
        strength += 0.05
    if max(lengths) > 3:
        strength += 0.15
    if max(lengths) > 2 and item_words < 1.5:
        strength += 0.1
    if max(lengths) == 2 and lengths[2] > 0.9 * len(lists):  # Every cell has the same two parts.
        strength -= 0.15 if is_plural else 0.45
    if max(lengths) == 2 and not in_any_place and len(set(later)) < 0.7 * len(later):  # As a town and its country.
        strength -= 0.2
    if commonest_share(map(outline, items)) > 0.9:
        strength += 0.1
    if not in_any_place and mean(items[0][0].isupper() and items[1][0].islower() for items in several) > 0.5:
        strength -= 0.3  # A thing, and what it is like.
    if of_one_sort < 0.5 and _places_differ(several):
        strength -= 0.4
    if hints(name, _PROSE) or (hints(name, _ONE_NAME) and not is_plural):
        strength -= 0.45
    if separator in ";|":  # People seldom punctuate with these.
        strength += 0.1
    if separator in "/\n":
        strength -= 0.35
    # Of two sure columns, that with more items comes first.
    return min(strength, 0.85 + 0.1 * len(later) / (len(later) + len(lists)))


def _sort_of(item: str) -> bool:
    return any(char.isdigit() for char in item)


def _places_differ(lists: Sequence[Sequence[str]]) -> bool:
    """Whether each place holds its own sort of item, as a street, a number and a town do."""
    return commonest_share(tuple(map(_sort_of, items[:3])) for items in lists) > 0.5


def _is_prose(lists: Sequence[Sequence[str]], later: Sequence[str], separator: str) -> bool:
    """Whether the separator punctuates sentences, or stands inside brackets."""
    joined = [item for items in lists for item in (items[1:-1] or items[1:])]  # A list may end in `and`.
    if mean(bool(_JOINING.match(item)) for item in joined) > 0.25:
        return True
    if mean(item.count(")") > item.count("(") for item in later) > 0.3:
        return True
    runs_on = mean(items[0][0].isupper() and items[1][0].islower() and " " in items[1] for items in lists)
    return separator == "," and runs_on > 0.5
