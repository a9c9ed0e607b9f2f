"""The steps for a column that need statistics: fill, then outliers."""

from collections.abc import Mapping
from decimal import Decimal

from lakewash import expr as ex
from lakewash.compiler.column_state import Lane, constant
from lakewash.compiler.metrics import example_of
from lakewash.compiler.program import Program
from lakewash.expr import Expr
from lakewash.plan import Fill, Outliers
from lakewash.rules import statistics as fills
from lakewash.rules import statistics as outliers
from lakewash.rules.kind import Remark


def finish(program: Program, lane: Lane, surviving: Expr, pinned: Mapping[str, str]) -> None:
    """Statistics come from the values that the `surviving` rows had before any fill, unless they are `pinned`."""
    observed = ex.when(surviving & ~lane.placeholder, lane.value).named(f"{lane.source}_observed")

    def statistic(name: str, figure: Expr) -> Expr:
        lane.statistics[name] = constant(pinned[name], figure.type) if name in pinned else figure
        return lane.statistics[name].named(f"{lane.source}_{name}")

    if (fill := lane.spec.fill) is not None:
        if isinstance(fill, str) and fill in fills.STATISTICS:
            filler, message = statistic(fill, fills.statistic(observed, fill)), f"filled with the {fill}"
        else:
            filler, message = constant(fill.value if isinstance(fill, Fill) else fill, lane.value.type), "filled"
        lane.rewrite("fill", ex.coalesce(lane.value, filler), message)
    if spec := lane.spec.outliers:
        if not lane.value.type.numeric:
            raise ex.MismatchError(f"outliers needs a number, but its type is {lane.value.type}")
        if spec.bounds:
            low, high = (constant(bound, lane.value.type, exact=False) for bound in spec.bounds)
        else:
            k = Decimal(str(spec.k or (1.5 if spec.method == "iqr" else 3)))
            low, high = outliers.bounds(observed, spec.method, ex.lit(k))
        _treat_outliers(program, lane, spec, statistic("low", low), statistic("high", high))


def _treat_outliers(program: Program, lane: Lane, spec: Outliers, low: Expr, high: Expr) -> None:
    outside = outliers.outside(lane.value, low, high) & ~lane.placeholder
    if spec.action == "cap":
        lane.rewrite(
            "outlier", ex.when(outside, outliers.capped(lane.value, low, high), lane.value), "outliers; capped"
        )
    elif spec.action == "reject":
        program.report(Remark("outlier", outside, "outliers; rejected", "warning"), lane.name, example_of(lane))
        program.reject(outside, f"{lane.name}: outlier")
    else:
        lane.added["outlier_flag"] = outside
        lane.remarks.append(Remark("outlier", outside, "outliers; flagged"))
