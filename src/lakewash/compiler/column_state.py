"""One column on its way through the steps, and the plan's constants in that column's type."""

import datetime as dt
from dataclasses import dataclass, field
from decimal import Context, Decimal

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.findings import Topic
from lakewash.messages import Message
from lakewash.plan import Column
from lakewash.rules.kind import DriftCheck, Kind, RowCheck
from lakewash.rules.kinds import kind_of
from lakewash.rules.kinds.boolean import LETTERS, WORDS
from lakewash.rules.masks import mask

# One column on its way through the steps, with the books that each step keeps.


@dataclass(eq=False)
class ColumnState:
    source: str
    spec: Column
    original: Expr
    value: Expr
    name: str = ""
    parent: "ColumnState | None" = None
    """The column that this one was split from."""
    text: Expr | None = None
    """What was parsed, if the column had to be."""
    missing: Expr = ex.FALSE
    """Null, blank or a marker in the source."""
    invalid: Expr = ex.FALSE
    placeholder: Expr = ex.FALSE
    """Where the value is `replace_with`, which no statistic or order may take for data."""
    identity: list[Expr] = field(default_factory=list)
    """What must be equal for two rows to be duplicates."""
    tidyings: list[RowCheck] = field(default_factory=list)
    """Changes that keep the information."""
    rewrites: list[RowCheck] = field(default_factory=list)
    """Changes that are listed in `_changes`."""
    violations: list[RowCheck] = field(default_factory=list)
    checks: list[RowCheck] = field(default_factory=list)
    drift_checks: list[DriftCheck] = field(default_factory=list)
    rejections: list[RowCheck] = field(default_factory=list)
    added: dict[str, Expr] = field(default_factory=dict)
    """Columns to add, by the suffix of their names."""
    statistics: dict[str, Expr] = field(default_factory=dict)

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.spec.type)

    @property
    def mask(self) -> str | None:
        """The pieces of a masked column are masked too."""
        return self.spec.mask or (self.parent.mask if self.parent else None)

    @property
    def hidden(self) -> bool:
        return self.spec.drop or self.mask is not None

    def shown(self, value: Expr) -> Expr:
        """A value of this column as it may be written."""
        return mask(value, self.mask) if self.mask else value

    def rewrite(
        self, rule: str, value: Expr, message: Message, topic: Topic | None = None, *, loses_value: bool = False
    ) -> None:
        """Take a new value, and list the rows where it differs."""
        value = value.named(f"{self.source}_{rule}")
        self.rewrites.append(
            RowCheck(rule, ex.differs(self.value, value), message, topic=topic, loses_value=loses_value)
        )
        self.value = value


# A plan's constants, read by the type of their column.


_EXAMPLES = {"date": "2024-12-31", "timestamp": "2024-12-31 23:59:00", "boolean": "true", "integer": "1234"}


def constant(text: str, of: ex.Type, exact: bool = True) -> Expr:
    """Raises MismatchError if it is not of that type. A bound need not be `exact`: any number will do for a number."""
    try:
        return _read(text, of, exact)
    except (ValueError, ArithmeticError, KeyError):
        example = _EXAMPLES.get(of.family, "1234.5")
        raise ex.MismatchError(f"{text!r} does not fit {of}; write it like {example}") from None


def _read(text: str, of: ex.Type, exact: bool) -> Expr:
    if of.exact:
        number = Decimal(text)
        if not number.is_finite() or len(f"{number:f}") > 39:
            raise ValueError(text)
        if not exact:
            return ex.lit(number)
        fitted = number.quantize(Decimal(1).scaleb(-of.scale), context=Context(prec=of.precision))
        if fitted != number or (of.family == "integer" and abs(fitted) >= 2**63):
            raise ValueError(text)
        return ex.lit(int(fitted)) if of.family == "integer" else ex.lit(fitted, of)
    readers = {
        "text": str,
        "double": float,
        "date": dt.date.fromisoformat,
        "timestamp": dt.datetime.fromisoformat,
        "boolean": lambda word: (WORDS | LETTERS)[word.lower()],
    }
    return ex.lit(readers[of.family](text))  # type: ignore[operator]


def spelled(text: str, of: ex.Type) -> str:
    """As `to_text` would write that value of a typed column, so that `-999` finds -999.0."""
    try:
        value = constant(text, of).detail
    except ex.MismatchError:
        return text
    if isinstance(value, dt.datetime):
        return value.replace(tzinfo=None).isoformat(" ").rstrip("0" * bool(value.microsecond))
    if isinstance(value, float):
        return repr(value).replace("nan", "NaN").replace("e-0", "e-")
    return f"{value:f}" if isinstance(value, Decimal) else str(value).lower() if isinstance(value, bool) else str(value)
