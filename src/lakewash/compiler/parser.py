"""The first steps for a column: trim and missing markers, text repairs, and parsing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState, spelled
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Column, Replacement, Suggestion
from lakewash.rules import blanks, mojibake, units
from lakewash.rules.kind import DriftCheck, Kind, RowCheck
from lakewash.rules.kinds import KINDS, boolean, date, number
from lakewash.rules.leftovers import NO_VALUE

_CASES = {"lower": ex.lower, "upper": ex.upper, "title": ex.title}
_CASE_MESSAGES = {"lower": Message("lower_case"), "upper": Message("upper_case"), "title": Message("title_case")}
_INVALID_MESSAGES = {
    "spanish_id": Message("invalid_spanish_id"),
    "email": Message("invalid_email"),
    "phone": Message("invalid_phone"),
}
"""The kinds that another language names in its own words. Any other kind is named by its type."""


def has_text_steps(spec: Column) -> bool:
    return any((spec.missing, spec.repair, spec.replace, spec.extract, spec.case))


def prepare(source: str, original: Expr, spec: Column, repairs: Sequence[Suggestion] = ()) -> ColumnState:
    """Every step before parsing. A typed column that has none of them stays as it is.

    `repairs` are the column's accepted spellings and units, which apply only to text.
    """
    column = ColumnState(source, spec, original, original, missing=ex.is_null(original))
    if original.type != ex.TEXT and not has_text_steps(spec):
        return column
    if original.type.opaque:
        raise ex.MismatchError(f"a {original.type} column has no text to change")
    if original.type != ex.TEXT and not (spec.repair or spec.replace or spec.extract or spec.case):
        marked = ex.is_in(ex.to_text(original), [spelled(one, original.type) for one in spec.missing])
        column.rewrite("missing_marker", ex.when(~marked, original), Message("missing_markers"), "missing_markers")
        column.missing = ex.is_null(column.value)
        return column
    column.value = ex.to_text(original)
    if spec.repair:  # Before trimming, since the damage can include no-break spaces and soft hyphens.
        column.rewrite("mojibake", mojibake.repair(column.value, spec.repair), Message("mojibake_repaired"))
    usual = column.kind.usual if column.kind else None
    text = blanks.tidy(column.value, usual).named(f"{source}_text")
    column.tidyings += [
        RowCheck(
            "trimmed",
            ~blanks.is_sound(column.value, usual) & ex.ne(column.value, text),
            Message("trimmed"),
        ),
        RowCheck("blank", ex.present(original) & ex.is_null(text), Message("blank")),
    ]
    column.value = text
    if spec.missing:
        column.rewrite(
            "missing_marker",
            ex.when(~ex.is_in(text, [spelled(one, original.type) for one in spec.missing]), text),
            Message("missing_markers"),
            "missing_markers",
        )
    _repair(column, repairs)
    if spec.replace:
        replaced = column.value
        for step in spec.replace:
            replaced = _replaced(replaced, step, original.type)
        column.rewrite("replace", blanks.tidy(replaced), Message("replaced_by_plan"))
    column.missing = ex.is_null(column.value).named("missing")
    if spec.extract:
        pattern = ex.portable(spec.extract)
        found = blanks.tidy(ex.extract(column.value, pattern, min(ex.group_count(pattern), 1)))
        column.rewrite("extract", found, Message("extracted"))
    if spec.case:
        column.rewrite("case", _CASES[spec.case](column.value), _CASE_MESSAGES[spec.case])
    return column


def _repair(column: ColumnState, repairs: Sequence[Suggestion]) -> None:
    respelled = column.value
    for one in repairs:
        respelled = ex.coalesce(ex.lookup(respelled, one.map), respelled) if one.map else respelled
    if respelled is not column.value:
        column.rewrite("spelling", blanks.tidy(respelled), Message("respelled"), "spelling")
    if measured := [one for one in repairs if one.kind == "unit"]:
        endings = [ending for one in measured for ending in one.endings]
        unmarked = ex.when(~ex.matches(column.value, blanks.ANY_MARKER), column.value)
        column.rewrite("missing_marker", unmarked, Message("missing_markers"), "missing_markers")
        column.rewrite("unit", units.without(column.value, endings), Message("unit_removed"), "unit")
        if column.kind is None:
            settings = {"type": measured[-1].type, "decimal": column.spec.decimal or measured[-1].decimal}
            column.spec = column.spec.model_copy(update=settings)
        cause = Message("unlisted_ending")
        column.drift_checks.append(DriftCheck(ex.present(units.ending(column.value)), cause))


def _replaced(text: Expr, step: Replacement, of: ex.Type) -> Expr:
    if step.map:  # A cleared value is blank until the last replacement is made.
        return ex.coalesce(ex.lookup(text, {spelled(old, of): new or "" for old, new in step.map.items()}), text)
    if step.regex:
        return ex.substitute(text, ex.portable(step.regex), step.with_)
    return ex.replace(text, step.text or "", step.with_)


def parse(column: ColumnState) -> None:
    """Give the value its type. What cannot be read becomes null here, and `validate` keeps the books for it."""
    before, kind = column.value, column.kind
    if column.spec.type and column.original.type.opaque:
        raise ex.MismatchError(f"a {column.original.type} column cannot be given a type")
    if kind is None:
        to = ex.TEXT if column.spec.type else column.original.type
        column.value = ex.convert(before, to if before.type == to else replace(to, narrow=False))
        column.checks += _ambiguities(column)
    elif column.original.type == ex.TEXT or kind.personal or not _converted(column):
        _read(column, kind)
    if column.value.type == ex.TEXT and kind is None:
        column.checks += mojibake.checks(column.value, blanks.is_sound(ex.to_text(column.original)))
        column.checks.append(number.shortened(column.value))
    if column.value.type.temporal:
        column.checks += date.checks(column.value)
    if column.value.type.opaque:
        message = Message("invisible_column", type=str(column.value.type))
        column.checks.append(RowCheck("invisible_column", ex.TRUE, message, "warning"))
    column.value = column.value.named(f"{column.source}_value")
    whole = (column.value is before or "reason" in column.added) and not column.spec.extract
    unreadable = ex.FALSE if whole else (~column.missing & ex.is_null(column.value)).named("unreadable")
    message = Message("unreadable", type=str(column.spec.type or column.value.type))
    column.violations.insert(0, RowCheck("unreadable", unreadable, message, topic="unreadable"))
    column.identity = [column.value]
    if unreadable is not ex.FALSE:
        column.identity.append(ex.when(unreadable, ex.to_text(column.original)).named("unread_text"))


def _ambiguities(column: ColumnState) -> list[RowCheck]:
    if not column.spec.ambiguous or column.value.type != ex.TEXT:
        return []
    lines = [reading.model_dump(exclude_none=True) for reading in column.spec.could_be]
    questions = [
        number.question(column.value, column.spec.ambiguous, lines),
        blanks.question(column.value),
        *(check for kind in KINDS for check in kind.ambiguities(column.value)),
    ]
    asked = [check for check in questions if check and check.answers_to == column.spec.ambiguous]
    return [replace(check, level="decide", topic="ambiguous") for check in asked]


def _converted(column: ColumnState) -> bool:
    """Convert a column that the source has already typed, where its type allows that."""
    to = ex.named_type(str(column.spec.type))
    with suppress(ex.MismatchError):
        ex.convert(column.original, to)
        before, column.value = column.value, ex.convert(column.value, to)
        if column.original.type.exact:
            column.rewrites += number.rounding(ex.to_text(before), column.value)
        if column.value is not before:
            column.drift_checks.append(
                DriftCheck(ex.present(before) & ex.is_null(column.value), Message("values_do_not_fit", type=str(to)))
            )
        return True
    return False


def _read(column: ColumnState, kind: Kind) -> None:
    text = column.text = ex.convert(column.value, ex.TEXT)
    if column.original.type.numeric:  # pandas holds the phone 612345678 as 612345678.0.
        text = column.text = ex.substitute(text, r"[.]0+\z", "")
    reading = kind.read(text, column.spec)
    column.value = reading.value
    column.rewrites += [replace(one, rows=one.rows & ex.present(reading.value)) for one in reading.rewrites]
    column.checks += reading.checks
    column.drift_checks += reading.drift_checks
    if reading.valid is None or reading.reason is None:
        column.drift_checks += _signs_of_text(column, kind, text)
        column.tidyings.append(
            RowCheck("parsed", ex.present(reading.value), Message("parsed", type=str(column.spec.type)), topic="typed")
        )
        return
    column.tidyings.append(RowCheck("normalised", ex.ne(text, reading.value), Message("normalised")))
    type_name = str(column.spec.type)
    message = _INVALID_MESSAGES.get(type_name, Message("invalid_for_kind", type=type_name))
    invalid = ex.present(text) & ~reading.valid
    column.violations.append(RowCheck(f"invalid_{type_name}", invalid, message, topic="invalid_for_kind"))
    column.added["reason"] = reading.reason


def _signs_of_text(column: ColumnState, kind: Kind, text: Expr) -> list[DriftCheck]:
    """Values that would have kept a column of numbers, dates or booleans as text in a first run.

    What has the kind's form, such as 31/02 or an amount in another currency, is left to the kind's own misfits.
    """
    drift_checks = []
    if kind is number.KIND and not column.spec.measure:
        drift_checks += number.code_misfits(column.source, text, column.value, column.spec)
    if column.spec.on_invalid not in (None, "cap"):  # The plan says what becomes of unreadable values.
        return drift_checks
    unread = ex.when(ex.is_null(column.value), text).named("unread_value")
    explained = ex.matches(unread, blanks.ANY_MARKER)
    if kind is not boolean.KIND:  # Beside yes and no, `pendiente` is a third answer.
        explained |= ex.matches(unread, ex.called("no value", NO_VALUE))
        explained |= (
            number.is_number(unread)
            if kind is number.KIND
            else ex.matches(ex.lower(unread), ex.called("any date", kind.likely("")))
        )
    cause = Message("unreadable_drift", type=str(column.spec.type))
    return [*drift_checks, DriftCheck(ex.present(unread) & ~explained, cause, unreadable=True)]
