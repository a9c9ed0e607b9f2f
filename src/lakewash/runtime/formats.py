"""How a step notebook reads numbers and dates held as text: by the plan's formats, or by detecting them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import NoReturn

from lakewash.expr.quoting import quote_text, quoted
from lakewash.rules.date_forms import EXCEL, compile_format
from lakewash.rules.locales import Locale
from lakewash.rules.names import safe_name
from lakewash.rules.verdicts import MOST_SHAPES, Context, Verdict, settled_together
from lakewash.runtime.run import NotebookRun
from lakewash.runtime.spark import figures, tallies
from lakewash.runtime.steps import WorkTable

REGENERATE = "After a change to the table or the plan, run lakewash notebooks again."
Rules = Mapping[str, Mapping[str, str]]
Judge = Callable[[Counter[str], Context], Verdict | None]
NUMERIC_TYPES = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")


def stop(run: NotebookRun, message: str) -> NoReturn:
    """Stop the run, because the data is not what the notebook was made for."""
    run.summary["status"] = "stopped"
    raise RuntimeError(message)


def apply_formats(
    run: NotebookRun,
    table: WorkTable,
    columns: list[str],
    formats: Mapping[str, str],
    readings: Rules,
    drift_checks: Rules,
) -> None:
    """Give each of the columns the `__value` that its format reads, and stop if its values no longer fit that."""
    formats = {safe_name(name).lower(): chosen for name, chosen in formats.items()}
    counts: dict[tuple[str, str], str] = {}
    for column in columns:
        chosen = formats.get(safe_name(column).lower(), "")
        if chosen not in readings:
            choices = "".join(f'add "{column}": "{name}" to FORMATS, or ' for name in readings)
            stop(run, f"{column} has no known format. To read it, {choices}give it a type in the plan. {REGENERATE}")
        table.add(column, readings[chosen])
        counts |= {(column, cause): table.sql(column, sql) for cause, sql in drift_checks[chosen].items()}
    for (column, cause), count in figures(table.rows(), counts).items():
        run.find(column, "drift", count, cause, "stop")
    causes = [
        f"{found['column']}: {found['message']}." for found in run.summary["findings"] if found["level"] == "stop"
    ]
    if causes:
        stop(run, " ".join([*causes, REGENERATE]))


def text_columns(run: NotebookRun, table: WorkTable, columns: list[str], keep_as_text: Mapping[str, str]) -> list[str]:
    """Those of the columns that are text and may be typed. The ones to keep as text are reported."""
    doubts = {safe_name(name).lower(): doubt for name, doubt in keep_as_text.items()}
    texts = []
    for column in columns:
        doubt = doubts.get(safe_name(column).lower())
        if doubt and table.types[column] == "string":
            count = table.base.where(f"{quoted(column)} IS NOT NULL").count()
            run.find(column, f"ambiguous_{doubt}", count, "stays text: it is in KEEP_AS_TEXT", "decide")
        elif table.types[column] == "string":
            texts.append(column)
    return texts


def detect(
    run: NotebookRun, table: WorkTable, columns: list[str], judge: Judge, order: str = "day"
) -> dict[str, Verdict]:
    """How each column is written, judged from its `__shape`. Those that must stay text are reported, and left out."""
    parts = [(column, part) for column in columns for part in ("__shape", "__marker")]
    counts = tallies(table.rows(), {part: table.sql(*part) for part in parts}, MOST_SHAPES)

    def judge_column(column: str, agreed: Mapping[str, str]) -> Verdict | None:
        shapes = Counter(counts[column, "__shape"])
        context = Context(column, Locale("", order, ""), agreed, list(counts[column, "__marker"]))
        return judge(shapes, context) if 0 < len(shapes) < MOST_SHAPES else None

    verdicts = settled_together({column: judge_column(column, {}) for column in columns}, judge_column)
    for column in columns:
        verdict = verdicts.get(column, Verdict("text", {"type": "text"}))
        if verdict.settings["type"] == "text":
            rule = f"ambiguous_{verdict.settings.get('ambiguous', 'type')}"
            message = f"stays text: {verdict.note or 'it holds codes, or other values'}"
            run.find(column, rule, sum(counts[column, "__shape"].values()), message, "decide")
            verdicts.pop(column, None)
    return verdicts


def whole_text(pattern: str) -> str:
    """A SQL literal for a pattern that the whole text must fit."""
    return quote_text(rf"^(?:{pattern})\z")


def number_rule(verdict: Verdict, plain_numbers: Mapping[str, str]) -> dict[str, str]:
    """The rule that gives a column of numbers its `__value`, and says where that `__changed` what the text said."""
    dashes = [quote_text(text) for step in verdict.settings.get("replace", []) for text in step["map"]]
    plain = {",": "__by_comma", ".": "__by_point"}.get(verdict.settings["decimal"], "__by_own_mark")
    value = f"try_cast({plain} AS {verdict.settings['type']})"
    if verdict.settings["type"] == "integer":
        value = f"try_cast(try_cast({plain} AS DECIMAL(19,0)) AS BIGINT)"
    return {
        "__dash_for_zero": f"__text IN ({', '.join(dashes)})" if dashes else "false",
        "__number": "IF(__dash_for_zero, '0', __content)",
        **plain_numbers,
        "__value": value,
        "__changed": "__text IS NOT NULL AND (__value IS NULL OR __dash_for_zero)",
    }


def finite_numbers(table: WorkTable, columns: list[str], typed: Collection[str]) -> dict[str, str]:
    """For each column that is numeric or has been `typed`, the working column of its finite values."""
    values = {}
    for column in columns:
        if table.types[column].startswith(NUMERIC_TYPES):
            table.added[table.sql(column, "__value")] = quoted(column)
        elif column not in typed:
            continue
        table.add(column, {"__finite": "IF(isnan(__value - __value), NULL, __value)"})
        values[column] = table.sql(column, "__finite")
    return values


def date_rule(verdict: Verdict, read_fields: Mapping[str, str]) -> dict[str, str]:
    """The rule that gives a column of dates its `__value`, and says where that `__changed` what the text said."""
    formats = verdict.settings["formats"]
    cases = "WHEN false THEN CAST(NULL AS STRING)"
    for pattern, rewrite in (compile_format(spelled) for spelled in formats if spelled != EXCEL):
        arguments = f"lower(__content), {whole_text(pattern)}"
        cases += f" WHEN regexp_like({arguments}) THEN regexp_replace({arguments}, '{rewrite}')"
    moment = "coalesce(__written, __serial)" if EXCEL in formats else "__written"
    return {
        "__fields": f"CASE {cases} END",
        "__latest_year": f"{verdict.settings['latest_year'] or 2099}L",
        **read_fields,
        "__value": f"CAST({moment} AS {verdict.settings['type']})",
        "__changed": "__text IS NOT NULL AND (__written IS NULL OR __finer OR to_date(__written) <> __written_day)",
    }
