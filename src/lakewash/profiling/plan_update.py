"""Bring a plan up to date with a new load, keeping what its owner wrote."""

from typing import Any

from lakewash import expr as ex
from lakewash.compiler.columns import pieces_of
from lakewash.plan import Column, Plan, Suggestion
from lakewash.plan.suggestions import WAITING
from lakewash.rules.date_forms import swapped
from lakewash.rules.kinds import kind_of

_DETECTED = ("encoding", "separator", "header_row", "sheet")


def update(plan: Plan, fresh: Plan, misread: bool) -> tuple[Plan, list[str]]:
    """The plan with what `fresh`, proposed from the new load, adds to it; and a line for each thing done or left.

    If its `read` `misread` the load, a setting on which the load's files differ is removed.
    """
    plan, told = plan.model_copy(deep=True), []
    for name, value in plan.read:
        now = getattr(fresh.read, name)
        if value not in (now, None) and (now is not None or (misread and name in _DETECTED)):
            setattr(plan.read, name, now)
            told.append(f"read: {name} is now {'detected in each file' if now is None else repr(now)}")
    for name, found in fresh.columns.items():
        if name not in plan.columns and plan.stop_if.drift:
            plan.columns[name] = found
            plan.note(("columns", name), "new")
            told.append(f"{name}: new column")
        elif name in plan.columns:
            told += [f"{name}: {line}" for line in _take_in(plan.columns[name], found)]
    told += [line for one in fresh.suggestions if (line := _suggest(plan, one))]
    plan.note(("suggestions",), WAITING)
    gone = [name for name in plan.columns if name not in fresh.columns and name not in pieces_of(plan)]
    return plan, told + [f"{name}: not in this source; remove its entry if it has gone for good" for name in gone]


def _suggest(plan: Plan, found: Suggestion) -> str | None:
    """Add what is new in a suggestion. One that has been accepted or refused is never changed."""
    specs = [plan.columns.get(name) for name in found.columns]
    if any(spec is None or spec.hidden for spec in specs):
        return None
    spec = plan.columns.get(found.column or "", Column())
    if (kind := kind_of(spec.type)) and (kind.personal or found.kind != "dependency"):
        return None
    known = [one for one in plan.suggestions if (one.kind, one.column) == (found.kind, found.column)]
    decided = [one for one in known if one.accept is not None]
    waiting = next((one for one in known if one.accept is None), None)
    if found.kind == "spelling":
        found = _new_variants(found, spec, known)
        new = bool(found.map)
    elif found.kind == "unit":
        listed = {ending for one in known for ending in one.endings}
        new = not listed.issuperset(found.endings) and all(one.accept for one in decided)
    else:
        new = not known
    if not new:
        return None
    if waiting:
        waiting.map, waiting.cells = waiting.map | found.map, waiting.cells + found.cells
        waiting.endings = [*dict.fromkeys([*waiting.endings, *found.endings])]
    else:
        plan.suggestions.append(found)
    return f"{found.column or 'rows'}: new suggestion ({found.kind})"


def _new_variants(found: Suggestion, spec: Column, known: list[Suggestion]) -> Suggestion:
    """Those that the plan says nothing of. They go to the spelling that it has already chosen."""
    replaced = {old for step in spec.replace for old in step.map or ()}
    named = {value for one in known for pair in one.map.items() for value in pair} | replaced
    chosen = {old: new for one in known if one.accept is not False for old, new in one.map.items()}
    return found.narrowed({old: chosen.get(new, new) for old, new in found.map.items() if old not in named})


def _take_in(spec: Column, found: Column) -> list[str]:
    """Only additions are made. What would change the meaning of earlier loads is left to the owner."""
    additions: dict[str, Any] = {"repair": found.repair | spec.repair}
    left = []
    if question := _question(spec, found):
        left.append(question)
    if kind_of(spec.type) is kind_of(found.type):
        additions["missing"] = [*dict.fromkeys([*spec.missing, *found.missing])]
        additions |= {name: getattr(spec, name) or getattr(found, name) for name in ("decimal", "unit", "latest_year")}
        additions["type"] = _wider(spec.type, found.type)
        if found.unit and found.unit != spec.unit and (spec.unit or found.unit == "%"):
            left.append(f'this source has unit: "{found.unit}"; change the plan if that is right')
            additions["unit"] = spec.unit
        if spec.decimal and found.decimal and spec.decimal not in (found.decimal, "either"):
            left.append(f'this source has decimal: "{found.decimal}"; change the plan if that is right')
            additions["type"] = spec.type
        if spec.formats and found.formats:
            formats = _in_order_of(spec.formats, found.formats)
            if formats != found.formats and not found.assumed:
                left.append(
                    f"this source has day and month the other way ({found.formats[0]}); change formats if that is right"
                )
            else:
                additions["formats"] = [*dict.fromkeys([*spec.formats, *formats])]
    changed = {name: value for name, value in additions.items() if value != getattr(spec, name)}
    for name, value in changed.items():
        setattr(spec, name, value)
    return [f"{name} is now {value}" for name, value in changed.items()] + left


def _question(spec: Column, found: Column) -> str | None:
    """What the owner must decide, where the plan types a column that the new load alone would keep as text."""
    kind = kind_of(spec.type)
    if kind is None or kind.personal or found.type != "text":
        return None
    if found.ambiguous == "decimal":
        return None if spec.decimal else 'values such as 1.234 can be read two ways; add decimal: "," or decimal: "."'
    if found.ambiguous == "unit":
        return "the values do not all show the same unit; make the type text, or mend them with replace"
    if found.ambiguous == "code":
        return None if spec.measure else "some values may be codes; make the type text, or add measure: true"
    if found.ambiguous == "order" or spec.on_invalid:
        return None
    return (
        f"this source alone would not be read as {spec.type}; if the run stops, make the type text to keep its values, "
        "or list them under missing or add on_invalid: clear"
    )


def _in_order_of(known: list[str], formats: list[str]) -> list[str]:
    order = next((one[0] for one in known if swapped(one) != one), None)
    return [swapped(one) if order and one[0] != order else one for one in formats]


def _wider(stated: str | None, found: str | None) -> str | None:
    if stated == "date" and found == "timestamp":
        return found
    if not (stated and found and all(name.startswith(("integer", "decimal")) for name in (stated, found))):
        return stated
    old, new = ex.named_type(stated), ex.named_type(found)
    if new.scale <= old.scale and new.precision <= max(old.precision, 19):
        return stated
    scale = max(old.scale, new.scale)
    return (
        found if stated == "integer" else str(ex.decimal(max(old.precision - old.scale + scale, new.precision), scale))
    )
