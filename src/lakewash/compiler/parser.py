"""The first steps for a column: trim and missing markers, text repairs, and parsing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import Lane, spelled
from lakewash.expr import Expr
from lakewash.plan import Column, Replacement, Suggestion
from lakewash.rules import blanks, mojibake, units
from lakewash.rules.kind import Kind, Misfit, Remark
from lakewash.rules.kinds import KINDS, boolean, date, number
from lakewash.rules.leftovers import NO_VALUE

_CASES = {"lower": ex.lower, "upper": ex.upper, "title": ex.title}


def has_text_steps(spec: Column) -> bool:
    return any((spec.missing, spec.repair, spec.replace, spec.extract, spec.case))


def prepare(source: str, original: Expr, spec: Column, repairs: Sequence[Suggestion] = ()) -> Lane:
    """Every step before parsing. A typed column that has none of them stays as it is.

    `repairs` are the column's accepted spellings and units, which apply only to text.
    """
    lane = Lane(source, spec, original, original, missing=ex.is_null(original))
    if original.type != ex.TEXT and not has_text_steps(spec):
        return lane
    if original.type.opaque:
        raise ex.MismatchError(f"a {original.type} column has no text to change")
    if original.type != ex.TEXT and not (spec.repair or spec.replace or spec.extract or spec.case):
        marked = ex.is_in(ex.to_text(original), [spelled(one, original.type) for one in spec.missing])
        lane.rewrite("missing_marker", ex.when(~marked, original), "missing markers made null")
        lane.missing = ex.is_null(lane.value)
        return lane
    lane.value = ex.to_text(original)
    if spec.repair:  # Before trimming, since the damage can include no-break spaces and soft hyphens.
        lane.rewrite("mojibake", mojibake.repair(lane.value, spec.repair), "wrongly decoded characters repaired")
    usual = lane.kind.usual if lane.kind else None
    text = blanks.tidy(lane.value, usual).named(f"{source}_text")
    lane.tidyings += [
        Remark(
            "trimmed",
            ~blanks.is_sound(lane.value, usual) & ex.ne(lane.value, text),
            "white space or invisible characters removed",
        ),
        Remark("blank", ex.present(original) & ex.is_null(text), "blank, so made null"),
    ]
    lane.value = text
    if spec.missing:
        lane.rewrite(
            "missing_marker",
            ex.when(~ex.is_in(text, [spelled(one, original.type) for one in spec.missing]), text),
            "missing markers made null",
        )
    _repair(lane, repairs)
    if spec.replace:
        replaced = lane.value
        for step in spec.replace:
            replaced = _replaced(replaced, step, original.type)
        lane.rewrite("replace", blanks.tidy(replaced), "replaced as the plan says")
    lane.missing = ex.is_null(lane.value).named("missing")
    if spec.extract:
        pattern = ex.portable(spec.extract)
        found = blanks.tidy(ex.extract(lane.value, pattern, min(ex.group_count(pattern), 1)))
        lane.rewrite("extract", found, "cut down by extract")
    if spec.case:
        lane.rewrite("case", _CASES[spec.case](lane.value), f"put in {spec.case} case")
    return lane


def _repair(lane: Lane, repairs: Sequence[Suggestion]) -> None:
    respelled = lane.value
    for one in repairs:
        respelled = ex.coalesce(ex.lookup(respelled, one.map), respelled) if one.map else respelled
    if respelled is not lane.value:
        lane.rewrite("spelling", blanks.tidy(respelled), "respelled as suggested")
    if measured := [one for one in repairs if one.kind == "unit"]:
        endings = [ending for one in measured for ending in one.endings]
        unmarked = ex.when(~ex.matches(lane.value, blanks.ANY_MARKER), lane.value)
        lane.rewrite("missing_marker", unmarked, "missing markers made null")
        lane.rewrite("unit", units.without(lane.value, endings), "unit removed as suggested")
        if lane.kind is None:
            settings = {"type": measured[-1].type, "decimal": lane.spec.decimal or measured[-1].decimal}
            lane.spec = lane.spec.model_copy(update=settings)
        cause = "numbers with an ending that the accepted suggestion does not list"
        lane.misfits.append(Misfit(ex.present(units.ending(lane.value)), cause))


def _replaced(text: Expr, step: Replacement, of: ex.Type) -> Expr:
    if step.map:  # A cleared value is blank until the last replacement is made.
        return ex.coalesce(ex.lookup(text, {spelled(old, of): new or "" for old, new in step.map.items()}), text)
    if step.regex:
        return ex.substitute(text, ex.portable(step.regex), step.with_)
    return ex.replace(text, step.text or "", step.with_)


def parse(lane: Lane) -> None:
    """Give the value its type. What cannot be read becomes null here, and `validate` keeps the books for it."""
    before, kind = lane.value, lane.kind
    if lane.spec.type and lane.original.type.opaque:
        raise ex.MismatchError(f"a {lane.original.type} column cannot be given a type")
    if kind is None:
        to = ex.TEXT if lane.spec.type else lane.original.type
        lane.value = ex.convert(before, to if before.type == to else replace(to, narrow=False))
        lane.remarks += _ambiguities(lane)
    elif lane.original.type == ex.TEXT or kind.personal or not _converted(lane):
        _read(lane, kind)
    if lane.value.type == ex.TEXT and kind is None:
        lane.remarks += mojibake.remarks(lane.value, blanks.is_sound(ex.to_text(lane.original)))
        lane.remarks.append(number.shortened(lane.value))
    if lane.value.type.temporal:
        lane.remarks += date.remarks(lane.value)
    if lane.value.type.opaque:
        message = (
            f"{lane.value.type} values, which pass through but which Fabric's SQL endpoint and Direct Lake do not show"
        )
        lane.remarks.append(Remark("invisible_column", ex.TRUE, message, "warning"))
    lane.value = lane.value.named(f"{lane.source}_value")
    whole = (lane.value is before or "reason" in lane.added) and not lane.spec.extract
    unreadable = ex.FALSE if whole else (~lane.missing & ex.is_null(lane.value)).named("unreadable")
    lane.violations.insert(0, Remark("unreadable", unreadable, f"not readable as {lane.spec.type or lane.value.type}"))
    lane.identity = [lane.value]
    if unreadable is not ex.FALSE:
        lane.identity.append(ex.when(unreadable, ex.to_text(lane.original)).named("unread_text"))


def _ambiguities(lane: Lane) -> list[Remark]:
    if not lane.spec.ambiguous or lane.value.type != ex.TEXT:
        return []
    lines = [reading.model_dump(exclude_none=True) for reading in lane.spec.could_be]
    questions = [
        number.question(lane.value, lane.spec.ambiguous, lines),
        blanks.question(lane.value),
        *(remark for kind in KINDS for remark in kind.ambiguities(lane.value)),
    ]
    rule = f"ambiguous_{lane.spec.ambiguous}"
    return [replace(remark, level="decide") for remark in questions if remark and remark.rule == rule]


def _converted(lane: Lane) -> bool:
    """Convert a column that the source has already typed, where its type allows that."""
    to = ex.named_type(str(lane.spec.type))
    with suppress(ex.MismatchError):
        ex.convert(lane.original, to)
        before, lane.value = lane.value, ex.convert(lane.value, to)
        if lane.original.type.exact:
            lane.rewrites += number.rounding(ex.to_text(before), lane.value)
        if lane.value is not before:
            lane.misfits.append(
                Misfit(ex.present(before) & ex.is_null(lane.value), f"values that do not fit {to}; widen the type")
            )
        return True
    return False


def _read(lane: Lane, kind: Kind) -> None:
    text = lane.text = ex.convert(lane.value, ex.TEXT)
    if lane.original.type.numeric:  # pandas holds the phone 612345678 as 612345678.0.
        text = lane.text = ex.substitute(text, r"[.]0+\z", "")
    reading = kind.read(text, lane.spec)
    lane.value = reading.value
    lane.rewrites += [replace(one, rows=one.rows & ex.present(reading.value)) for one in reading.rewrites]
    lane.remarks += reading.remarks
    lane.misfits += reading.misfits
    if reading.valid is None or reading.reason is None:
        lane.misfits += _signs_of_text(lane, kind, text)
        lane.tidyings.append(Remark("parsed", ex.present(reading.value), f"read as {lane.spec.type}"))
        return
    lane.tidyings.append(Remark("normalised", ex.ne(text, reading.value), "written in the standard form"))
    lane.violations.append(
        Remark(f"invalid_{lane.spec.type}", ex.present(text) & ~reading.valid, f"not a valid {lane.spec.type}")
    )
    lane.added["reason"] = reading.reason


def _signs_of_text(lane: Lane, kind: Kind, text: Expr) -> list[Misfit]:
    """Values that would have kept a column of numbers, dates or booleans as text in a first run.

    What has the kind's form, such as 31/02 or an amount in another currency, is left to the kind's own misfits.
    """
    misfits = []
    if kind is number.KIND and not lane.spec.measure:
        misfits += number.code_misfits(lane.source, text, lane.value, lane.spec)
    if lane.spec.on_invalid not in (None, "cap"):  # The plan says what becomes of unreadable values.
        return misfits
    unread = ex.when(ex.is_null(lane.value), text).named("unread_value")
    explained = ex.matches(unread, blanks.ANY_MARKER)
    if kind is not boolean.KIND:  # Beside yes and no, `pendiente` is a third answer.
        explained |= ex.matches(unread, ex.called("no value", NO_VALUE))
        explained |= (
            number.is_number(unread)
            if kind is number.KIND
            else ex.matches(ex.lower(unread), ex.called("any date", kind.likely("")))
        )
    cause = (
        f"values that are not readable as {lane.spec.type}, and may be real data; "
        "to keep them, make the type text; to clear them, list them under missing or add on_invalid: clear"
    )
    return [*misfits, Misfit(ex.present(unread) & ~explained, cause, unreadable=True)]
