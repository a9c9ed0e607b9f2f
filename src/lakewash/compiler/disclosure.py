"""The one rule for which values a report, a summary or a message may show.

A value is shown only if it cannot point at a person:

- it says nothing of anyone, as a missing marker does;
- or its column is about things, such as products and prices;
- or many different rows share it, or it is one slip away from a value that they share.

Any other value is given as its shape. Signs of personal data, in a column or in a value, only ever hide more. The
evidence is the sample that a run sets aside, so a value that is common in the sample is common in the table.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from rapidfuzz.distance import OSA

from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.program import Program
from lakewash.compiler.sample import SampledColumn
from lakewash.findings import Finding
from lakewash.messages import Message, Value, joined
from lakewash.plan import Plan, Suggestion
from lakewash.reserved import SOURCE_FILE
from lakewash.rules import personal, subjects
from lakewash.rules.hints import names_measure, plain
from lakewash.rules.kinds import kind_of
from lakewash.rules.masks import HIDDEN
from lakewash.rules.shapes import CROWD, LONGEST, SHARED_BY, shape

_OF_MANY_ROWS = ("mean", "std", "low", "high")
"""The statistics that are no row's own value, as a minimum, a median or a mode is."""
_QUOTED = re.compile(r"(?<!\w)'(.*?)'(?!\w)", re.DOTALL)
_FIELD = re.compile(r"[^;|\t]+")
_MOST_INSPECTED = 60


class Subject(Enum):
    """What a column is taken to be about."""

    THINGS = auto()
    GROUPS = auto()
    UNKNOWN = auto()
    IDENTITY = auto()
    """It tells people apart: names, contacts, IDs."""
    SENSITIVE = auto()
    HIDDEN = auto()
    """The plan masks or drops it."""


_PERSONAL = (Subject.IDENTITY, Subject.SENSITIVE)


@dataclass
class ColumnRule:
    """What may be shown of one column."""

    subject: Subject
    shared: set[str] = field(default_factory=set)
    """The values that many different rows hold, as `_folded` gives them."""
    crowded: bool = False
    """Its values come from enough different rows for a figure of them all to be shown."""
    all_shared: bool = False

    def shows(self, value: str) -> bool:
        if personal.says_nothing(value) or not value.strip():
            return True
        if self.subject in _PERSONAL or personal.looks_personal(value):
            return False
        if self.subject is Subject.THINGS:
            return True
        folded = _folded(value)
        if folded in self.shared:
            return True
        could_be_slip = len(folded) >= 5 and not any(char.isdigit() for char in folded)
        return could_be_slip and any(OSA.distance(folded, shared, score_cutoff=1) <= 1 for shared in self.shared)


@dataclass
class Disclosure:
    """What may be shown of a table. With `unmask`, that is everything but what the plan hides."""

    columns: Mapping[str, ColumnRule]
    """By the column's name in the source, and by its name in the output."""
    unmask: bool = False
    key: Sequence[str] = ()
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """For each column name that is really a value from a first row of data, what to call the column."""

    def _rule(self, column: str | None) -> ColumnRule:
        return self.columns.get(column or "", ColumnRule(Subject.UNKNOWN))

    def hides(self, column: str | None) -> bool:
        """Whether the plan hides the column."""
        return self._rule(column).subject is Subject.HIDDEN

    def is_personal(self, column: str) -> bool:
        return not self.unmask and self._rule(column).subject in _PERSONAL

    def is_open(self, column: str | None) -> bool:
        """Whether the column's values are shown however rare they are."""
        return not self.hides(column) and (self.unmask or self._rule(column).subject is Subject.THINGS)

    def shows_spread(self, column: str) -> bool:
        """Whether a histogram, a mean or an outlier bound of the column may be shown."""
        return self.is_open(column) or self._rule(column).crowded

    def shows(self, column: str | None, value: str) -> bool:
        return not self.hides(column) and (self.unmask or self._rule(column).shows(value))

    def value(self, column: str | None, value: str) -> str:
        """The value itself, or else its shape."""
        if self.hides(column):
            return HIDDEN
        return value if self.shows(column, value) else shape(value)

    def statistics(self, column: str, figures: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a column's statistics that may be shown."""

        def may_show(name: str, figure: Any) -> bool:
            if figure is None or name == "count":
                return True
            if name in _OF_MANY_ROWS:
                return self.shows_spread(column)
            text = str(figure)
            as_its_rows_have_it = text.removesuffix("0").removesuffix(".") if "." in text else text
            return self.shows(column, text) or self.shows(column, as_its_rows_have_it)

        return {name: figure for name, figure in figures.items() if may_show(name, figure)}

    def name(self, column: str) -> str:
        """The name of a column, a file or a sheet."""
        if column.strip() in self.stand_ins:
            return self.stand_ins[column.strip()]
        if self.unmask or column in self.columns or not personal.looks_personal(column):
            return column
        return shape(column)

    def text(self, text: str) -> str:
        """Return a text that may name columns, with the stand-in for each name that is really a value."""
        for name in sorted(self.stand_ins, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", self.stand_ins[name], text)
        return text

    def free_text(self, text: str) -> str | None:
        """Return a text from a plan, or None if it has a quotation, since that may be a value of any column."""
        return self.text(text) if self.unmask or "'" not in text else None

    def condition(self, sql: str) -> str:
        """Return a plan's SQL condition with each quoted literal as it may be shown."""

        def literal(match: re.Match[str]) -> str:
            return match[0] if match[1] in self.columns else f"'{self.value(None, match[1])}'"

        return self.text(_QUOTED.sub(literal, sql))

    def message(self, message: str, column: str | None = None) -> str:
        """Return a message with its parameters as they may be shown. Any values in it are from `column`."""

        def parameter(text: str) -> str:
            return self.value(column, text) if isinstance(text, Value) else self.text(text)

        return message.with_texts(parameter) if isinstance(message, Message) else self.text(message)

    def finding(self, finding: Finding, files: Collection[str] = ()) -> Finding:
        """The finding as it may be sent. An example may start with the name of one of the `files`, and a colon."""
        disclose = self._example_rule(finding)
        examples: list[str] = []
        changes: list[tuple[str | None, str | None]] = []
        if disclose:
            examples = [self._located(example, files, disclose) for example in finding.examples]
            changes = [
                (before and disclose(before)[:LONGEST], after and disclose(after)[:LONGEST])
                for before, after in finding.changes
            ]
        return replace(
            finding,
            column=finding.column and self.name(finding.column),
            message=self.message(finding.message, finding.column),
            examples=tuple(dict.fromkeys(examples)),
            changes=tuple(dict.fromkeys(changes)),
        )

    def _located(self, example: str, files: Collection[str], disclose: Callable[[str], str]) -> str:
        if example in files:
            return self.name(example)
        file, colon, rest = example.partition(": ")
        if colon and file in files:
            return f"{self.name(file)}: {disclose(rest)}"
        return disclose(example)

    def _example_rule(self, finding: Finding) -> Callable[[str], str] | None:
        """How to give the finding's examples, or None if it can have none."""
        if not finding.quotes_values:
            return self._title if finding.example_kind == "titles" else self.name
        column = finding.column
        if column is None and self.key and finding.topic in ("exact_repeats", "shared_key"):
            column = self.key[0]
            if not self.hides(column) and not self.is_open(column):  # Rows that share a key are of one person.
                return shape
        if column in self.columns:
            return None if self.hides(column) else lambda value: self.value(column, value)[:LONGEST]
        if any(rule.subject is Subject.HIDDEN for rule in self.columns.values()):
            return None  # A line of the file can hold any column's value.
        return lambda line: self._line(line, is_row=finding.example_kind == "rows")

    def _title(self, title: str) -> str:
        """A workbook may have a sheet for each person, and a JSON object a key."""
        could_be_person = personal.could_be_full_name(title.replace("_", "")) and not subjects.is_known_heading(title)
        return shape(title) if could_be_person and not self.unmask else self.name(title)

    def _line(self, line: str, is_row: bool) -> str:
        """A broken row is shown if every whole one would be. A title or a note could say anything."""
        if self.unmask:
            return line
        rules = self.columns.values()
        of_things = any(map(subjects.names_topic, self.columns)) and all(
            rule.subject is Subject.THINGS or rule.all_shared for rule in rules
        )
        fields = re.split(r"[;,|\t]", line)
        if is_row and of_things and not any(map(personal.looks_personal, [line, *fields])):
            return line
        shaped = _FIELD.sub(lambda found: self.value(None, found[0]), line)
        return shaped if len(shaped) <= LONGEST else shaped[: LONGEST - 1] + "…"

    def suggestion(self, suggestion: Mapping[str, Any]) -> dict[str, Any]:
        """An entry of a plan's `suggestions`, as it may be sent."""
        column = suggestion["column"]
        pairs = [(self.value(column, old), self.value(column, new)) for old, new in suggestion["map"].items()]
        return {
            **suggestion,
            **{part: [*map(self.name, suggestion[part])] for part in ("using", "similar", "apart_by")},
            "column": column and self.name(column),
            "endings": [*dict.fromkeys(self._ending(column, ending) for ending in suggestion["endings"])],
            "map": {} if self.hides(column) else dict(pairs),
        }

    def evidence(self, suggestion: Suggestion) -> Message | None:
        """Return a suggestion's evidence, less each part that quotes a value which may not be shown.

        Evidence that was read from a plan is free text with no id, so the message only points to it.
        """
        if not suggestion.evidence:
            return None
        if not suggestion.evidence_parts:
            return Message("evidence_in_plan")

        def may_show(value: str) -> bool:
            return any(self.shows(column, value) for column in (suggestion.column, *suggestion.using))

        parts = [part for part in suggestion.evidence_parts if all(map(may_show, part.quoted_values()))]
        return joined(*parts).with_texts(self.text)

    def _ending(self, column: str | None, ending: str) -> str:
        """The unit after a number, such as `kg`, says nothing of anyone. Stray text after it might."""
        is_unit = len(ending) <= 3 and not self.hides(column)
        return ending if is_unit else self.value(column, ending)


def disclosure_of_run(
    program: Program, sample: Mapping[ColumnState, SampledColumn], unmask: bool = False
) -> Disclosure:
    """Judge each column by its type, its name and its values in the sample."""
    signs = {column: _sign_in_lane(column, sample) for column in program.column_states}
    by_source = _subjects({column.source: sign for column, sign in signs.items()})
    rules = {
        column: ColumnRule(Subject.HIDDEN if column.hidden else by_source[column.source])
        for column in program.column_states
    }
    if not unmask:
        _count_rows(rules, sample, program.key)
    return Disclosure(
        {name: rule for column, rule in rules.items() for name in (column.source, column.name)},
        unmask,
        [column.name for column in program.key],
        {} if unmask else _stand_ins(program.column_states, sample),
    )


def disclosure_of_plan(plan: Plan) -> Disclosure:
    """A plan comes without its rows, so only the usual spelling of a place or a class counts as shared."""
    signs = {name: _sign_in_name(name, spec.type, spec.mask) for name, spec in plan.columns.items()}
    rules = {name: ColumnRule(subject) for name, subject in _subjects(signs).items()}
    for name, spec in plan.columns.items():
        if spec.hidden:
            pieces = spec.split.into if spec.split and spec.mask else []
            rules |= {hidden: ColumnRule(Subject.HIDDEN) for hidden in (name, *pieces)}
    for suggestion in plan.suggestions:
        rule = rules.get(suggestion.column or "")
        if rule and rule.subject is Subject.GROUPS:
            usual = [value for value in suggestion.map.values() if not personal.could_be_full_name(value)]
            rule.shared |= {_folded(value) for value in usual if not _is_never_shown(value)}
    is_data = any(map(personal.looks_personal, plan.columns))
    return Disclosure(rules, stand_ins=_numbered([name] for name in plan.columns) if is_data else {})


def _sign_in_name(name: str, type_name: str | None, mask: str | None) -> Subject | None:
    """A bare `name` is left for `_subjects` to judge."""
    kind = kind_of(type_name)
    if kind and kind.personal:
        return Subject.IDENTITY
    return Subject.SENSITIVE if mask or subjects.names_sensitive(name) else None


def _sign_in_lane(column: ColumnState, sample: Mapping[ColumnState, SampledColumn]) -> Subject | None:
    sign = _sign_in_name(f"{column.source} {column.name}", column.spec.type, column.mask)
    if sign is None and column.name != column.source and column.spec.name and subjects.names_identity(column.name):
        sign = Subject.IDENTITY
    if sign is None and column.parent:
        sign = (
            Subject.IDENTITY if subjects.names_identity(column.parent.source) else _sign_in_lane(column.parent, sample)
        )
    if sign or column not in sample or column.identity[0].type.temporal or column.source == SOURCE_FILE:
        return sign
    return _sign_in_values(column.source, _some_values(sample[column]), column.identity[0].type.numeric)


def _some_values(column: SampledColumn) -> list[str]:
    values = sorted({value for value in column.read if isinstance(value, str)})
    spread = values[:: len(values) // _MOST_INSPECTED + 1]
    return [value for value in spread if not personal.says_nothing(value)]


def _sign_in_values(name: str, values: Sequence[str], numeric: bool) -> Subject | None:
    def often(test: Callable[[str], bool]) -> bool:
        return sum(map(test, values)) > len(values) / 4

    if numeric:
        if names_measure(name) or subjects.names_thing(name):
            return None
        wholes = [re.sub(r"\.0+$", "", value) for value in values]
        lengths = Counter(len(whole) for whole in wholes if whole.isdigit() and len(whole) >= 7)
        return Subject.IDENTITY if max(lengths.values(), default=0) > len(values) / 2 else None
    if often(personal.looks_personal):
        return Subject.IDENTITY
    if subjects.names_thing(name):
        return None
    if often(personal.is_sensitive):
        return Subject.SENSITIVE
    is_named = subjects.names_group(name) or subjects.names_detail(name)
    if not is_named and (often(personal.has_common_name) or often(personal.has_long_number)):
        return Subject.IDENTITY
    return None


def _subjects(signs: Mapping[str, Subject | None]) -> dict[str, Subject]:
    """What each column is about. `signs` has the columns whose type, name or values show them to be personal."""
    found = {name: sign for name, sign in signs.items() if sign}
    entries = [name for name in signs if subjects.names_catalogue_entry(name, signs)]
    found |= {name: Subject.IDENTITY for name in signs if name not in entries and subjects.names_identity(name)} | found
    about_things = not found and any(map(subjects.names_topic, signs))
    for name in signs.keys() - found.keys():
        if subjects.names_thing(name) or (about_things and (name in entries or subjects.names_detail(name))):
            found[name] = Subject.THINGS
        elif name in entries:
            found[name] = Subject.IDENTITY if subjects.names_identity(name) else Subject.UNKNOWN
        else:
            found[name] = Subject.GROUPS if subjects.names_group(name) else Subject.UNKNOWN
    return found


def _count_rows(
    rules: Mapping[ColumnState, ColumnRule], sample: Mapping[ColumnState, SampledColumn], key: Sequence[ColumnState]
) -> None:
    """Fill in which values are shared, and which columns are crowded."""
    rows = _different_rows(sample)
    people = [
        _People(column.read, rows)
        for state, column in sample.items()
        if rules[state].subject is Subject.IDENTITY or [state] == key
    ]
    people = [column for column in people if column.are_known]
    holders = {state: _holders(column, rows) for state, column in sample.items()}
    columns_with = Counter(
        held for state in sample for held in {held for held in holders[state].values() if len(held) >= SHARED_BY}
    )

    def is_shared(value: str, held: frozenset[int], subject: Subject) -> bool:
        if len(held) < SHARED_BY or not all(column.are_many_in(held) for column in people):
            return False
        if _is_never_shown(value):
            return False
        if subject is not Subject.UNKNOWN:
            return True
        # Values of two columns that are in just the same rows describe one thing, which may be a customer.
        describes_one = columns_with[held] > 1
        return not (describes_one or personal.could_be_full_name(value) or personal.has_common_name(value))

    for state, column in sample.items():
        rule = rules[state]
        if rule.subject in _PERSONAL or rule.subject is Subject.THINGS:
            continue
        shared = {value for value, held in holders[state].items() if is_shared(value, held, rule.subject)}
        rule.shared = {_folded(value) for value in shared}
        rule.all_shared = all(rule.shows(value) for value in holders[state])
        filled = [row for row in rows if column.read[row] is not None]
        is_varied = len({column.read[row] for row in filled}) >= SHARED_BY or len(shared) > 1
        rule.crowded = len(filled) >= CROWD and is_varied and all(column.are_many_in(filled) for column in people)


def _is_never_shown(value: str) -> bool:
    """However many rows share it."""
    return personal.looks_personal(value) or personal.is_sensitive(value) or personal.has_long_number(value)


class _People:
    """A column that tells who each row of the sample is about."""

    def __init__(self, values: Sequence[Any], rows: Sequence[int]) -> None:
        self._values = values
        present = [values[row] for row in rows if values[row] is not None]
        self.are_known = len(present) >= len(rows) / 2
        self._enough = min(SHARED_BY, max(2, len(set(present)) // 2))

    def are_many_in(self, rows: Iterable[int]) -> bool:
        """Whether these rows are about many people, and not about one with many rows."""
        return len({self._values[row] for row in rows} - {None}) >= self._enough


def _different_rows(sample: Mapping[ColumnState, SampledColumn]) -> list[int]:
    """The positions of the sample's rows, without those that repeat another."""
    columns = [column.read for state, column in sample.items() if state.source != SOURCE_FILE]
    return [*{row: position for position, row in enumerate(zip(*columns, strict=True))}.values()]


def _holders(column: SampledColumn, rows: Sequence[int]) -> dict[str, frozenset[int]]:
    """The rows that hold each value, as it was read and as it was written."""
    holders = defaultdict(list)
    for values in (column.read,) if column.written is column.read else (column.read, column.written):
        for row in rows:
            if isinstance(values[row], str):
                holders[values[row]].append(row)
    return {value: frozenset(held) for value, held in holders.items()}


def _folded(value: str) -> str:
    """Without the case, accents and spacing that two spellings of one value may differ in."""
    return " ".join(re.sub(r"[^\w\s!-~]", "", plain(value)).casefold().split())


def _stand_ins(column_states: Sequence[ColumnState], sample: Mapping[ColumnState, SampledColumn]) -> dict[str, str]:
    """A file with no header may have had its first row taken for one. Its columns then go by their positions."""
    headings = [state for state in column_states if state.source != SOURCE_FILE and not state.parent]
    columns = {state.source: sample[state] for state in headings if state in sample}
    is_data = not any(_is_surely_a_heading(name, column) for name, column in columns.items()) and any(
        personal.looks_personal(name) or _is_like_its_values(name, column) for name, column in columns.items()
    )
    names = (
        [state.source, state.name] if state in headings and (is_data or personal.looks_personal(state.source)) else []
        for state in column_states
    )
    return _numbered(names)


def _is_surely_a_heading(name: str, column: SampledColumn) -> bool:
    """It has no digit, and is either a usual word for a column or stands over numbers or dates."""
    if personal.looks_personal(name) or "#" in shape(name):
        return False
    values = [value for value in column.read[:_MOST_INSPECTED] if value is not None]
    is_over_figures = bool(values) and all(str(value).lstrip("-").replace(".", "", 1).isdigit() for value in values)
    return subjects.is_known_heading(name) or is_over_figures


def _is_like_its_values(name: str, column: SampledColumn) -> bool:
    """It has the spaces, signs and digits that most of its values have. One plain word could be either."""

    def build(text: str) -> tuple[str, bool]:
        return re.sub("[Xx#]", "", shape(text)), "#" in shape(text)

    if len(name) < 6 or name.isalpha():
        return False
    values = [value for value in column.written[:_MOST_INSPECTED] if isinstance(value, str)]
    return sum(build(value) == build(name) for value in values) > len(values) / 2


def _numbered(names: Iterable[Sequence[str]]) -> dict[str, str]:
    """`column_3` for each name of the third column. A very short name says nothing."""
    return {
        name: f"column_{position}" for position, spellings in enumerate(names, 1) for name in spellings if len(name) > 3
    }
