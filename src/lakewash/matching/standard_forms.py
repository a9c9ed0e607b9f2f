"""SQL that writes a name, an address or a contact in one standard form, however it was typed.

Each function takes SQL for a text. Its result is words with one space between them, or null if nothing is left.
"""

import unicodedata

from lakewash.expr.quoting import quote_text
from lakewash.matching import vocabulary

_ACCENTED = "áàâãäåéèêëíìîïóòôõöúùûüýÿçñčćšžřńśźż"
_UNACCENTED = "".join(unicodedata.normalize("NFD", letter)[0] for letter in _ACCENTED)
_SPANISH = "áéíóúñ"
_NOT_A_WORD = r"[^\p{L}\p{N}]+"
_NOT_A_WORD_OR_ONE_SPACE = r"[^\p{L}\p{N} ][^\p{L}\p{N}]*| [^\p{L}\p{N}]+"
_LEGAL_FORMS = "|".join(form.replace(" ", "[. ]*") for form in vocabulary.LEGAL_FORMS.split(","))
LEGAL_ENDING = f"[ ,.]+(?:{_LEGAL_FORMS})[ .]*"
"""A pattern for the legal form at the end of a firm's name, in lower case."""
_ONE_DIGIT_REPEATED = "|".join(f"{digit}{{6,}}" for digit in range(10))
_NO_PHONE = f"^(?:[0-9]{{0,2}}(?:{_ONE_DIGIT_REPEATED})|123456789|987654321|[0-9]{{0,5}})$"
_NO_DATE = "('00010101', '18991230', '18991231', '19000101', '19700101', '99991231', '00000000')"
_PHONE_DIGITS = 9
"""How many of a phone's last digits are compared. That leaves out a prefix, whether or not it was written."""


def person_name(text: str) -> str:
    """A name with its given name first, and without titles, particles or a legal form."""
    name = _without_legal_form(_folded(text))
    given_first = _replaced(name, "^([^,]*),(.*)", "$2 $1")
    return _without(vocabulary.NAME_FILLERS, _words(given_first), keep_last=True)


def phrase(text: str) -> str:
    """The name of a firm or a thing, or any other text of several words."""
    return _without(vocabulary.TEXT_FILLERS, _words(_without_legal_form(_folded(text))), keep_last=True)


def address(text: str) -> str:
    """A street's name and numbers, with the numbers as words of their own."""
    spaced = _replaced(_folded(text), "([0-9]+)(?:st|nd|rd|th)?", " $1 ")
    touches_a_word = f"{text} RLIKE {quote_text('[0-9][^0-9 ,./-]|[^0-9 ,./-][0-9]')}"  # Most numbers stand apart.
    words = _words(f"CASE WHEN {touches_a_word} THEN {spaced} ELSE {_folded(text)} END")
    return _without(vocabulary.STREET_WORDS, words, keep_last=False)


def label(text: str) -> str:
    """A short text as one word."""
    return _or_null(_replaced(_folded(text), _NOT_A_WORD, ""))


def code(text: str) -> str:
    """An identifier, without separators, or the leading zeros that a spreadsheet may have dropped."""
    return _or_null(_replaced(_replaced(f"lower({text})", _NOT_A_WORD, ""), "^0+", ""))


def national_id(text: str) -> str:
    """The same, and without the country that a VAT number starts with. The usual dummy numbers are null."""
    compact = _replaced(f"lower({text})", _NOT_A_WORD, "")
    return _or_null(_replaced(compact, "^(?:(?:es|pt)?0+t?|es|pt|99999999r|999999990)", ""))


def email(text: str) -> str:
    """An email in lower case. One such as `noemail@example.com` is null."""
    dummy = f"^(?:{'|'.join(vocabulary.NO_EMAIL.split())})@.*"
    return _or_null(_replaced(f"replace(lower({text}), ' ', '')", dummy, ""))


def phone(text: str) -> str:
    """A phone's last digits. A dummy such as 600000000 is null."""
    digits = f"right({_replaced(text, '[^0-9]+', '')}, {_PHONE_DIGITS})"
    return f"CASE WHEN NOT {digits} RLIKE {quote_text(_NO_PHONE)} THEN {digits} END"


def day(text: str) -> str:
    """A date as its digits, such as `19850312`. A dummy such as 1900-01-01 is null."""
    digits = f"left({_replaced(text, '[^0-9]+', '')}, 8)"
    return f"CASE WHEN {digits} NOT IN {_NO_DATE} THEN nullif({digits}, '') END"


def _folded(text: str) -> str:
    """In lower case, without accents or apostrophes, and with `Mª` written out."""
    lower = f"lower({text})"
    written_out = _replaced(lower, r"(^|[ ,])m\.?ª", "$1maria ")
    letters = f"translate({written_out}, '{_ACCENTED}łøºª', '{_UNACCENTED}lo  ')"
    plain = _replaced(letters, r"[\p{M}'’´`]", "")
    spanish = lower  # Most texts have no other accents than these, and a few replacements take half the time.
    for letter in _SPANISH:
        spanish = f"replace({spanish}, '{letter}', '{_UNACCENTED[_ACCENTED.index(letter)]}')"
    has_more_than_ascii, has_more_than_spanish = (
        f"{text} RLIKE {quote_text(f'[^ -&(-_a-~{letters}]')}" for letters in ("", _SPANISH + _SPANISH.upper())
    )
    return (
        f"CASE WHEN NOT {has_more_than_ascii} THEN {lower} WHEN {has_more_than_spanish} THEN {plain} ELSE {spanish} END"
    )


def _without_legal_form(text: str) -> str:
    # A tab marks the end of the text, since the engines disagree on what `$` matches.
    return _replaced(f"concat({text}, '\\t')", f"{LEGAL_ENDING}\t", "")


def _words(text: str) -> str:
    return f"trim({_replaced(text, _NOT_A_WORD_OR_ONE_SPACE, ' ')})"


def _without(words: str, text: str, keep_last: bool) -> str:
    padded = f"concat(' ', {text})" if keep_last else f"concat(' ', {text}, ' ')"
    pattern = f" (?:(?:{'|'.join(words.split())}) )+"
    return _or_null(f"trim({_replaced(padded, pattern, ' ')})")


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({text}, {quote_text(pattern)}, {quote_text(replacement)})"


def _or_null(text: str) -> str:
    return f"nullif({text}, '')"
