"""The nine step-by-step notebooks. Their cells are in `steps`, split at `# %%`."""

import re
from collections.abc import Mapping
from importlib.resources import files

from nbformat import NotebookNode

from lakewash.notebooks.document import Binding, Markdown, assignments, notebook
from lakewash.notebooks.embedding import names_in
from lakewash.notebooks.printing import literal
from lakewash.notebooks.templates import templates
from lakewash.plan import Plan
from lakewash.rules.date_forms import swapped
from lakewash.rules.hints import names_label
from lakewash.rules.locales import LOCALES

STEPS = {  # Each is made only for a table that has columns in one of these lists.
    "profiling": (),
    "duplicates": (),
    "nulls": (),
    "type_validation": ("NUMERIC_COLUMNS",),
    "statistics": ("NUMERIC_COLUMNS",),
    "outliers": ("NUMERIC_COLUMNS",),
    "date_validation": ("DATE_COLUMNS",),
    "dni_validation": ("DNI_COLUMNS",),
    "contact_validation": ("EMAIL_COLUMNS", "PHONE_COLUMNS"),
}
_TEXTS = ("TABLE_NAME", "LAKEHOUSE_NAME", "EXPECTED_DATE_FORMAT")
_MODULES = ["lakewash.notebooks.runtime.detecting", "lakewash.notebooks.runtime.chain", "lakewash.engines.spark_kit"]
_WARNING = (
    "## Fix\n\n> **Warning: with `APPLY_FIX = True`, the next cell overwrites the `_cleaned` table.** "
    "It builds on earlier fixes, and never changes the original.\n\n"
)


def configuration(plan: Plan, table: str, lakehouse: str) -> dict[str, object]:
    """What each placeholder stands for. A column that the plan hides is left out of the lists."""
    columns = {name: spec for name, spec in plan.columns.items() if not spec.hidden}

    def typed(*types: str) -> list[str]:
        return [name for name, spec in columns.items() if (spec.type or "").startswith(types)]

    measures = [
        name for name, spec in columns.items() if spec.outliers or spec.ambiguous in ("decimal", "unit", "number")
    ]
    formats = [one for spec in columns.values() for one in spec.formats or () if swapped(one) != one]
    month_first = plan.locale and LOCALES[plan.locale].order == "month"
    ks = [
        spec.outliers.k
        for spec in columns.values()
        if spec.outliers and spec.outliers.method == "iqr" and spec.outliers.k
    ]
    key = plan.duplicates.key if plan.duplicates else []
    sources = {spec.name: name for name, spec in plan.columns.items() if spec.name}
    amounts = [name for name in typed("integer", "decimal", "double") if name not in key and not names_label(name)]
    return {
        "TABLE_NAME": table,
        "LAKEHOUSE_NAME": lakehouse,
        "KEY_COLUMNS": [sources.get(name, name) for name in key],
        "NUMERIC_COLUMNS": [name for name in columns if name in measures or name in amounts],
        "IQR_MULTIPLIER": next(iter(ks), 1.5),
        "DATE_COLUMNS": [
            name
            for name, spec in columns.items()
            if name in typed("date", "timestamp") or spec.ambiguous in ("order", "date")
        ],
        "EXPECTED_DATE_FORMAT": next(iter(formats), "MM/dd/yyyy" if month_first else "dd/MM/yyyy"),
        "DNI_COLUMNS": typed("spanish_id"),
        "EMAIL_COLUMNS": typed("email"),
        "PHONE_COLUMNS": typed("phone"),
    }


def step_notebooks(values: Mapping[str, object], binding: Binding) -> dict[str, NotebookNode]:
    sources = {name: literal(value) for name, value in values.items()}
    return {
        step: _step(step, sources, binding) for step, lists in STEPS.items() if not lists or any(map(values.get, lists))
    }


def step_templates() -> dict[str, NotebookNode]:
    placeholders = {name: "{{" + name + "}}" for name in configuration(Plan(version=1), "", "")}
    sources = {name: f'"{one}"' if name in _TEXTS else one for name, one in placeholders.items()}
    return {step: _step(step, sources, Binding()) for step in STEPS}


def _step(step: str, sources: Mapping[str, str], binding: Binding) -> NotebookNode:
    title, *parts = re.split(
        r"(?m)^# %%(.*)\n", (files(__package__) / "steps" / f"{step}.txt").read_text(encoding="utf-8")
    )
    kinds = {"": str, "markdown": Markdown, "fix": lambda text: Markdown(_WARNING + text)}
    cells = [kinds[kind.strip()](text) for kind, text in zip(parts[::2], parts[1::2], strict=True)]  # type: ignore[operator]
    used = [*dict.fromkeys(name for cell in cells if not isinstance(cell, Markdown) for name in names_in(cell))]

    settings = [f"{name} = {source}" for name, source in sources.items() if name in used or name in _TEXTS[:2]]
    switches = [
        ("APPLY_FIX", False, "Run All runs every cell, so the fix writes only when this is True."),
        ("RESTART", False, "Begin again from the original, dropping earlier fixes."),
    ]
    last = assignments(
        *(switches if "APPLY_FIX" in used else []), ("RUN_ID", "", "Names the run's folder; made up if empty.")
    )
    sql = templates(used)
    start = f'run = StepRun(spark, "{step}", TABLE_NAME, RUN_ID)\nprint(TABLE_NAME, LAKEHOUSE_NAME)'
    top = ["# The rules as SQL for one column, generated by lakewash.\n" + sql] if sql else []
    kind = "date" if "DATES" in used else "number"
    modules = [*_MODULES, *([f"lakewash.rules.{kind}_verdict"] if "decide" in used else [])]
    return notebook(title, "\n".join([*settings, last]), [*top, start, *cells], modules, binding)
