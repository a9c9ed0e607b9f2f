"""The types of a source's columns, for a notebook that must be written before it meets them."""

from collections.abc import Mapping

from lakewash import expr as ex
from lakewash.pipeline.lanes import pieces_of
from lakewash.pipeline.reading import has_text_steps
from lakewash.plan import Column, Outliers, Plan
from lakewash.reserved import SOURCE_FILE, UNPARSED
from lakewash.rules.kinds.date import USUAL_FORMATS
from lakewash.rules.locales import LOCALES

Expected = dict[str, tuple[ex.Type, str]]
"""For each column, the type to compile for, and what the notebook accepts: a Spark type, `plain` or `any`."""
_UNTOUCHED = ex.Type("nested")


def expected_of(types: Mapping[str, ex.Type]) -> Expected:
    return {name: (of, "any" if of.opaque else _spark_name(of)) for name, of in types.items()}


def _spark_name(of: ex.Type) -> str:
    return "float" if of.narrow and not of.exact else "int" if of.narrow else of.sql.lower()


def inferred(plan: Plan) -> tuple[Plan, Expected]:
    """From the plan alone. What it leaves to the data gets its usual reading; the run stops if that misfits."""
    plan, expected = plan.model_copy(deep=True), {}
    for name, spec in plan.columns.items():
        if name not in pieces_of(plan) and name not in (SOURCE_FILE, UNPARSED):
            expected[name] = _infer(plan, name, spec)
            if expected[name][1] == "plain" and spec.type in ("date", "timestamp"):
                leading = "MM/dd" if plan.locale and LOCALES[plan.locale].order == "month" else "dd/MM"
                spec.formats = [*USUAL_FORMATS, f"{leading}/yyyy", f"{leading}/yyyy HH:mm:ss", f"{leading}/yyyy HH:mm"]
                spec.assumed = True
    return plan, expected


def _infer(plan: Plan, name: str, spec: Column) -> tuple[ex.Type, str]:
    """A proposed plan gives text its decimal mark or its formats, so there a column without them is already typed."""
    family = (spec.type or "").partition("(")[0]
    marked_nan = spec.missing == ["NaN"] and family in ("double", "")
    if (has_text_steps(spec) and not marked_nan) or spec.decimal or spec.unit or spec.formats or spec.split:
        return ex.TEXT, "string"
    if family in ("decimal", "double", "date", "timestamp") and plan.stop_if.drift:
        return ex.named_type(str(spec.type)), _spark_name(ex.named_type(str(spec.type)))
    if family:
        return ex.TEXT, "plain" if family in (
            "integer",
            "decimal",
            "double",
            "date",
            "timestamp",
            "boolean",
            "text",
        ) else "string"
    steps = spec.model_dump(exclude_defaults=True).keys() - {"name", "drop", "required", "unique"}
    if steps == {"outliers"} and (spec.outliers or Outliers()).action != "cap":
        return ex.Type("double", narrow=True), "any"
    if spec.min or spec.max or spec.outliers or spec.fill in ("median", "mean"):
        raise plan.error(("columns", name), "needs a type, for a notebook that is made without the source.")
    return (_UNTOUCHED, "any") if spec.drop or (plan.stop_if.drift and not steps) else (ex.TEXT, "string")
