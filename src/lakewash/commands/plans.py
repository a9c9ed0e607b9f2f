"""Settle which plan a run uses: the one given or a proposed one, with the caller's options written into it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import ValidationError

from lakewash import progress
from lakewash.commands.source import Engine, OpenSource
from lakewash.compiler.aliases import source_names
from lakewash.compiler.columns import needs_secret
from lakewash.compiler.outputs import pseudonym_columns
from lakewash.compiler.program import Program
from lakewash.errors import UsageError
from lakewash.expr.secret import read_secret
from lakewash.plan import Duplicates, Plan, Read
from lakewash.plan.errors import explain
from lakewash.plan.reshape import ReshapeSuggestion
from lakewash.profiling.aliases import note_possible_aliases
from lakewash.profiling.completion import complete
from lakewash.readers.encoding import WESTERN, WESTERN_BY_NAME
from lakewash.rules import names
from lakewash.runtime.pseudonyms import secret_checks

if TYPE_CHECKING:
    from lakewash.profiling.proposal import Proposal

PlanSource = Plan | str | os.PathLike[str] | None
Key = str | Sequence[str]


@dataclass(frozen=True)
class Options:
    """The options of a run. Those that a plan also has override the plan's."""

    table: str | None = None
    key: Sequence[str] = ()
    locale: str | None = None
    engine: Engine = Engine()
    accept_suggestions: bool = False
    encoding: str | None = None
    unmask: bool = False
    """Whether the summary, the report and messages show values that could point at a person."""
    sheet: str | None = None
    shape: ReshapeSuggestion | None = None
    """The way to reshape the source that `--reshape` has chosen, for a plan that is yet to be proposed."""

    @classmethod
    def of(
        cls,
        table: str | None,
        key: Key,
        locale: str | None,
        engine: str | None,
        master: str | None = None,
        accept_suggestions: bool = False,
        *,
        encoding: str | None = None,
        unmask: bool = False,
        sheet: str | None = None,
    ) -> Self:
        """Make the options from a command's arguments. `key` is a list of columns, or their names between commas."""
        columns = [name.strip() for name in key.split(",") if name.strip()] if isinstance(key, str) else key
        return cls(table, columns, locale, Engine(engine, master), accept_suggestions, encoding, unmask, sheet)


def given_plan(plan: PlanSource) -> Plan | None:
    """The plan that the caller gave, loaded if it was given as a path."""
    if not isinstance(plan, Plan | str | os.PathLike | None):
        raise UsageError(f"The plan must be a Plan or a path, not a {type(plan).__name__}. See Plan.parse.")
    return plan if plan is None or isinstance(plan, Plan) else Plan.load(plan)


def with_options(plan: Plan | None, options: Options) -> Plan:
    """A checked copy of the plan, or an empty one, with the options in it."""
    try:
        plan = plan.checked_copy() if plan else with_shape(Plan(version=1), options.shape)
        plan.table = options.table.lower() if options.table else plan.table
        plan.locale = options.locale or plan.locale
        if options.accept_suggestions:
            plan.accept_suggestions()
    except ValidationError as error:
        address, problem = explain(error, Plan)
        raise UsageError(f"The {'.'.join(map(str, address))} {problem}") from None
    if options.encoding:
        plan.read = _with_encoding(plan.read, options.encoding)
    if options.sheet:
        plan.read = plan.read.model_copy(update={"sheet": options.sheet})
    if options.key:
        plan.duplicates = plan.duplicates or Duplicates(keep="distinct")
        if plan.duplicates.keep == "all":
            plan.duplicates.keep = "distinct"
        plan.duplicates.key = list(options.key)
    return plan


def with_shape(plan: Plan, shape: ReshapeSuggestion | None) -> Plan:
    """A copy of the plan with a suggested way as its `reshape`. Its columns are left as they are."""
    if shape is None:
        return plan
    read = plan.read if shape.header_row is None else plan.read.model_copy(update={"header_row": shape.header_row})
    return plan.model_copy(update={"read": read, "reshape": shape.reshape, "reshape_suggestions": []})


def _with_encoding(read: Read, encoding: str) -> Read:
    """The read settings with an encoding that the user named.

    A named encoding is taken on trust, so Windows-1252 gets another spelling than the one that detection gives it.
    """
    encoding = WESTERN_BY_NAME if encoding == WESTERN else encoding
    try:
        return Read.model_validate(read.model_dump(exclude_unset=True) | {"encoding": encoding})
    except ValidationError:
        raise UsageError(
            f"--encoding {encoding!r} is not a known text encoding. Try utf-8, utf-16, cp1252 or cp1250."
        ) from None


def proposal(source: OpenSource, start: Plan) -> "Proposal":
    """Propose a plan for an open source. `start` is an empty plan with the options in it."""
    # A run with a saved plan needs neither.
    from lakewash.commands.shapes import add_reshape_suggestions
    from lakewash.profiling.proposal import propose

    progress.stage("Proposing a plan")
    known = Plan(
        version=1,
        table=start.table or names.table_name(source.source.name),
        locale=start.locale,
        timezone=start.timezone,
        read=source.source.read,
        reshape=start.reshape,
    ).with_zoneless(source.source.zoneless)
    unproven_decimals = {
        finding.column
        for finding in source.source.findings
        if finding.topic == "unproven_decimal_mark" and finding.column
    }
    key = start.duplicates.key if start.duplicates else ()
    proposed = propose(source.table, known, key, unproven_decimals, source.source.native)
    note_possible_aliases(proposed.plan, source.source.columns)
    if not key and any(step.explode for step in start.reshape):
        proposed.plan.duplicates = Duplicates(keep="all")
        proposed.plan.note(("duplicates",), "a list may hold an item twice, so repeats may be real")
    if not start.reshape:
        add_reshape_suggestions(proposed.plan, source)
    if start.accepting:
        proposed.plan.accept_suggestions()
    return proposed


def pseudonym_checks(program: Program) -> dict[str, str]:
    """The check value of the secret for each column of pseudonyms, which a load records and an append compares."""
    columns = pseudonym_columns(program)
    return secret_checks(columns, read_secret()) if columns else {}


def plan_to_use(
    source: OpenSource, start: Plan, given: bool, earlier: Plan | None = None, *, writes: bool = True
) -> Plan:
    """The plan that a run applies to an open source.

    If `start` was `given` by the user, it is completed from the data, and from the `earlier` plan of a table that is
    being appended to. Otherwise it holds only the options, and a plan is proposed.

    If the caller `writes` or shows cleaned values, a plan that makes pseudonyms is refused unless there is a secret.
    """
    if not given:
        return proposal(source, start).plan
    if writes and needs_secret(start):
        read_secret()
    for name, headers in source_names(start, source.table.columns).items():
        spec = start.columns.get(name)
        is_native = all(source.source.native.get(header) for header in headers)
        if spec and spec.decimal == "," and is_native:  # A workbook's own numbers have no mark to flip.
            spec.decimal = "."
    return complete(source.table, start.with_zoneless(source.source.zoneless), earlier)
