"""A plan as the parts of a notebook. Their SQL is what the Spark engine runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from lakewash import expr as ex
from lakewash.compiler.append import AppendContext
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.metrics import ROWS, Metric
from lakewash.compiler.outputs import cleaned_types, key_label, labelled, outputs
from lakewash.compiler.program import Program
from lakewash.engines.table import NUMBER, NUMBERING_SQL, Query, expressions
from lakewash.expr import Expr
from lakewash.expr.aggregates import Mode, Quantile
from lakewash.expr.node import Reference
from lakewash.expr.windows import by_key
from lakewash.notebooks.document import Markdown
from lakewash.notebooks.printer import comment, listing, literal, row
from lakewash.notebooks.script import Phase, Script
from lakewash.notebooks.source_types import Expected
from lakewash.plan import Plan

OTHERS = "__others"
"""Stands for the columns that the plan does not list, which count when rows are compared."""
Loading = Literal["overwrite", "append"]


@dataclass(frozen=True)
class Step:
    """Lines that work on `rows` with the help of `run`, and the constants that they use."""

    constants: str
    lines: list[str]


Part = str | Step


def plan_parts(plan: Plan, expected: Expected, watchful: bool, loading: Loading) -> list[Part]:
    """If `watchful`, a readable value that does not fit stops the run, whatever the plan says.

    Loads can be compared only by columns that are known now, so where they are added up, any other stops the run too.
    """
    adds = loading != "overwrite"
    new_columns = "stop" if plan.stop_if.drift or adds else "warn" if plan.warn_if.drift else "pass"
    program = _program(plan, expected, watchful, loading, others=new_columns != "stop")
    unique = labelled(program)
    queries = outputs(program, unique, ex.column("__load", ex.TEXT) if adds else 1)
    tidyings = {one.rule for column in program.column_states for one in column.tidyings}
    notes = [
        one
        for one in program.metrics
        if one.column != OTHERS and one.count is not ex.lit(0) and one.rule not in tidyings
    ]
    kept = program.surviving
    totals = {"rows_in": ROWS, "rows_out": ex.count(kept), "rows_rejected": ex.count(~kept)}
    totals |= {"keyed": ex.maximum(unique)} if unique is not ex.FALSE else {}
    shown = (column for column in program.column_states if not column.hidden)
    figures = {(column.name, name): one for column in shown for name, one in column.statistics.items()}
    measured = [column for column in program.column_states if column.statistics and not column.hidden]
    totals |= {f"count of {column.name}": ex.count(kept & ~column.missing) for column in measured}
    statistics = {of: ex.maximum(ex.to_text(one)) for of, one in figures.items()}
    script = Script(
        expressions(queries.values()), [*totals.values(), *statistics.values(), *(one.count for one in notes)], expected
    )

    accepted = {name: accepts for name, (_, accepts) in expected.items()}
    reading = [f'rows = run.conformed(rows, COLUMNS, new_columns="{new_columns}", naming="{plan.naming}")']
    constants = {"COLUMNS": accepted, "ROW_KEY": [column.name for column in program.key]}
    if adds:
        constants["TYPES"] = cleaned_types(program)
        key = [ex.column(column.name, column.value.type) for column in program.key if not column.value.type.opaque]
        reading.append(
            f"rows = run.beside_loaded(rows, TYPES, ROW_KEY, {literal(repr(key_label(key)) if key else 'NULL')})"
        )
    return [
        Step("\n".join(f"{name} = {literal(value)}" for name, value in constants.items()), reading),
        *_first_phase(script),
        *(part for phase in script.phases[1:] for part in _later_phase(script, phase, figures if adds else {})),
        Markdown("## Count, and stop if a limit is passed"),
        _counting(script, totals, statistics, notes),
        Markdown("## Write"),
        f"PLAN = {listing([literal(line) for line in plan.to_yaml().splitlines()])}",
        *_writing(script, program, queries),
    ]


def _program(plan: Plan, expected: Expected, watchful: bool, loading: Loading, others: bool) -> Program:
    columns = {name: ex.column(name, of) for name, (of, _) in expected.items()}
    columns |= {OTHERS: ex.column(OTHERS, ex.Type("nested"))} if others else {}
    keyed, same_source = (ex.column(name, ex.BOOLEAN) for name in ("__keyed", "__same_source"))
    earlier = {
        "overwrite": None,
        "append": AppendContext({}, 0, keyed, same_source),
    }
    watched = {name for name, (_, accepts) in expected.items() if watchful and accepts == "plain"}
    return compile_plan(plan, columns, earlier[loading], watched=watched)


def _definitions(script: Script, nodes: list[Expr]) -> str:
    return script.printed.mapping({script.stages.names[node]: script.stages.definition(node) for node in nodes})


def _first_phase(script: Script) -> Iterator[Part]:
    by_column: dict[str, list[Expr]] = defaultdict(list)
    for node in script.phases[0].columns:
        source = node.source.detail if node.source is not None else None
        by_column[source.name if isinstance(source, Reference) and source.name != NUMBER else ""].append(node)
    across = by_column.pop("", [])
    constants = [node for node in across if not node.varies]
    yield Markdown("## Patterns\n\nThe regular expressions that the SQL below uses, as SQL literals.")
    yield script.printed.constants() or "# None."
    yield Markdown("## Clean each column\n\nEach entry is a working column, in SQL. It may use those above it.")
    yield "\n\n".join(
        [
            f"work = {script.printed.mapping({NUMBER: NUMBERING_SQL})}",
            *([f"work |= {_definitions(script, constants)}"] if constants else []),
            *(f"{comment(name)}\nwork |= {_definitions(script, nodes)}" for name, nodes in by_column.items()),
        ]
    )
    yield Markdown("## Check whole rows")
    yield Step(
        f"work |= {_definitions(script, [node for node in across if node.varies])}\n\n"
        f"SPENT = {literal(' '.join(script.spent))}.split()",
        ["rows = checkpoint(add_columns(rows, work).drop(*SPENT))  # The one pass over the source."],
    )


def _later_phase(script: Script, phase: Phase, pinned: Mapping[tuple[str, str], Expr]) -> Iterator[Part]:
    names, sql = script.stages.names, script.stages.sql
    ranked = {
        names[node]: (sql(node.args[0]), *node.detail) for node in phase.figures if isinstance(node.detail, Quantile)
    }
    counted = {names[node]: sql(node.args[0]) for node in phase.figures if isinstance(node.detail, Mode)}
    plain = [node for node in phase.figures if names[node] not in ranked | counted]
    lines = [
        f"rows = with_windows(rows, {literal([*map(sql, key)])}, {_definitions(script, windows)})"
        for key, windows in by_key(phase.windows).items()
    ]
    lines += [f"rows = run.looked_up(rows, {_definitions(script, phase.lookups)})"] if phase.lookups else []
    if ranked:
        lines.append(f"found = quantiles(rows, {literal(ranked)}, also={_definitions(script, plain)})")
    elif phase.figures:
        lines.append(f"found = figures(rows, {_definitions(script, plain)})")
    lines += [f"found |= modes(rows, {script.printed.mapping(counted)})"] if counted else []
    if types := {names[node]: node.type.sql for node in phase.figures}:
        lines.append(f"rows = with_constants(rows, found, {literal(types)})")
    yield Markdown(
        "## Compare rows with each other" if phase.windows or phase.lookups else "## Take statistics, and apply them"
    )
    columns = _definitions(script, phase.columns)
    if here := {
        names[one]: (*of, one.type.sql) for of, one in pinned.items() if one in (*phase.figures, *phase.columns)
    }:
        columns = f"run.pinning({columns}, {literal(here)})"
    yield Step("", [*lines, f"rows = add_columns(rows, {columns})"])


def _counting(
    script: Script, totals: Mapping[str, Expr], statistics: Mapping[tuple[str, str], Expr], notes: list[Metric]
) -> Step:
    checks = [
        row(
            ", ".join(map(literal, (one.column, one.rule, one.level, one.message))),
            script.printed(script.stages.aggregate_sql(one.count)),
        )
        for one in notes
    ]
    recorded = [
        f"{literal(key)}: {script.printed(script.stages.aggregate_sql(one))}" for key, one in statistics.items()
    ]
    return Step(
        f"TOTALS = {script.printed.mapping({name: script.stages.aggregate_sql(one) for name, one in totals.items()})}\n"
        + f"STATISTICS = {{{listing(recorded)[1:-1]}}}\n"
        + f"CHECKS = {listing(checks)}",
        [
            "found = run.count(rows, TOTALS, STATISTICS, CHECKS, UNMASK)",
            'display(small_table(spark, run.summary["findings"]))',
        ],
    )


def _writing(script: Script, program: Program, queries: Mapping[str, Query]) -> Iterator[Part]:
    sql, hidden = script.stages.sql, {column.name for column in program.column_states if column.source == OTHERS}
    (cleaned,), (rejects,) = queries["cleaned"], queries["rejects"]

    def columns(of: Mapping[str, Expr]) -> str:
        return script.printed.mapping({name: sql(value) for name, value in of.items() if name not in hidden})

    changes = [row(script.printed(sql(part.where)), columns(part.columns)) for part in queries["changes"]]
    column_states = [column for column in program.visible if column.source != OTHERS]
    shown = (name for name in cleaned.columns if name not in hidden)
    names = {column.source: name for column, name in zip(column_states, shown, strict=False)}
    yield "\n".join(
        [
            f"NAMES = {literal(names)}",
            f"CLEANED = {columns(cleaned.columns)}",
            f"REJECTS = {columns(rejects.columns)}",
            f"CHANGES = {listing(changes)}",
            f"EXPOSED = {literal({name: how for name, how in program.exposure.items() if name != OTHERS})}",
        ]
    )
    lines = [
        f"cleaned = select(rows.where({script.printed(sql(cleaned.where))}), run.with_others(CLEANED, NAMES))",
        "frames = {",
        '    "cleaned": cleaned.drop("_row") if found.get("keyed") else cleaned,  # A unique key is its own label.',
        f'    "rejects": select(rows.where({script.printed(sql(rejects.where))}), run.with_others(REJECTS, NAMES)),',
        '    "changes": stacked(rows, CHANGES),',
        "}",
    ]
    write = (
        f'run.write(frames, EXPOSED, PLAN, plan_hash="{program.plan.hash}", key=ROW_KEY if found.get("keyed") else [])'
    )
    yield Step("", [*lines, f"if APPLY_FIX:\n    {write}"])
