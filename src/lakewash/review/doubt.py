"""Where a value rests on something that is not yet known."""

from collections.abc import Sequence

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Choice


def doubt_of(node: Expr, doubts: Sequence[Expr]) -> Expr:
    """The rows where an operation's result is unsure, given those where each of its arguments is.

    An argument that a row does not need casts no doubt on it: a fill is unsure only where the value is missing.
    """
    if (anywhere := ex.any_of(*doubts)) is ex.FALSE or not isinstance(node.detail, Choice):
        return anywhere
    args = list(zip(node.args, doubts, strict=True))
    if node.detail in (Choice.ALL, Choice.ANY):
        settling = (~doubt & ex.holds(arg if node.detail is Choice.ANY else ~arg) for arg, doubt in args)
        return anywhere & ~ex.any_of(*settling)
    rest = doubts[-1]
    if node.detail is Choice.FIRST:
        for arg, doubt in reversed(args[:-1]):
            rest = doubt | (ex.is_null(arg) & rest)
        return rest
    for (condition, doubt), (_, if_taken) in reversed(list(zip(args[:-1:2], args[1::2], strict=True))):
        rest = doubt | (ex.holds(condition) & if_taken) | (~ex.holds(condition) & rest)
    return rest
