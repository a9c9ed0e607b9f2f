"""The notebook that runs a build file."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from nbformat import NotebookNode

from lakewash import expr as ex
from lakewash.building.model import BuildFile
from lakewash.notebooks.document import Binding, Markdown, assignments, notebook
from lakewash.notebooks.plan_parts import Step, plan_parts
from lakewash.notebooks.printing import indented, literal, row
from lakewash.notebooks.source_types import Expected, expected_of, inferred
from lakewash.plan import Plan
from lakewash.reserved import SOURCE_FILE, UNPARSED
from lakewash.storage.sources.locating import WILDCARD, is_url

_MODULES = ["lakewash.notebooks.runtime.build", "lakewash.notebooks.runtime.planned", "lakewash.engines.spark_kit"]
_TITLE = (
    "# Build\n\nLoads bronze files into silver tables, and keeps the dimensions and facts up to date. It writes only "
    "what has changed, and completes a build that was cut short. To change a step, edit the build file or a plan, "
    "and generate this again."
)
_TABLE = re.compile(r"(?:^|/)Tables/(\w+(?:/\w+)?)/?$")
Planned = tuple[Plan, Plan, Mapping[str, ex.Type] | None]
"""A plan as it is saved, as it is used, and the types of its source's columns if those are known."""


def build_notebook(file: BuildFile, plans: Mapping[str, Planned], binding: Binding) -> NotebookNode:
    sources = [_inside(spec.source) for spec in file.silver.values()]
    gold = file.lakehouse.gold if file.lakehouse.gold != file.lakehouse.silver else None
    parameters = assignments(
        (
            "FOLDER",
            "" if any(one.startswith("Files/") for one in sources) else "Files",
            "Where the sources' paths start.",
        ),
        ("SILVER", "", "Where silver goes: the default lakehouse, a schema, or the URL of a Tables folder."),
        ("GOLD", f"{gold.rstrip('/')}/Tables" if gold and is_url(gold) else "", "The same for dimensions and facts."),
        ("LAKEHOUSE_NAME", binding.lakehouse, "For display only."),
        ("REPLACE", False, "Overwrite tables that no build made."),
        ("PURGE", False, "Build everything again, and delete all earlier versions."),
        ("RUN_ID", "", "Names the run's folder; made up if empty."),
    )
    cells = ["run = BuildRun(spark, FOLDER, RUN_ID, REPLACE, PURGE)\nprint(LAKEHOUSE_NAME)"]
    for name, planned in plans.items():
        cells += _silver(file, name, *planned)
    for method, name, path, arguments in file.gold(saved for saved, _, _ in plans.values()):
        call = _call(f"run.star.{method}", literal(name), _at("GOLD", name, path), **arguments)
        cells += [Markdown(f"# {method.capitalize()} `{name}`"), "with run.step():\n" + indented(call)]
    cells.append("display(run.overview())")
    return notebook(_TITLE, parameters, cells, _MODULES, binding)


def _silver(file: BuildFile, name: str, saved: Plan, used: Plan, types: Mapping[str, ex.Type] | None) -> Iterator[str]:
    """The steps go into one function, since a load that cannot be appended runs them again on all the files."""
    spec, expected = file.silver[name], Expected()
    table, source = _TABLE.search(spec.source), _inside(spec.source)
    if types is None:
        used, expected = inferred(used)
        several = not table and (WILDCARD.search(source) or not PurePosixPath(source).suffix)
        expected |= expected_of({SOURCE_FILE: ex.TEXT} if several else {})
    else:
        expected = expected_of({column: of for column, of in types.items() if table or column != UNPARSED})
    read = used.read.model_dump(exclude_none=True)
    if not table and (odd := _unreadable(source, read)):
        problem = f"is {odd}, which a notebook cannot read. Make it a table with lakewash land, or use lakewash build."
        raise file.error(problem, "silver", name, "source")

    incremental = spec.load == "incremental" and not table
    parts = plan_parts(used, expected, types is None, "incremental" if incremental else "overwrite", optional=False)
    yield Markdown(f"# Silver `{name}`")
    body: list[str] = []
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if isinstance(part, Step):
            body += part.lines
        elif isinstance(part, Markdown) and (isinstance(following, Step) or part == "## Write"):
            body += ["", part.replace("## ", "# ") + "."]
        if not isinstance(following, Step) or following.constants or not isinstance(part, Markdown):
            yield from filter(None, [part.constants if isinstance(part, Step) else part])
    origin = {"table": table[1].replace("/", ".")} if table else {"files": source, "read": read}
    at = _at("SILVER", name, spec.path)
    call = _call("run.silver", literal(name), at, "clean", definition=saved.hash, incremental=incremental, **origin)
    yield Markdown("## Load")
    yield "def clean(run, rows):\n" + indented("\n".join(body)) + "\n\n\nwith run.step():\n" + indented(call)


def _inside(source: str) -> str:
    """A URL's path in its lakehouse, which the notebook must have as its default."""
    return "Files/" + source.partition("/Files/")[2] if is_url(source) else source


def _unreadable(source: str, read: Mapping[str, object]) -> str | None:
    if re.search(r"(?i)\.(xls[xmb]?|ods|n?d?jsonl?|parquet|pq|gz)$", source) or {"sheet", "records"} & read.keys():
        return "not plain CSV"
    if read.get("header_row") == 0 or read.get("header_rows", 1) != 1:
        return "a file whose header is not one row"
    return "a file with backslash escapes" if read.get("escape") == "backslash" else None


def _at(prefix: str, name: str, path: str | None) -> str:
    return f"run.at({', '.join([prefix, *map(literal, filter(None, [name, path]))])})"


def _call(function: str, *arguments: str, **named: object) -> str:
    return function + row(*arguments, *(f"{name}={literal(value)}" for name, value in named.items()))
