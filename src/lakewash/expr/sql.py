"""Users' Spark SQL expressions, parsed into `expr` so that they mean the same on both engines."""

import datetime as dt
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from difflib import get_close_matches
from functools import cache, reduce
from typing import Any

import sqlglot
from sqlglot import exp

from lakewash import expr as ex
from lakewash.expr import Expr


@cache
def parse(sql: str) -> exp.Expr:
    """Raises ValueError for bad syntax, and names anything that is not supported."""
    try:
        (tree,) = sqlglot.parse(sql, dialect="spark")
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        tree = None
    if tree is None:
        raise ValueError("is not one SQL expression; put a column name with spaces or signs in `backticks`")
    for node in tree.walk():
        if type(node) not in _FORMS and not isinstance(node, exp.Identifier | exp.DataType | exp.DataTypeParam):
            name = node.meta.get("name") or re.split(r"[( ]", node.sql("spark"))[0]
            what = f"the function {name.lower()}" if isinstance(node, exp.Func) else repr(node.sql("spark"))
            raise ValueError(f"uses {what}, which is not supported")
    return tree


class Translation:
    """`value` is the expression. `failed` is true where arithmetic or a cast had no answer and left it null."""

    def __init__(self, sql: str, columns: Mapping[str, Expr]) -> None:
        self._columns = columns
        self._failures: list[Expr] = []
        self.value = self(parse(sql))
        self.failed = ex.is_null(self.value) & ex.any_of(*self._failures)

    def __call__(self, node: exp.Expr) -> Expr:
        value = _FORMS[type(node)](self, node)
        return ~value if node.args.get("negate") else value

    def column(self, node: exp.Column) -> Expr:
        name = ".".join(part.name for part in node.parts)
        for known, value in self._columns.items():
            if known.lower() == name.lower():
                return value
        nearest = get_close_matches(name, self._columns, 1, 0.5)
        raise ValueError(f"uses the unknown column {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))

    def operands(self, *nodes: exp.Expr) -> list[Expr]:
        """As in Spark, a quoted literal beside a date or a number is read as one."""
        values = [self(node) for node in nodes]
        if any(one.type.opaque for one in values):
            raise ValueError("uses a nested or binary column, for which only IS NULL is supported")
        typed = next((one.type for one in values if one.type.temporal or one.type.numeric), None)
        return [_typed(one, typed) if typed and one.type == ex.TEXT and ex.is_literal(one) else one for one in values]

    def partial(self, function: Callable[..., Expr], *args: Expr) -> Expr:
        value = function(*args)
        self._failures.append(ex.all_of(ex.is_null(value), *map(ex.present, args)))
        return value

    def text(self, node: exp.Expr) -> Expr:
        return ex.convert(self(node), ex.TEXT)


def _typed(literal: Expr, like: ex.Type) -> Expr:
    text = str(literal.detail)
    try:
        if like.numeric:
            return ex.lit(Decimal(text))
        return ex.lit(dt.date.fromisoformat(text) if len(text) <= 10 else dt.datetime.fromisoformat(text))
    except (ValueError, ArithmeticError):
        raise ValueError(f"has {text!r} where it needs a {like}, written like 1234.5 or 2024-12-31") from None


def _string(node: exp.Expr | None) -> str:
    if not isinstance(node, exp.Literal | exp.RawString) or node.is_number:
        raise ValueError("needs quoted text as the pattern, separator or replacement")
    return str(node.this)


def _integer(node: exp.Expr | None, default: int | None = None, least: int = -(2**31)) -> int:
    if node is None and default is not None:
        return default
    if node is None or not node.is_int or not least <= node.to_py() < 2**31:
        raise ValueError("needs a plain whole number as the position, length or number of places")
    return int(node.to_py())


def _literal(_: Translation, node: exp.Literal) -> Expr:
    if node.is_string:
        return ex.lit(node.this)
    if not re.fullmatch(r"(?i)\d*\.?\d*(e[+-]?\d+)?", node.this) or len(re.sub(r"\D", "", node.this.lstrip("0"))) > 38:
        raise ValueError(f"has {node.this}, which is not a number of at most 38 digits")
    return ex.lit(
        int(node.this) if node.is_int else float(node.this) if "e" in node.this.lower() else Decimal(node.this)
    )


def _cast(t: Translation, node: exp.Cast) -> Expr:
    name = node.to.sql("spark").lower().replace(" ", "").removesuffix("_ltz")
    name = {"string": "text", "int": "integer", "bigint": "integer", "decimal": "decimal(10,0)"}.get(name, name)
    try:
        to = ex.named_type(name)
    except KeyError:
        raise ValueError(f"casts to {name}, which is not supported") from None
    if name.startswith("decimal") and not (to.precision and to.scale <= to.precision):
        raise ValueError(f"casts to {name}, which holds no number")
    value = t(node.this)
    if to.temporal and ex.is_literal(value) and value.type == ex.TEXT:
        value = _typed(value, to)
    if to == ex.DATE and value.type.temporal:
        return ex.date_of(value)
    return t.partial(lambda one: ex.convert(one, to), value)


def _case(t: Translation, node: exp.Case | exp.If) -> Expr:
    arms = [node] if isinstance(node, exp.If) else node.args["ifs"]
    subject = node.this if isinstance(node, exp.Case) else None
    otherwise = node.args.get("default") or node.args.get("false") or exp.Null()
    conditions = [ex.eq(*t.operands(subject, arm.this)) if subject else t(arm.this) for arm in arms]
    *values, last = t.operands(*(arm.args["true"] for arm in arms), otherwise)
    return ex.case(zip(conditions, values, strict=True), last)


def _is(t: Translation, node: exp.Is) -> Expr:
    if isinstance(node.expression, exp.Null):
        return ex.is_null(t(node.this))
    return ~ex.differs(t(node.this), t(node.expression))


def _like(t: Translation, node: exp.Like | exp.ILike) -> Expr:
    pieces = re.findall(r"\\.|.", _string(node.expression), re.S)
    pattern = "".join({"%": r"[\s\S]*", "_": r"[\s\S]"}.get(one) or ex.escape(one[-1]) for one in pieces)
    return ex.matches(t.text(node.this), "(?iu)" * isinstance(node, exp.ILike) + pattern)


def _rounding(direction: Callable[[Expr, Expr], Expr], step: int) -> Callable[[Translation, Any], Expr]:
    def form(t: Translation, node: exp.Floor | exp.Ceil) -> Expr:
        def whole(value: Expr) -> Expr:
            near = ex.convert(ex.round_to(value, 0), ex.INTEGER)
            return ex.when(direction(near, value), ex.add(near, step), near)

        return t.partial(whole, t(_alone(node)))

    return form


def _round(t: Translation, node: exp.Round) -> Expr:
    places = min(_integer(node.args.get("decimals"), 0, least=0), 18)
    return t.partial(lambda value: ex.round_to(value, places), t(node.this))


def _remainder(t: Translation, node: exp.Mod) -> Expr:
    value, divisor = t(node.this), _integer(node.expression, least=1)
    if value.type.family != "integer":
        raise ValueError("takes a remainder of something that is not an integer")
    rest = ex.modulo(value, divisor)
    return ex.when(ex.lt(value, 0) & ex.gt(rest, 0), ex.subtract(rest, divisor), rest)


def _extreme(beats: Callable[[Expr, Expr], Expr]) -> Callable[[Translation, Any], Expr]:
    return lambda t, n: reduce(
        lambda best, one: ex.when(beats(one, best) | ex.is_null(best), one, best), t.operands(n.this, *n.expressions)
    )


def _substring(t: Translation, node: exp.Substring) -> Expr:
    start, size = _integer(node.args.get("start")), node.args.get("length")
    return ex.substring(t.text(node.this), start - (start > 0), None if size is None else _integer(size, least=0))


def _extract(t: Translation, node: exp.RegexpExtract) -> Expr:
    text, pattern = t.text(node.this), ex.portable(_string(node.expression))
    if (group := _integer(node.args.get("group"), 1, least=0)) > ex.group_count(pattern):
        raise ValueError(f"asks for group {group}, which its pattern does not have")
    return ex.when(ex.present(text), ex.coalesce(ex.extract(text, pattern, group), ""))


def _replace(t: Translation, node: exp.Replace | exp.RegexpReplace) -> Expr:
    text, old = t.text(node.this), _string(node.expression)
    new = _string(node.args.get("replacement") or exp.Literal.string(""))
    if isinstance(node, exp.Replace):
        return ex.replace(text, old, new) if old else text
    return ex.substitute(text, ex.replaceable(old, new), new)


def _lpad(t: Translation, node: exp.Pad) -> Expr:
    if not node.args.get("is_left") or _string(node.args.get("fill_pattern")) != "0":
        raise ValueError("pads other than by lpad(text, width, '0'), which is not supported")
    return ex.pad(t.text(node.this), _integer(node.expression, least=0))


def _alone(node: exp.Expr) -> exp.Expr:
    """The one argument of a function whose further arguments are not supported."""
    if sum(isinstance(arg, exp.Expr) for arg in node.args.values()) > 1 or node.args.get("position"):
        raise ValueError(f"uses {node.sql('spark')!r}, which is supported with one argument only")
    return node.this  # type: ignore[no-any-return]


def _to_date(t: Translation, node: exp.TsOrDsToDate) -> Expr:
    return _cast(t, exp.cast(_alone(node), "date"))


def _compare(function: Callable[[Expr, Expr], Expr]) -> Callable[[Translation, Any], Expr]:
    return lambda t, n: function(*t.operands(n.this, n.expression))


def _compute(function: Callable[[Expr, Expr], Expr]) -> Callable[[Translation, Any], Expr]:
    return lambda t, n: t.partial(function, *t.operands(n.this, n.expression))


def _on_text(function: Callable[[Expr], Expr]) -> Callable[[Translation, Any], Expr]:
    return lambda t, n: function(t.text(_alone(n)))


def _search(before: str, after: str) -> Callable[[Translation, Any], Expr]:
    return lambda t, n: ex.contains(t.text(n.this), before + ex.escape(_string(n.expression)) + after)


def _days(t: Translation, node: exp.Expr) -> Expr:
    return ex.epoch_days(_cast(t, exp.cast(node, "date")))


def _date_add(t: Translation, node: exp.TsOrDsAdd) -> Expr:
    if (days := t(node.expression)).type.family != "integer" or node.text("unit").upper() not in ("", "DAY"):
        raise ValueError("adds something other than whole days to a date, which is not supported")
    return t.partial(ex.from_days, ex.add(_days(t, node.this), days))


def _date_diff(t: Translation, node: exp.DateDiff) -> Expr:
    if node.args.get("unit"):
        raise ValueError("gives datediff a unit, which is not supported; it counts days")
    return ex.subtract(_days(t, node.this), _days(t, node.expression))


_FORMS: dict[type[exp.Expr], Callable[[Translation, Any], Expr]] = {
    exp.Column: Translation.column,
    exp.Literal: _literal,
    exp.RawString: lambda t, n: ex.lit(n.this),
    exp.Boolean: lambda t, n: ex.lit(n.this),
    exp.Null: lambda t, n: ex.lit(None),
    exp.Var: lambda t, n: ex.lit(n.name),
    exp.Paren: lambda t, n: t(n.this),
    exp.And: lambda t, n: t(n.this) & t(n.expression),
    exp.Or: lambda t, n: t(n.this) | t(n.expression),
    exp.Not: lambda t, n: ~t(n.this),
    exp.EQ: _compare(ex.eq),
    exp.NEQ: _compare(ex.ne),
    exp.LT: _compare(ex.lt),
    exp.LTE: _compare(ex.le),
    exp.GT: _compare(ex.gt),
    exp.GTE: _compare(ex.ge),
    exp.NullSafeEQ: _compare(lambda a, b: ~ex.differs(a, b)),
    exp.NullSafeNEQ: _compare(ex.differs),
    exp.Is: _is,
    exp.In: lambda t, n: ex.is_in(t(n.this), t.operands(n.this, *n.expressions)[1:]),
    exp.Between: lambda t, n: ex.ge(*t.operands(n.this, n.args["low"])) & ex.le(*t.operands(n.this, n.args["high"])),
    exp.Like: _like,
    exp.ILike: _like,
    exp.RegexpLike: lambda t, n: ex.contains(t.text(n.this), ex.portable(_string(n.expression))),
    exp.Case: _case,
    exp.If: _case,
    exp.Coalesce: lambda t, n: ex.coalesce(*t.operands(n.this, *n.expressions)),
    exp.Nullif: _compare(lambda a, b: ex.when(ex.differs(a, b), a)),
    exp.Greatest: _extreme(ex.gt),
    exp.Least: _extreme(ex.lt),
    exp.Cast: _cast,
    exp.TryCast: _cast,
    exp.Add: _compute(ex.add),
    exp.Sub: _compute(ex.subtract),
    exp.Mul: _compute(ex.multiply),
    exp.Div: _compute(ex.divide),
    exp.Mod: _remainder,
    exp.Neg: lambda t, n: t.partial(ex.subtract, ex.lit(0), t(n.this)),
    exp.Abs: lambda t, n: t.partial(ex.absolute, t(n.this)),
    exp.Round: _round,
    exp.Floor: _rounding(ex.gt, -1),
    exp.Ceil: _rounding(ex.lt, 1),
    exp.DPipe: lambda t, n: ex.concat(t.text(n.this), t.text(n.expression)),
    exp.Concat: lambda t, n: ex.concat(*map(t.text, n.expressions)),
    exp.ConcatWs: lambda t, n: ex.join(_string(n.expressions[0]), *map(t.text, n.expressions[1:])),
    exp.Upper: _on_text(ex.upper),
    exp.Lower: _on_text(ex.lower),
    exp.Initcap: lambda t, n: ex.title(t.text(n.this)),
    exp.Trim: _on_text(ex.trim),
    exp.Length: _on_text(ex.length),
    exp.Substring: _substring,
    exp.Left: lambda t, n: ex.substring(t.text(n.this), 0, _integer(n.expression, least=0)),
    exp.Right: lambda t, n: ex.substring(t.text(n.this), -_integer(n.expression, least=1)),
    exp.Pad: _lpad,
    exp.Replace: _replace,
    exp.RegexpReplace: _replace,
    exp.RegexpExtract: _extract,
    exp.StartsWith: _search("^", ""),
    exp.EndsWith: _search("", r"\z"),
    exp.Contains: _search("", ""),
    exp.TsOrDsToDate: _to_date,
    exp.Year: lambda t, n: ex.date_part(t(n.this), "year"),
    exp.Quarter: lambda t, n: ex.date_part(t(n.this), "quarter"),
    exp.Month: lambda t, n: ex.date_part(t(n.this), "month"),
    exp.Day: lambda t, n: ex.date_part(t(n.this), "day"),
    exp.DateDiff: _date_diff,
    exp.TsOrDsAdd: _date_add,
}
