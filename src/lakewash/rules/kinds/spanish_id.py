"""Spanish tax numbers: the DNI of citizens, the NIE of foreigners, the K, L and M numbers, and the CIF of companies."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, checked_kind, compact, weighted_sum

LETTERS = "TRWAGMYFPDXBNJZSQVHLCKE"
COMPANY_LETTERS = "JABCDEFGHI"
_PERSON = ex.called("dni or nie", "[0-9XYZKLM][0-9]{7}[A-Z]")


def normalise(text: Expr) -> Expr:
    return ex.when(ex.matches(text, _PERSON), text, compact(text))


def check(code: Expr) -> Expr:
    person = ex.when(ex.matches(code, _PERSON), code).named("person")
    citizen = ex.lt(person, "A")
    number = ex.when(
        citizen,
        ex.whole(ex.substring(person, 0, 8)),
        ex.add(
            ex.whole(ex.substring(person, 1, 7)),
            ex.case([(ex.ge(person, "Z"), 2 * 10**7), (ex.ge(person, "Y"), 10**7)], 0),
        ),
    )
    letter = ex.character(LETTERS, ex.modulo(number, 23)).named("letter")
    right = ex.eq(ex.substring(person, 8), letter).named("letter_is_right")

    def reason(document: str) -> Expr:
        return ex.when(right, f"valid_{document}", ex.concat(f"{document}_bad_letter_expected_", letter))

    documents = ex.case([(citizen, reason("dni")), (ex.ge(person, "X"), reason("nie"))], reason("nif"))
    return ex.when(ex.present(person), documents, _company(ex.when(ex.is_null(person), code)))


def _company(code: Expr) -> Expr:
    """A Luhn digit, written as itself or as a letter."""
    code = ex.when(ex.matches(code, ex.called("cif", "[ABCDEFGHJNPQRSUVW][0-9]{7}[0-9A-J]")), code).named("company")
    doubled_digits = ex.translate(code, dict(zip("0123456789", "0246813579", strict=True))).named("doubled_digits")
    doubled = weighted_sum(doubled_digits, [0, 1, 0, 1, 0, 1, 0, 1])
    control = ex.modulo(ex.subtract(0, ex.add(doubled, weighted_sum(code, [0, 0, 1, 0, 1, 0, 1]))), 10)
    written = ex.translate(ex.substring(code, 8), dict(zip(COMPANY_LETTERS, "0123456789", strict=True)))
    return ex.when(
        ex.present(code), ex.when(ex.eq(ex.whole(written), control), "valid_cif", "cif_bad_control"), INVALID_FORMAT
    )


KIND = checked_kind(
    "spanish_id",
    "dni nie nif cif documento identidad id_personal",
    check,
    normalise,
    looks="(?:[A-Za-z][ .-]*)?(?:[0-9][ .-]*){7,8}[A-Za-z]|[A-Za-z][ .-]*(?:[0-9][ .-]*){8}",
    usual=_PERSON,
)
