"""The notebook that applies a whole plan to one table."""

from nbformat import NotebookNode

from lakewash.notebooks.document import Binding, Markdown, assignments, notebook
from lakewash.notebooks.plan_parts import Step, plan_parts
from lakewash.notebooks.printer import indented
from lakewash.notebooks.source_types import Expected
from lakewash.plan import Plan

_MODULES = ["lakewash.notebooks.runtime.planned", "lakewash.runtime.run", "lakewash.runtime.spark"]
_TITLE = (
    "# Clean\n\nApplies a lakewash plan to one table, and writes its `_cleaned`, `_rejects` and `_changes` tables. "
    "The job fails, and writes nothing, if a limit is passed. To change a step, edit the plan and generate this again."
)


def clean_notebook(plan: Plan, expected: Expected, table: str, binding: Binding, watchful: bool) -> NotebookNode:
    appends = plan.load_mode == "append"
    output = plan.table if plan.table != table.rpartition(".")[2] else ""
    parameters = assignments(
        ("TABLE_NAME", table, ""),
        ("LAKEHOUSE_NAME", binding.lakehouse, "For display only."),
        ("OUTPUT_NAME", output or "", "The start of the three tables' names; TABLE_NAME if empty."),
        ("APPLY_FIX", True, "If False, everything is checked and nothing is written."),
        ("REPLACE", plan.load_mode == "overwrite", "Overwrite tables that came from another source or program."),
        ("PURGE", False, "Delete all earlier versions, which may hold values that the plan now hides."),
        ("UNMASK", False, "Put statistics that could point at a person in the summary."),
        ("RUN_ID", "", "Names the run's folder; made up if empty."),
    )
    mode = '"overwrite" if REPLACE else "append"' if appends else '"overwrite" if REPLACE or not APPLY_FIX else None'
    opening = Step(
        'run = PlannedRun(spark, "clean", TABLE_NAME, RUN_ID, OUTPUT_NAME)\nprint(TABLE_NAME, LAKEHOUSE_NAME)',
        [f"rows = run.read({mode}, PURGE)"],
    )
    parts = [Markdown("## Read"), opening, *plan_parts(plan, expected, watchful, "append" if appends else "overwrite")]
    return notebook(
        _TITLE, parameters, [_cell(one) if isinstance(one, Step) else one for one in parts], _MODULES, binding
    )


def _cell(step: Step) -> str:
    return f"{step.constants}\n\nwith run.step():\n" + indented("\n".join(step.lines))
