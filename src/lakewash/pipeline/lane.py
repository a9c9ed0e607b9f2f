"""One column on its way through the steps, with the books that each step keeps."""

from dataclasses import dataclass, field

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.plan import Column
from lakewash.rules.kind import Kind, Misfit, Remark
from lakewash.rules.kinds import kind_of
from lakewash.rules.masks import mask


@dataclass(eq=False)
class Lane:
    source: str
    spec: Column
    original: Expr
    value: Expr
    name: str = ""
    parent: "Lane | None" = None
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
    tidyings: list[Remark] = field(default_factory=list)
    """Changes that keep the information."""
    rewrites: list[Remark] = field(default_factory=list)
    """Changes that are listed in `_changes`."""
    violations: list[Remark] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    misfits: list[Misfit] = field(default_factory=list)
    rejections: list[Remark] = field(default_factory=list)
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

    def rewrite(self, rule: str, value: Expr, message: str) -> None:
        """Take a new value, and list the rows where it differs."""
        value = value.named(f"{self.source}_{rule}")
        self.rewrites.append(Remark(rule, ex.differs(self.value, value), message))
        self.value = value
