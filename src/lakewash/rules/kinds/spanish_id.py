"""Spanish tax numbers: the DNI of citizens, the NIE of foreigners, the K, L and M numbers, and the CIF of companies."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, checked_kind, compact, weighted_sum

_PERSON = ex.named_pattern("dni or nie", "[0-9XYZKLM][0-9]{7}[A-Z]")
"""A DNI starts with a digit, and an NIE with X, Y or Z. The last character is the check letter."""
_CHECK_LETTERS = "TRWAGMYFPDXBNJZSQVHLCKE"
"""A person's check letter, by the remainder of their number modulo 23."""
_COMPANY = ex.named_pattern("cif", "[ABCDEFGHJNPQRSUVW][0-9]{7}[0-9A-J]")
"""A letter for the type of company, seven digits, and a control character."""
_CONTROL_DIGITS = dict(zip("JABCDEFGHI", "0123456789", strict=True))
"""Some companies write their control digit as a letter."""
_DOUBLED = dict(zip("0123456789", "0246813579", strict=True))
"""The sum of the digits of twice a digit, as the Luhn algorithm takes it."""
_TYPED_PERSON = "(?:[A-Za-z][ .-]*)?(?:[0-9][ .-]*){7,8}[A-Za-z]"
_TYPED_COMPANY = "[A-Za-z][ .-]*(?:[0-9][ .-]*){8}"


def normalise(text: Expr) -> Expr:
    """Put an ID in upper case, without separators. A person's ID that is already so takes one search."""
    return ex.when(ex.matches(text, _PERSON), text, compact(text))


def check(code: Expr) -> Expr:
    """Give the reason for a normalised ID. It names the document, and for a wrong check letter the right one."""
    person = ex.when(ex.matches(code, _PERSON), code).named("person")
    other = ex.when(ex.is_null(person), code).named("not_person")
    return ex.when(ex.present(person), _check_person(person), _check_company(other))


def _check_person(person: Expr) -> Expr:
    # Comparing the whole text tells its first character, and is quicker than cutting that out.
    is_dni = ex.lt(person, "A")
    is_nie = ex.ge(person, "X")
    # Y and Z stand for a first digit of 1 and 2, and the other letters for 0.
    letter_value = ex.case([(ex.ge(person, "Z"), 20_000_000), (ex.ge(person, "Y"), 10_000_000)], 0)
    number = ex.when(
        is_dni, ex.whole(ex.substring(person, 0, 8)), ex.add(ex.whole(ex.substring(person, 1, 7)), letter_value)
    )
    letter = ex.character(_CHECK_LETTERS, ex.modulo(number, 23)).named("letter")
    letter_is_right = ex.eq(ex.substring(person, 8), letter).named("letter_is_right")

    def reason(document: str) -> Expr:
        return ex.when(letter_is_right, f"valid_{document}", ex.concat(f"{document}_bad_letter_expected_", letter))

    return ex.case([(is_dni, reason("dni")), (is_nie, reason("nie"))], reason("nif"))


def _check_company(code: Expr) -> Expr:
    """The control character is the Luhn digit of the seven digits."""
    company = ex.when(ex.matches(code, _COMPANY), code).named("company")
    doubled_digits = ex.translate(company, _DOUBLED).named("doubled_digits")
    odd_places = weighted_sum(doubled_digits, [0, 1, 0, 1, 0, 1, 0, 1])
    even_places = weighted_sum(company, [0, 0, 1, 0, 1, 0, 1])
    expected = ex.modulo(ex.subtract(0, ex.add(odd_places, even_places)), 10)
    written = ex.whole(ex.translate(ex.substring(company, 8), _CONTROL_DIGITS))
    reason = ex.when(ex.eq(written, expected), "valid_cif", "cif_bad_control")
    return ex.when(ex.present(company), reason, INVALID_FORMAT)


KIND = checked_kind(
    name="spanish_id",
    vocabulary="dni nie nif cif documento identidad id_personal",
    looks_like=f"{_TYPED_PERSON}|{_TYPED_COMPANY}",
    check=check,
    normalise=normalise,
    usual=_PERSON,
)
