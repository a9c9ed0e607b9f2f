"""Work out, when a step notebook runs, how its text columns are written."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from lakewash.engines.spark_kit import tallies
from lakewash.expr.leaves import quote_text, quoted
from lakewash.notebooks.runtime.chain import StepRun, Work
from lakewash.rules.date_forms import EXCEL, compile_format
from lakewash.rules.locales import Locale
from lakewash.rules.verdicts import MOST_SHAPES, Context, Verdict, settled_together

Template = Mapping[str, str]
Decide = Callable[[Counter[str], Context], Verdict | None]


def detect(
    run: StepRun, work: Work, columns: Sequence[str], shapes: Template, decide: Decide, order: str = "day"
) -> dict[str, tuple[dict[str, str], Verdict]]:
    """For each text column that can be typed, its working columns and how to read it. The rest are reported."""
    seen = {name: work.add(shapes, raw=quoted(name)) for name in columns if work.types[name] == "string"}
    counts = tallies(
        work.rows, {(name, part): seen[name][part] for name in seen for part in ("shape", "marker")}, MOST_SHAPES
    )

    def judge(name: str, table: Mapping[str, str]) -> Verdict | None:
        context = Context(name, Locale("", order, ""), table, [*counts[name, "marker"]])
        return decide(Counter(counts[name, "shape"]), context) if 0 < len(counts[name, "shape"]) < MOST_SHAPES else None

    verdicts = settled_together({name: judge(name, {}) for name in seen}, judge)
    typed = {name: (seen[name], one) for name, one in verdicts.items() if one.settings["type"] != "text"}
    for name in seen.keys() - typed.keys():
        unsettled = verdicts[name].settings.get("ambiguous") if name in verdicts else None
        message = f"stays text: {verdicts[name].note if unsettled else 'it holds codes, or other values'}"
        run.find(name, f"ambiguous_{unsettled or 'type'}", sum(counts[name, "shape"].values()), message, "decide")
    return typed


def read_number(work: Work, seen: Mapping[str, str], verdict: Verdict, template: Template) -> dict[str, str]:
    """SQL for the `value`, for the rows that `changed`, and its `type`."""
    zeros = [f"'{text}'" for step in verdict.settings.get("replace", []) for text in step["map"]]
    is_zero = f"{seen['tidy']} IN ({', '.join(zeros)})" if zeros else "false"
    plain = work.add(template, text=f"IF({is_zero}, '0', {seen['text']})")
    mark = {",": "comma", ".": "point"}.get(verdict.settings["decimal"], "either")
    to = verdict.settings["type"].replace("integer", "bigint")
    value = (
        f"try_cast(try_cast({plain[mark]} AS DECIMAL(19,0)) AS BIGINT)"
        if to == "bigint"
        else f"try_cast({plain[mark]} AS {to})"
    )
    return {"value": value, "type": to, "changed": f"{seen['tidy']} IS NOT NULL AND ({value} IS NULL OR {is_zero})"}


def read_date(work: Work, seen: Mapping[str, str], verdict: Verdict, template: Template) -> dict[str, str]:
    """SQL for the `value`, and for the rows that `changed`."""
    text, formats = f"lower({seen['text']})", verdict.settings["formats"]
    compiled = [compile_format(one) for one in formats if one != EXCEL]
    rewrites = [(quote_text(f"^{pattern}$"), rewrite) for pattern, rewrite in compiled]
    arms = " ".join(
        f"WHEN {text} RLIKE {pattern} THEN regexp_replace({text}, {pattern}, '{to}')" for pattern, to in rewrites
    )
    fields = f"CASE {arms} END" if arms else "CAST(NULL AS STRING)"
    read = work.add(template, fields=fields, text=seen["text"], latest=f"{verdict.settings['latest_year'] or 2099}L")
    value = f"CAST(coalesce({read['written']}, {read['serial']}) AS {verdict.settings['type']})"
    return {"value": value, "changed": f"{seen['tidy']} IS NOT NULL AND ({read['written']} IS NULL OR {read['finer']})"}


def numbers(
    run: StepRun, work: Work, columns: Sequence[str], shapes: Template, decide: Decide, template: Template
) -> dict[str, dict[str, str]]:
    """The `value` and `type` of each column that is a number, or can be read as one."""
    found = {
        name: read_number(work, *one, template) for name, one in detect(run, work, columns, shapes, decide).items()
    }
    numeric = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
    for name in columns:
        if work.types[name].startswith(numeric):
            found[name] = {"value": quoted(name), "type": work.types[name]}
    for one in found.values():
        one |= work.add(
            {"__value": "__number", "__finite": "IF(isnan(__number - __number), NULL, __number)"}, number=one["value"]
        )
    return {name: found[name] for name in columns if name in found}
