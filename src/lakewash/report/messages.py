"""A finding's message in each language."""

import re
from functools import lru_cache

from lakewash.report.markup import Node, Own, Phrase, tag
from lakewash.report.spanish import SPANISH

_SLOT = re.compile(r"\$(what|[nm123])")
_TEMPLATES = {template: _SLOT.split(template) for template in SPANISH if "$" in template}
_COUNT, _KEPT = "([0-9][0-9,]*)", r"""('.*'|".*"|(?:(?!; ).)+?)"""
_CODE = re.compile(r"`([^`]+)`|(\{[^{}]+\}|formats: \[[^]]+\]|\b(?:keep|on_invalid): \w+|--[a-z-]+)")


def message(english: str) -> Phrase:
    return Phrase(_with_code(english), [*map(_with_code, in_spanish(english) or [english])])


@lru_cache(maxsize=1000)
def in_spanish(english: str) -> tuple[str, ...]:
    """In pieces, and empty unless all of it can be translated."""
    if english in SPANISH:
        return (SPANISH[english],)
    first, joined, rest = english.partition("; ")
    if joined and (beginning := in_spanish(first)) and (ending := in_spanish(rest)):
        return (*beginning, joined, *ending)
    return next(filter(None, (_filled(template, english) for template in _TEMPLATES)), ())


def _filled(template: str, english: str) -> tuple[str, ...]:
    pieces = _TEMPLATES[template]
    if not all(words in english for words in pieces[::2]):  # Much quicker than compiling every pattern.
        return ()
    pattern = "".join((_COUNT if one in "nm" else _KEPT) if i % 2 else re.escape(one) for i, one in enumerate(pieces))
    if not (found := re.fullmatch(pattern, english, re.DOTALL)):
        return ()
    slots = {slot: _slot(slot, text) for slot, text in zip(pieces[1::2], found.groups(), strict=True)}
    spanish = (slots[one] if i % 2 else (one,) for i, one in enumerate(_SLOT.split(SPANISH[template])))
    return tuple(piece for some in spanish for piece in some) if all(slots.values()) else ()


def _slot(slot: str, text: str) -> tuple[str, ...]:
    return in_spanish(text) if slot == "what" else (Own(text.replace(",", ".")) if slot in "nm" else text,)


def _with_code(text: str) -> Node:
    if not _CODE.search(text):
        return text
    return [tag("code", piece) if i % 3 else piece for i, piece in enumerate(_CODE.split(text)) if piece]
