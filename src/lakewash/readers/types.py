"""Bring typed columns down to the types that every Delta reader and Spark can hold."""

import polars as pl

from lakewash.errors import UsageError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.names import rename, typed_names
from lakewash.readers.source import FileTable
from lakewash.rules.names import column_name, unused

TIMESTAMP = pl.Datetime("us", "UTC")

_CASTS: dict[type[pl.DataType], pl.DataType] = {
    pl.Null: pl.String(),
    pl.Categorical: pl.String(),
    pl.Enum: pl.String(),
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.String(),
    pl.UInt128: pl.String(),
    pl.Float16: pl.Float32(),
    pl.Datetime: TIMESTAMP,
}


def conform(rows: pl.LazyFrame, precise: pl.LazyFrame | None = None) -> FileTable:
    """Name and type the columns. `precise` is the same rows with their nanoseconds, if `rows` has lost them."""
    schema = rows.collect_schema()
    if not schema:
        raise UsageError("it has no columns.")
    names, findings = typed_names(schema.names(), {name for name, dtype in schema.items() if dtype == pl.String})
    columns = []
    for position, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True)):
        column = _conformed(pl.nth(position), dtype)
        columns.append((pl.nth(position) if column is None else column).alias(name))
    findings += _lost_nanoseconds(rename(rows if precise is None else precise, names))
    return FileTable(rows.select(columns), Read(), findings)


def leaves(dtype: pl.DataType) -> list[pl.DataType]:
    """The plain types inside a type, at any depth."""
    match dtype:
        case pl.Struct():
            return [leaf for field in dtype.fields for leaf in leaves(instance(field.dtype))]
        case pl.List() | pl.Array():
            return leaves(instance(dtype.inner))
        case pl.Map():
            return leaves(_entry(dtype))
    return [dtype]


def instance(dtype: object) -> pl.DataType:
    """Polars gives an inner type either as a class or as an instance."""
    made = dtype() if isinstance(dtype, type) else dtype
    assert isinstance(made, pl.DataType)
    return made


def _entry(dtype: pl.Map) -> pl.Struct:
    return pl.Struct({"key": dtype.key, "value": dtype.value})


def _conformed(value: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
    """The expression that conforms a value, or None when it conforms already."""
    match dtype:
        case pl.BaseExtension():
            stored = _conformed(value.ext.storage(), instance(dtype.ext_storage()))
            return value.ext.storage() if stored is None else stored
        case pl.Array():
            listed = _conformed(value.arr.to_list(), pl.List(dtype.inner))
            return value.arr.to_list() if listed is None else listed
        case pl.List():
            element = _conformed(pl.element(), instance(dtype.inner))
            return None if element is None else value.list.eval(element)
        case pl.Map():
            entries = _conformed(value.map.entries(), pl.List(_entry(dtype)))
            return None if entries is None else entries.list.to_map()
        case pl.Struct(fields=[]):
            return pl.when(value.is_not_null()).then(pl.lit("{}"))
        case pl.Struct():
            fields = {f.name: _conformed(value.struct[i], instance(f.dtype)) for i, f in enumerate(dtype.fields)}
            changed = [field.alias(name) for name, field in fields.items() if field is not None]
            value = value.struct.with_fields(changed) if changed else value
            accepted: list[str] = []
            for name in fields:  # Delta refuses in a field's name what it refuses in a column's.
                accepted.append(unused(column_name(name), accepted))
            return value.struct.rename_fields(accepted) if accepted != [*fields] else value if changed else None
        case pl.Time():
            return value.dt.to_string("%H:%M:%S%.f")
        case pl.Duration():
            return value.dt.to_string("iso")
        case pl.Object():
            return value.map_elements(str, pl.String)
    target = _CASTS.get(type(dtype), dtype)
    return None if target == dtype else value.cast(target)


def in_nanoseconds(dtype: pl.DataType) -> bool:
    return any(isinstance(leaf, pl.Datetime) and leaf.time_unit == "ns" for leaf in leaves(dtype))


def _lost_nanoseconds(rows: pl.LazyFrame) -> list[Finding]:
    counts = [
        _has_nanoseconds(pl.nth(position), dtype).sum().alias(name)
        for position, (name, dtype) in enumerate(rows.collect_schema().items())
        if in_nanoseconds(dtype)
    ]
    lost = rows.select(counts).collect().row(0, named=True) if counts else {}
    message = Message("nanoseconds_dropped")
    return [Finding(name, "nanoseconds_dropped", count, message, "warning") for name, count in lost.items() if count]


def _has_nanoseconds(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    match dtype:
        case pl.Array():
            return _has_nanoseconds(value.arr.to_list(), pl.List(dtype.inner))
        case pl.List():
            return value.list.eval(_has_nanoseconds(pl.element(), instance(dtype.inner))).list.any()
        case pl.Map():
            return _has_nanoseconds(value.map.entries(), pl.List(_entry(dtype)))
        case pl.Struct():
            fields = enumerate(instance(field.dtype) for field in dtype.fields)
            return pl.any_horizontal(_has_nanoseconds(value.struct[i], t) for i, t in fields if in_nanoseconds(t))
    # A date that nanoseconds cannot reach shows as the largest or smallest integer.
    ticks = value.cast(pl.Int64)
    return (ticks % 1000 != 0) & ticks.is_between(-(2**63) + 2, 2**63 - 2)
