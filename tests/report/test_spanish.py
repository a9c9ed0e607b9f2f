"""No message that lakewash can make is left in English on the Spanish page."""

import ast
import re

import polars as pl
import pytest
from tools import EXAMPLES, ROOT, plan

import lakewash as lw
from lakewash import expr as ex
from lakewash.compiler.append import AppendContext
from lakewash.compiler.compile import compile_plan
from lakewash.engines.polars import PolarsTable
from lakewash.report.messages import in_spanish
from lakewash.report.spanish import SPANISH

SOURCE = ROOT / "src" / "lakewash"
ON_NO_REPORT = ("notebooks", "fabric", "gold", "report", "review")
TAKE_A_MESSAGE = {"Finding": 3, "Metric": 3, "RowCheck": 2, "DriftCheck": 1, "rewrite": 2, "limit_notes": 4}


def takers(tree):
    """Those, and the module's own functions that pass an argument on to one of them."""
    found = dict(TAKE_A_MESSAGE)
    for function in (one for one in ast.walk(tree) if isinstance(one, ast.FunctionDef)):
        passed = {getattr(one, "id", None) for one in messages_in(function, TAKE_A_MESSAGE)}
        names = [one.arg for one in function.args.args if one.arg != "self"]
        for name in passed & {*names}:
            found[function.name] = names.index(name)
    return found


def messages_in(tree, positions):
    """The expressions that a module gives as a finding's message, or as a suggestion's evidence."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            position = positions.get(getattr(node.func, "id", None) or getattr(node.func, "attr", None))
            yield from node.args[position : position + 1] if position is not None else []
            yield from (one.value for one in node.keywords if one.arg in ("message", "cause"))
            if getattr(node.func, "id", None) == "Suggestion":
                yield from (one.value for one in node.keywords if one.arg == "evidence")
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "attr", None) == "evidence":
            yield node.value


def wording(node, tree, seen):
    """Every literal that can become part of the expression's text, following names through the module."""
    if isinstance(node, ast.Constant):
        yield from [node.value] if isinstance(node.value, str) else []
    elif isinstance(node, ast.Name):
        if node.id not in seen and (seen.add(node.id) or node.id in ("message", "cause", "what", "keep", "settle", "told", "shared") or node.id.isupper()):  # fmt: skip
            for other in ast.walk(tree):
                targets = getattr(other, "targets", None) or [getattr(other, "target", None)]
                if any(getattr(one, "id", None) == node.id for target in targets if target for one in ast.walk(target)):
                    yield from wording(getattr(other, "value", None) or other.iter, tree, seen)
                if isinstance(other, ast.Call) and ast.unparse(other.func) == f"{node.id}.append":
                    yield from wording(other.args[0], tree, seen)
    elif node is not None:
        for child in ast.iter_child_nodes(node):
            yield from wording(child, tree, seen)


def test_the_words_of_every_message_in_the_source_are_in_the_catalogue():
    settings = r"\{[^{}]*\}?|`[^`]*`?|\b(formats|decimal): [\[\"].*"
    known = "\n".join(" ".join(re.findall(r"[\w']+", one)) for one in SPANISH)
    phrases = set()
    for file in SOURCE.rglob("*.py"):
        if file.relative_to(SOURCE).parts[0] not in ON_NO_REPORT:
            tree = ast.parse(file.read_text(encoding="utf-8"))
            for text in (text for node in messages_in(tree, takers(tree)) for text in wording(node, tree, set())):
                parts = re.split(f"; |{settings}", text)[::2]
                phrases |= {" ".join(re.findall(r"[\w']+", part)) for part in parts if " " in part.strip()}
    assert len(phrases) > 120
    assert sorted(one for one in phrases if one not in known) == []


EVERYTHING = """
columns:
  a b: {type: text, repair: {Ã±: ñ}, missing: [NA], replace: [{text: x}], extract: x, case: CASE, min_length: 1, max_length: 9, pattern: x, allowed: [x], unique: true, fill: mode}
  n: {type: "decimal(18,2)", decimal: ",", unit: "%", assumed: true, min: 0, max: 9, required: true, on_invalid: ACTION, outliers: {action: OUTLIERS}}
  f: {type: double, fill: mean}
  i: {type: integer, fill: median}
  typed: {type: integer, fill: 0}
  d: {type: date, formats: [dd/MM/yy, "dd/MM/yyyy HH:mm:ss", excel], assumed: true}
  m: {type: timestamp, formats: [MM/dd/yyyy], assumed: true}
  nested: {}
COLUMNS
drop_empty_rows: true
filter: i > 0
rules: [{name: r, check: i > 1}, {name: s, check: i > 2, on_invalid: reject}, {name: t, check: i > 3, on_invalid: fail}]
duplicates: {key: i, keep: KEEP, order_by: new}
derive: {x: 1 / i}
stop_if: {rejected: 5%, invalid: 5%, missing: 5}
warn_if: {rejected: 5%, invalid: 5%, missing: 5, drift: true}
"""
KINDS = {kind: f"{{type: {kind}}}" for kind in ("spanish_id", "email", "phone", "iban", "cpf", "boolean")}
KINDS |= {what: f"{{type: text, ambiguous: {what}}}" for what in ("decimal", "unit", "number", "order", "date")}


@pytest.mark.parametrize(
    "choices",
    [
        ("lower", "flag", "flag", "all"),
        ("upper", "cap", "cap", "distinct"),
        ("title", "reject", "reject", "first"),
        ("title", "fail", "flag", "last"),
        ("title", "replace, replace_with: 1", "flag", "last"),
    ],
)
def test_every_message_of_a_plan_that_uses_every_step_is_translated(choices):
    body = EVERYTHING.replace("COLUMNS", "\n".join(f"  {name}: {spec}" for name, spec in KINDS.items()))
    for word, choice in zip(("CASE", "ACTION", "OUTLIERS", "KEEP"), choices, strict=True):
        body = body.replace(word, choice)
    schema = dict.fromkeys(["a b", "n", "f", "i", "d", "m", "new", "_unparsed", *KINDS], pl.String)
    columns = PolarsTable(pl.LazyFrame(schema=schema | {"typed": pl.Float64, "nested": pl.List(pl.Int64)})).columns
    programs = [
        compile_plan(plan(body), columns, AppendContext({}, 1, ex.TRUE, exact=exact)) for exact in (True, False)
    ]
    messages = {note.message for program in programs for note in program.metrics}
    assert len(messages) > 70
    assert sorted(one for one in messages if not in_spanish(one)) == []


def test_the_evidence_of_the_examples_suggestions_is_translated():
    suggestions = lw.propose(EXAMPLES / "clientes.csv").suggestions
    assert suggestions and all(in_spanish(one.evidence) for one in suggestions)


@pytest.mark.parametrize(
    ("english", "spanish"),
    [
        ("below 0; capped", "valores por debajo de 0; se llevan al límite"),
        ("rows that break the rule kept; flagged", "filas que incumplen la regla kept; se marcan"),
        ("missing values, over the limit warn_if: {missing: 5%}", "valores vacíos, por encima del límite warn_if: {missing: 5%}"),
        ("mistyped: 2; 'a; 1,5' is in 3 and 'b' in 1,200 of the rows", "erratas: 2; 'a; 1,5' está en 3 de las filas y 'b' en 1.200"),
        ("not readable as date; mislaid", ""),
    ],
)  # fmt: skip
def test_names_and_values_are_kept_and_nothing_is_half_translated(english, spanish):
    assert "".join(in_spanish(english)) == spanish


def test_each_translation_has_the_slots_of_its_message():
    assert [en for en, es in SPANISH.items() if set(re.findall(r"\$\w+", en)) != set(re.findall(r"\$\w+", es))] == []
