"""One pass draws a sample, and one more counts, over all the rows, whatever the sample nominates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.program import Program
from lakewash.compiler.suggestions import trusted
from lakewash.engines.table import Table
from lakewash.expr import Expr
from lakewash.plan import Plan, Suggestion
from lakewash.profiling.suggestions import units
from lakewash.profiling.suggestions.columns import Candidate, candidates
from lakewash.profiling.suggestions.dependencies import dependencies
from lakewash.profiling.suggestions.links import Link, nominate
from lakewash.profiling.suggestions.records import duplicates
from lakewash.profiling.suggestions.relation import Key, Relation, combination
from lakewash.profiling.suggestions.spelling import spelling
from lakewash.profiling.suggestions.words import LOST
from lakewash.rules.locales import LOCALES
from lakewash.rules.verdicts import Context

MOST_VALUES = 50_000
"""Of one column, or of one set of linked columns."""
MOST_SPELLINGS = 10_000
REPEATING = 0.9
LONGEST = 300


def suggest(table: Table[Any], program: Program, roles: Mapping[str, str]) -> list[Suggestion]:
    """Counts are of the rows that the plan keeps, and those of dependencies take the spellings as accepted."""
    columns = candidates(table, program, roles)
    quotable = [one for one in columns.values() if one.is_text and not one.personal]
    measured = [one for one in quotable if one.role == "text" and units.has_units(one.few)]
    categories = [one for one in quotable if _is_category(one)]
    links = nominate(columns)
    linked = _linked(links, [*columns])

    asked: dict[tuple[str, str | Key], Expr] = {("values", one.name): one.lane.value for one in categories}
    asked |= {("units", one.name): units.evidence(one.lane.value) for one in measured}
    asked |= {
        ("linked", names): combination(trusted(columns[name].lane) for name in names) for names in linked.values()
    }
    counts = table.tally({what: ex.when(program.surviving, text) for what, text in asked.items()}, MOST_VALUES)
    whole = {what: tally for what, tally in counts.items() if 0 < len(tally) < MOST_VALUES}

    relations = {
        names: Relation.of(names, whole["linked", names]) for names in {*linked.values()} if ("linked", names) in whole
    }
    evidence = {link: relations[names] for link, names in linked.items() if names in relations}
    found = [
        units.unit(whole.get(("units", one.name), Counter()), _context(program.plan, one.name)) for one in measured
    ]
    numbers = {one.column for one in found if one}
    found += [
        spelling(
            one.name,
            Counter(dict(counts["values", one.name].most_common(MOST_SPELLINGS))),
            partial(_apart, evidence, one.name),
        )
        for one in categories
        if one.name not in numbers
    ]
    maps = {str(one.column): one.map for one in found if one and one.map}
    respelled = {relation: relation.respelled(maps) for relation in relations.values()}
    found += dependencies(
        {link: respelled[one] for link, one in evidence.items() if link.column not in numbers}, columns
    )
    found.append(duplicates(table, program, columns))
    order = {name: position for position, name in enumerate([*columns, None])}
    return sorted(filter(None, found), key=lambda one: order[one.column])


def _is_category(column: Candidate) -> bool:
    """Words that recur, or that have lost a letter."""
    worded = column.share(r"(?s).*[^\W\d_].*") > 0.5 and column.share(f"(?s).{{{LONGEST},}}") < 0.1
    return worded and (column.distinct <= REPEATING * len(column.values) or LOST in "".join(column.values))


def _linked(links: Sequence[Link], order: Sequence[str]) -> dict[Link, Key]:
    """The columns to count together for each link: its key with all that depends on it, or a set that holds those."""
    around: dict[str, set[str]] = defaultdict(set)
    for link in links:
        around[link.key[0]] |= {*link.key, link.column}
    widest = sorted(around.values(), key=len, reverse=True)
    chosen = {key: next(one for one in widest if names <= one) for key, names in around.items()}
    return {link: tuple(name for name in order if name in chosen[link.key[0]]) for link in links}


def _apart(evidence: Mapping[Link, Relation], name: str, rare: str, common: str) -> bool:
    """Whether most of the linked columns that have a say take the two values for different things."""

    def says() -> Iterator[bool | None]:
        for link, relation in evidence.items():
            if name in (pair := (link.key[0], link.column)):
                yield relation.tells_apart(name, rare, common, by=pair[name == pair[0]])

    said = Counter(says())
    return said[True] > said[False]


def _context(plan: Plan, name: str) -> Context:
    """The decimal mark that the table's numbers prove, if they agree, settles a column that cannot settle its own."""
    marks = {spec.decimal for spec in plan.columns.values() if spec.decimal in (",", ".") and not spec.assumed}
    agreed = {"decimal": str(marks.pop())} if len(marks) == 1 else {}
    return Context(name, LOCALES.get(plan.locale or ""), agreed)
