"""The steps for a column that need statistics: fill, then outliers."""

from collections.abc import Mapping
from decimal import Decimal

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState, constant
from lakewash.compiler.metrics import example_of
from lakewash.compiler.program import Program
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Fill, Outliers
from lakewash.rules import statistics as fills
from lakewash.rules import statistics as outliers
from lakewash.rules.kind import RowCheck

_FILL_MESSAGES = {
    "median": Message("filled_with_median"),
    "mean": Message("filled_with_mean"),
    "mode": Message("filled_with_mode"),
}


def finish(program: Program, column: ColumnState, surviving: Expr, pinned: Mapping[str, str]) -> None:
    """Statistics come from the values that the `surviving` rows had before any fill, unless they are `pinned`."""
    observed = ex.when(surviving & ~column.placeholder, column.value).named(f"{column.source}_observed")

    def statistic(name: str, figure: Expr) -> Expr:
        column.statistics[name] = constant(pinned[name], figure.type) if name in pinned else figure
        return column.statistics[name].named(f"{column.source}_{name}")

    if (fill := column.spec.fill) is not None:
        if isinstance(fill, str) and fill in fills.STATISTICS:
            filler, message = statistic(fill, fills.statistic(observed, fill)), _FILL_MESSAGES[fill]
        else:
            filler = constant(fill.value if isinstance(fill, Fill) else fill, column.value.type)
            message = Message("filled")
        column.rewrite("fill", ex.coalesce(column.value, filler), message, "fill", loses_value=True)
    if spec := column.spec.outliers:
        if not column.value.type.numeric:
            raise ex.MismatchError(f"outliers needs a number, but its type is {column.value.type}")
        if spec.bounds:
            low, high = (constant(bound, column.value.type, exact=False) for bound in spec.bounds)
        else:
            k = Decimal(str(spec.k or (1.5 if spec.method == "iqr" else 3)))
            low, high = outliers.bounds(observed, spec.method, ex.lit(k))
        _treat_outliers(program, column, spec, statistic("low", low), statistic("high", high))


def _treat_outliers(program: Program, column: ColumnState, spec: Outliers, low: Expr, high: Expr) -> None:
    outside = outliers.outside(column.value, low, high) & ~column.placeholder
    if spec.action == "cap":
        capped = ex.when(outside, outliers.capped(column.value, low, high), column.value)
        message = Message("outliers", outcome=Message("capped"))
        column.rewrite("outlier", capped, message, "outliers", loses_value=True)
    elif spec.action == "reject":
        message = Message("outliers", outcome=Message("rejected"))
        check = RowCheck("outlier", outside, message, "warning", topic="outliers")
        program.report(check, column.name, example_of(column))
        program.reject(outside, f"{column.name}: outlier")
    else:
        column.added["outlier_flag"] = outside
        message = Message("outliers", outcome=Message("flagged"))
        column.checks.append(RowCheck("outlier", outside, message, topic="outliers"))
