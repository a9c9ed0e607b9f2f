"""The first steps for a column: trimming and missing markers, repairs to its text, and parsing."""

from collections.abc import Sequence
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState, Repair, constant_text
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Column, Replacement, Suggestion
from lakewash.rules import blanks, magnitudes, mojibake, text_reasons, units, value_flags
from lakewash.rules.kind import DriftCheck, Kind, RowCheck
from lakewash.rules.kinds import KINDS, boolean, date, number
from lakewash.rules.verdicts import NO_VALUE

_CASES = {"lower": ex.lower, "upper": ex.upper, "title": ex.title}
_CASE_MESSAGES = {"lower": Message("lower_case"), "upper": Message("upper_case"), "title": Message("title_case")}
_INVALID_MESSAGES = {
    "spanish_id": Message("invalid_spanish_id"),
    "email": Message("invalid_email"),
    "phone": Message("invalid_phone"),
}
"""The kinds that another language names in its own words. Any other kind is named by its type."""


def prepare(column: ColumnState, repairs: Sequence[Suggestion] = ()) -> ColumnState:
    """Apply to an untouched column every step that comes before parsing, and return it.

    `repairs` are its accepted spellings and units. A step that is added here must be added to `_rewrites_text` too,
    or it would be skipped for a column that the source has already typed.
    """
    original, spec = column.original, column.spec
    if original.type != ex.TEXT:
        if spec.value_flags:  # A load with true numbers has no flags, but the table has their column.
            column.added["flag"] = ex.null(ex.TEXT)
        if original.type.opaque and has_text_steps(spec):
            raise ex.MismatchError(f"a {original.type} column has no text to change")
        if not _rewrites_text(spec):  # It keeps its type.
            if spec.missing:
                _clear_markers(column)
                column.missing = ex.is_null(column.value)
            return column

    column.value = ex.local_text(original, column.zone)
    if spec.repair:  # Before trimming, since the damage can include no-break spaces and soft hyphens.
        column.rewrite("mojibake", mojibake.repair(column.value, spec.repair), Message("mojibake_repaired"))
    _trim(column)
    if spec.value_flags:
        _move_flags(column)
    if spec.missing:
        _clear_markers(column)
    column.protected = ex.is_in(column.value, spec.protect)
    _respell(column, repairs)
    _remove_units(column, [repair for repair in repairs if repair.kind == "unit"])
    if spec.replace:
        _replace(column, spec.replace)
    column.missing = ex.is_null(column.value).named("missing")
    if spec.extract:
        _extract(column, spec.extract)
    if spec.case:
        column.rewrite("case", _CASES[spec.case](column.value), _CASE_MESSAGES[spec.case])
    return column


def has_text_steps(spec: Column) -> bool:
    """Whether the plan has a step that looks at the column's values as text."""
    return bool(spec.missing) or _rewrites_text(spec)


def _rewrites_text(spec: Column) -> bool:
    return any((spec.repair, spec.replace, spec.extract, spec.case))


def _trim(column: ColumnState) -> None:
    """Remove stray white space and invisible characters, and make a blank null."""
    usual_form = column.kind.usual(column.spec) if column.kind else None
    text = blanks.tidy(column.value, usual_form).named(f"{column.source}_text")
    trimmed = ~blanks.is_sound(column.value, usual_form) & ex.ne(column.value, text)
    column.tidyings.append(RowCheck("trimmed", trimmed, Message("trimmed")))
    column.tidyings.append(RowCheck("blank", ex.present(column.original) & ex.is_null(text), Message("blank")))
    column.value = text


def _move_flags(column: ColumnState) -> None:
    """Take the flags that the plan lists off the values, and keep them in a column of their own."""
    unflagged, flag = value_flags.split(column.value, column.spec.value_flags)
    column.value_flag = flag.named(f"{column.source}_flag")
    column.added["flag"] = column.shown(column.value_flag)
    column.rewrite("value_flag", unflagged, Message("flags_moved"), loses_value=True)


def _clear_markers(column: ColumnState) -> None:
    """Make null the values that the plan lists under `missing`."""
    markers = [constant_text(marker, column.original.type, column.zone) for marker in column.spec.missing]
    unmarked = ex.when(~ex.is_in(ex.local_text(column.value, column.zone), markers), column.value)
    column.rewrite("missing_marker", unmarked, Message("missing_markers"), "missing_markers")


def _respell(column: ColumnState, repairs: Sequence[Suggestion]) -> None:
    respelled = column.value
    for repair in repairs:
        variants = {old: new for old, new in repair.map.items() if old not in column.spec.protect}
        if variants:
            before, respelled = respelled, ex.coalesce(ex.lookup(respelled, variants), respelled)
            column.repairs.append(Repair(repair, before, respelled))
    if respelled is not column.value:
        column.rewrite("spelling", blanks.tidy(respelled), Message("respelled"), "spelling")


def _remove_units(column: ColumnState, suggestions: Sequence[Suggestion]) -> None:
    """Remove the endings that unit suggestions list, and multiply by their factors.

    A column of text then gets the suggested type of number.
    """
    if not suggestions:
        return
    endings = [ending for suggestion in suggestions for ending in suggestion.endings]
    unmarked = ex.when(~ex.matches(column.value, blanks.ANY_MARKER), column.value)
    column.rewrite("missing_marker", unmarked, Message("missing_markers"), "missing_markers")
    before = column.value
    if column.kind is None:
        last = suggestions[-1]
        reading = {"decimal": column.spec.decimal or last.decimal, "unit": column.spec.unit or last.unit}
        column.spec = column.spec.model_copy(update={"type": last.type, **reading})
    if endings:
        column.rewrite("unit", units.without(column.value, endings), Message("unit_removed"), "unit")
    factors = {word: factor for suggestion in suggestions for word, factor in suggestion.factors.items()}
    if factors:
        in_full = magnitudes.multiplied(column.value, factors, column.spec.decimal, column.spec.unit)
        column.rewrite("magnitude", in_full, Message("multiplied_out"), "unit")
    column.repairs += [Repair(suggestion, before, column.value) for suggestion in suggestions]
    unlisted = ex.present(units.ending(column.value))
    if factors:  # `0 €` has an ending too.
        unlisted = ex.matches(column.value, magnitudes.SCALED) & ~number.is_number(column.value)
    column.drift_checks.append(DriftCheck(unlisted, Message("unlisted_ending")))


def _replace(column: ColumnState, replacements: Sequence[Replacement]) -> None:
    """Make the plan's replacements in turn. A value that one of them clears stays blank, not null, until the end."""
    text = column.value
    for step in replacements:
        if step.map:
            old_type = column.original.type
            mapping = {constant_text(old, old_type, column.zone): new or "" for old, new in step.map.items()}
            text = ex.coalesce(ex.lookup(text, mapping), text)
        elif step.regex:
            text = ex.substitute(text, ex.portable(step.regex), step.with_)
        else:
            text = ex.replace(text, step.text or "", step.with_)
    column.rewrite("replace", blanks.tidy(text), Message("replaced_by_plan"))


def _extract(column: ColumnState, regex: str) -> None:
    """Keep the first group of a regular expression, or its whole match if it has no group."""
    pattern = ex.portable(regex)
    group = 1 if ex.group_count(pattern) else 0
    column.rewrite("extract", blanks.tidy(ex.extract(column.value, pattern, group)), Message("extracted"))


def parse(column: ColumnState) -> None:
    """Give a column its type. What cannot be read becomes null here, and validation then decides about those rows."""
    before, kind, original_type = column.value, column.kind, column.original.type
    if column.spec.type and original_type.opaque:
        raise ex.MismatchError(f"a {original_type} column cannot be given a type")
    if kind is None:
        _keep_untyped(column)
    elif original_type == ex.TEXT or kind.personal or not _is_convertible(column):
        _read_as_kind(column, kind)
    else:
        _convert(column)
    column.checks += _checks_for_type(column)
    column.value = column.as_read = column.value.named(f"{column.source}_value")

    # A checked kind keeps even its invalid values.
    keeps_every_value = column.value is before or column.kind_check is not None
    if column.spec.extract or not keeps_every_value:
        column.unreadable = (~column.missing & ex.is_null(column.value)).named("unreadable")
    if column.unreadable is not ex.FALSE:
        column.unread_text = ex.when(column.unreadable, ex.to_text(column.original)).named("unread_text")


def _keep_untyped(column: ColumnState) -> None:
    """Leave a column as text if the plan says `type: text`, and otherwise in the type that the source gave it."""
    target = ex.TEXT if column.spec.type else column.original.type
    if column.value.type != target:  # It went through text steps, so its values may no longer fit a narrow type.
        target = target.wide
    column.value = _converted(column, target)
    column.checks += _open_questions(column)
    if column.spec.stays_text and column.value.type == ex.TEXT:
        column.checks.append(text_reasons.finding(column.value, column.spec.stays_text))


def _converted(column: ColumnState, target: ex.Type) -> Expr:
    """The column's value in another type, with its times taken as local."""
    converted = ex.convert_in_zone(column.value, target, column.zone)
    if column.zone and column.original.type == target == ex.TIMESTAMP and column.value.type == ex.TEXT:
        # Local text cannot say which time a repeated hour came, so a value that no step changed keeps its instant.
        return ex.when(ex.eq(column.value, ex.local_text(column.original, column.zone)), column.original, converted)
    return converted


def _open_questions(column: ColumnState) -> list[RowCheck]:
    """The checks that remind the user of what the plan marks as `ambiguous`, for as long as the column is text."""
    ambiguous = column.spec.ambiguous
    if not ambiguous or column.value.type != ex.TEXT:
        return []
    readings = [reading.model_dump(exclude_none=True) for reading in column.spec.could_be]
    questions = [
        number.question(column.value, ambiguous, readings),
        blanks.question(column.value, column.spec.could_be_missing),
        *(check for kind in KINDS for check in kind.ambiguities(column.value)),
    ]
    asked = [check for check in questions if check and check.answers_to == ambiguous]
    return [replace(check, level="decide", topic="ambiguous") for check in asked]


def _is_convertible(column: ColumnState) -> bool:
    """Whether the type that the source gave a column converts to the plan's, without being parsed as text."""
    target = ex.named_type(str(column.spec.type))
    try:
        ex.convert(column.original, target)
        ex.convert(column.value, target)
    except ex.MismatchError:
        return False
    return True


def _convert(column: ColumnState) -> None:
    before, target = column.value, ex.named_type(str(column.spec.type))
    column.value = _converted(column, target)
    if column.zone and before.type == ex.TIMESTAMP and target == ex.DATE:
        column.rewrites.append(date.time_dropped(before, column.zone))
    if column.original.type.exact:
        column.rewrites += number.rounding(ex.to_text(before), column.value)
    if column.value is not before:
        lost = ex.present(before) & ex.is_null(column.value)
        column.drift_checks.append(DriftCheck(lost, Message("values_do_not_fit", type=str(target))))


def _read_as_kind(column: ColumnState, kind: Kind) -> None:
    """Have a kind of value read the column's text, and keep what it reports."""
    text = ex.convert_in_zone(column.value, ex.TEXT, column.zone)
    if column.original.type.numeric:  # pandas holds the phone 612345678 as 612345678.0.
        text = ex.substitute(text, r"[.]0+\z", "")
    typed_text = ex.when(column.typed, text)
    text = ex.when(~column.typed, text)
    reading = date.read(text, column.spec, column.zone) if kind is date.KIND else kind.read(text, column.spec)
    column.text = text
    column.value = reading.value
    column.moved = reading.moved
    if column.typed is not ex.FALSE:
        _add_typed_values(column, typed_text)
    column.rewrites += [replace(check, rows=check.rows & ex.present(reading.value)) for check in reading.rewrites]
    column.checks += reading.checks
    column.drift_checks += reading.drift_checks

    type_name = str(column.spec.type)
    if reading.valid is None or reading.reason is None:  # A number, a date or a boolean.
        column.drift_checks += _signs_of_text(column, kind, text)
        message = Message("parsed", type=type_name)
        column.tidyings.append(RowCheck("parsed", ex.present(reading.value), message, topic="typed"))
    else:  # A checked kind, which stays text.
        column.tidyings.append(RowCheck("normalised", ex.ne(text, reading.value), Message("normalised")))
        message = _INVALID_MESSAGES.get(type_name, Message("invalid_for_kind", type=type_name))
        invalid = ex.present(text) & ~reading.valid
        column.kind_check = RowCheck(f"invalid_{type_name}", invalid, message, topic="invalid_for_kind")
        column.kind_reason = reading.reason


def _add_typed_values(column: ColumnState, text: Expr) -> None:
    """Give a column the true numbers or dates that it has under an alias, from the plain text that they were given."""
    target = ex.named_type(str(column.spec.type))
    if target.temporal:
        zone = column.zone
        instant = ex.convert(ex.extract(text, r"^(.*)[+]00:00\z", 1), ex.TIMESTAMP)
        moment = ex.coalesce(instant, ex.convert_in_zone(text, ex.TIMESTAMP, zone))
        value = ex.convert_in_zone(moment, target, zone)
        if zone and target == ex.DATE:
            column.rewrites.append(date.time_dropped(instant, zone))
    else:
        value = ex.convert(text, target)
    lost = ex.present(text) & ex.is_null(value)
    column.drift_checks.append(DriftCheck(lost, Message("values_do_not_fit", type=str(target))))
    column.value = ex.coalesce(column.value, value)


def _signs_of_text(column: ColumnState, kind: Kind, text: Expr) -> list[DriftCheck]:
    """Check for the values that would have kept a column of numbers, dates or booleans as text in a first run.

    What has the kind's form, such as 31/02 or an amount in another currency, is left to the kind's own drift checks.
    """
    drift_checks = []
    if kind is number.KIND and not column.spec.measure:
        drift_checks += number.code_drift_checks(column.source, text, column.value, column.spec)
    if column.spec.on_invalid not in (None, "cap"):  # The plan says what becomes of unreadable values.
        return drift_checks

    unread = ex.when(ex.is_null(column.value), text).named("unread_value")
    explained = ex.matches(unread, blanks.ANY_MARKER)
    if kind is not boolean.KIND:  # Beside yes and no, `pendiente` is a third answer.
        explained |= ex.matches(unread, ex.named_pattern("no value", NO_VALUE))
        if kind is number.KIND:
            explained |= number.is_number(unread)
        else:
            explained |= ex.matches(ex.lower(unread), date.any_date(column.spec.formats))
    if column.value.type == ex.INTEGER:
        drift_checks.append(number.codes_among_integers(column.source, ex.when(~explained, unread)))
    cause = Message("unreadable_drift", type=str(column.spec.type))
    return [*drift_checks, DriftCheck(ex.present(unread) & ~explained, cause, unreadable=True)]


def _checks_for_type(column: ColumnState) -> list[RowCheck]:
    """The checks that any column of text, of dates or of nested values gets."""
    value = column.value
    if value.type == ex.TEXT and column.kind is None:
        return [*mojibake.checks(value, blanks.is_sound(ex.to_text(column.original))), number.shortened(value)]
    if value.type.temporal:
        return list(date.checks(ex.to_clock(value, column.zone)))
    if value.type.opaque:
        return [RowCheck("invisible_column", ex.TRUE, Message("invisible_column", type=str(value.type)), "warning")]
    return []
