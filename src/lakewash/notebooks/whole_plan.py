"""The notebook that applies a whole plan. Its SQL is what the Spark engine runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode

from lakewash import expr as ex
from lakewash.engines.table import NUMBER, NUMBERING_SQL, Query, expressions
from lakewash.expr import Expr
from lakewash.expr.aggregates import Mode, Quantile
from lakewash.expr.node import Reference
from lakewash.expr.windows import by_key
from lakewash.notebooks.document import Binding, Markdown, assignments, notebook
from lakewash.notebooks.printing import comment, indented, listing, literal, row
from lakewash.notebooks.script import Phase, Script
from lakewash.notebooks.source_types import Expected
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.notes import ROWS, Note
from lakewash.pipeline.outputs import labelled, outputs
from lakewash.pipeline.program import Program
from lakewash.plan import Plan

OTHERS = "__others"
"""Stands for the columns that the plan does not list, which count when rows are compared."""
_MODULES = ["lakewash.notebooks.runtime.planned", "lakewash.engines.spark_kit"]
_TITLE = (
    "# Clean\n\nApplies a lakewash plan to one table, and writes its `_cleaned`, `_rejects` and `_changes` tables. "
    "The job fails, and writes nothing, if a limit is passed. To change a step, edit the plan and generate this again."
)


def clean_notebook(plan: Plan, expected: Expected, table: str, binding: Binding, watchful: bool) -> NotebookNode:
    """If `watchful`, a readable value that does not fit stops the run, whatever the plan says."""
    if plan.load_mode == "append":
        raise plan.error(("load",), "is append, which a notebook cannot do. Use lakewash clean --engine spark.")
    new_columns = "stop" if plan.stop_if.drift else "warn" if plan.warn_if.drift else "pass"
    program = _program(plan, expected, watchful)
    unique = labelled(program)
    queries = outputs(program, unique)
    tidyings = {one.rule for lane in program.lanes for one in lane.tidyings}
    notes = [
        one for one in program.notes if one.column != OTHERS and one.count is not ex.lit(0) and one.rule not in tidyings
    ]
    kept = program.surviving
    totals = {"rows_in": ROWS, "rows_out": ex.count(kept), "rows_rejected": ex.count(~kept)}
    statistics = {
        (lane.name, name): ex.maximum(ex.to_text(one))
        for lane in program.lanes
        if not lane.hidden
        for name, one in lane.statistics.items()
    }
    totals |= {"keyed": ex.maximum(unique)} if unique is not ex.FALSE else {}
    script = Script(
        expressions(queries.values()), [*totals.values(), *statistics.values(), *(one.count for one in notes)], expected
    )

    output = plan.table if plan.table != table.rpartition(".")[2] else ""
    parameters = assignments(
        ("TABLE_NAME", table, ""),
        ("LAKEHOUSE_NAME", binding.lakehouse, "For display only."),
        ("OUTPUT_NAME", output or "", "The start of the three tables' names; TABLE_NAME if empty."),
        ("APPLY_FIX", True, "If False, everything is checked and nothing is written."),
        ("REPLACE", plan.load_mode == "overwrite", "Overwrite tables that came from another source or program."),
        ("PURGE", False, "Delete all earlier versions, which may hold values that the plan now hides."),
        ("RUN_ID", "", "Names the run's folder; made up if empty."),
    )
    accepted = {name: accepts for name, (_, accepts) in expected.items()}
    cells = [
        Markdown("## Read"),
        'run = PlannedRun(spark, "clean", TABLE_NAME, RUN_ID, OUTPUT_NAME)\nprint(TABLE_NAME, LAKEHOUSE_NAME)\n\n'
        + f"COLUMNS = {literal(accepted)}\n\n"
        + _step(f'rows = run.read(COLUMNS, new_columns="{new_columns}", naming="{plan.naming}")'),
        *_first_phase(script),
        *(cell for phase in script.phases[1:] for cell in _later_phase(script, phase)),
        Markdown("## Count, and stop if a limit is passed"),
        _counting(script, totals, statistics, notes),
        Markdown("## Write"),
        f"PLAN = {listing([literal(line) for line in plan.to_yaml().splitlines()])}",
        *_writing(script, program, queries, plan.hash),
    ]
    return notebook(_TITLE, parameters, cells, _MODULES, binding)


def _program(plan: Plan, expected: Expected, watchful: bool) -> Program:
    columns = {name: ex.column(name, of) for name, (of, _) in expected.items()}
    if not plan.stop_if.drift:
        columns[OTHERS] = ex.column(OTHERS, ex.Type("nested"))
    return compile_plan(
        plan, columns, watched={name for name, (_, accepts) in expected.items() if watchful and accepts == "plain"}
    )


def _step(*lines: str) -> str:
    return "with run.step():\n" + indented("\n".join(lines))


def _definitions(script: Script, nodes: list[Expr]) -> str:
    return script.printed.mapping({script.stages.names[node]: script.stages.definition(node) for node in nodes})


def _first_phase(script: Script) -> Iterator[str]:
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
    yield (
        f"work |= {_definitions(script, [node for node in across if node.varies])}\n\n"
        + f"SPENT = {literal(' '.join(script.spent))}.split()\n\n"
        + _step("rows = parsed(add_columns(rows, work).drop(*SPENT))  # The one pass over the source.")
    )


def _later_phase(script: Script, phase: Phase) -> Iterator[str]:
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
    if ranked:
        lines.append(f"found = quantiles(rows, {literal(ranked)}, also={_definitions(script, plain)})")
    elif phase.figures:
        lines.append(f"found = figures(rows, {_definitions(script, plain)})")
    lines += [f"found |= modes(rows, {script.printed.mapping(counted)})"] if counted else []
    if types := {names[node]: node.type.sql for node in phase.figures}:
        lines.append(f"rows = with_constants(rows, found, {literal(types)})")
    yield Markdown("## Compare rows with each other" if phase.windows else "## Take statistics, and apply them")
    yield _step(*lines, f"rows = add_columns(rows, {_definitions(script, phase.columns)})")


def _counting(
    script: Script, totals: Mapping[str, Expr], statistics: Mapping[tuple[str, str], Expr], notes: list[Note]
) -> str:
    checks = [
        row(
            ", ".join(map(literal, (one.column, one.rule, one.level, one.message))),
            script.printed(script.total(one.count)),
        )
        for one in notes
    ]
    recorded = [f"{literal(key)}: {script.printed(script.total(one))}" for key, one in statistics.items()]
    return (
        f"TOTALS = {script.printed.mapping({name: script.total(one) for name, one in totals.items()})}\n"
        + f"STATISTICS = {{{listing(recorded)[1:-1]}}}\n"
        + f"CHECKS = {listing(checks)}\n\n"
        + _step("found = run.count(rows, TOTALS, STATISTICS, CHECKS)", 'display(run.table(run.summary["findings"]))')
    )


def _writing(script: Script, program: Program, queries: Mapping[str, Query], plan_hash: str) -> Iterator[str]:
    sql, hidden = script.stages.sql, {lane.name for lane in program.lanes if lane.source == OTHERS}
    (cleaned,), (rejects,) = queries["cleaned"], queries["rejects"]

    def columns(of: Mapping[str, Expr]) -> str:
        return script.printed.mapping({name: sql(value) for name, value in of.items() if name not in hidden})

    changes = [row(script.printed(sql(part.where)), columns(part.columns)) for part in queries["changes"]]
    lanes = [lane for lane in program.visible if lane.source != OTHERS]
    shown = (name for name in cleaned.columns if name not in hidden)
    names = {lane.source: name for lane, name in zip(lanes, shown, strict=False)}
    yield "\n".join(
        [
            f"NAMES = {literal(names)}",
            f"CLEANED = {columns(cleaned.columns)}",
            f"REJECTS = {columns(rejects.columns)}",
            f"CHANGES = {listing(changes)}",
            f"ROW_KEY = {literal([lane.name for lane in program.key])}",
            f"EXPOSED = {literal({name: how for name, how in program.exposure.items() if name != OTHERS})}",
        ]
    )
    yield _step(
        f"cleaned = select(rows.where({script.printed(sql(cleaned.where))}), run.with_others(CLEANED, NAMES))",
        "frames = {",
        '    "cleaned": cleaned.drop("_row") if found.get("keyed") else cleaned,  # A unique key is its own label.',
        f'    "rejects": select(rows.where({script.printed(sql(rejects.where))}), run.with_others(REJECTS, NAMES)),',
        '    "changes": stacked(rows, CHANGES),',
        "}",
        "if APPLY_FIX:",
        '    key = ROW_KEY if found.get("keyed") else []',
        f'    run.write(frames, EXPOSED, REPLACE, PURGE, plan_hash="{plan_hash}", key=key)',
        '    run.save("plan.yaml", "\\n".join(PLAN))',
    )
