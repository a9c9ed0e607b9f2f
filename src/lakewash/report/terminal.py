"""What a terminal shows of a run, a profile, a build and a table's history."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from lakewash.commands.history import Version
from lakewash.commands.summary import Summary
from lakewash.printable import visible
from lakewash.profiling.profile import ColumnProfile, Profile
from lakewash.rules import shapes

# The parts of a screen. Users' text is never read as markup, and its control characters are made visible.


def plain(value: object, style: str = "") -> Text:
    return Text(visible(str(value)), style)


def section(title: str, colour: str, body: RenderableType) -> RenderableType:
    return Group(Text(f"\n{title}", f"bold {colour}"), Padding(body, (0, 0, 0, 2), expand=False))


def grid(rows: Sequence[Sequence[Text]], numbers: int | None = None) -> Table:
    made = Table.grid(padding=(0, 2))
    for position in range(len(rows[0])):
        made.add_column(justify="right" if position == numbers else "left", overflow="fold")
    for row in rows:
        made.add_row(*row)
    return made


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers: range = range(0)) -> Table:
    made = Table(box=None, pad_edge=False, header_style="dim")
    for position, header in enumerate(headers):
        made.add_column(header, justify="right" if position in numbers else "left", overflow="fold")
    for row in rows:
        made.add_row(*map(plain, row))
    return made


def finding_row(finding: Mapping[str, Any], whole: bool) -> tuple[Text, Text, Text]:
    examples = [
        text if whole or len(text) <= 40 else text[:39] + "…" for text in finding["examples"][: None if whole else 2]
    ]
    quoted = plain("  " + ", ".join(f'"{text}"' for text in examples) if examples else "", "dim")
    return plain(finding["column"] or "rows"), plain(f"{finding['count']:,}"), plain(finding["message"]) + quoted


# What a terminal shows of a run and of a profile.


MOST_FINDINGS = 18
MOST_SAMPLE_COLUMNS = 30
MOST_SUGGESTIONS = 3
_SECTIONS = {
    "stop": ("Stops the run", "red"),
    "decide": ("Needs a decision", "yellow"),
    "warning": ("Found", "cyan"),
    "info": ("Done", "green"),
}
_ROUTINE = {
    "often_missing": "with over 5% missing",
    "missing_markers": "with missing markers made null",
    "outliers": "with outliers",
    "renamed_for_delta": "renamed, since Delta refuses their names",
}
_OFFERS = {
    "spelling": "respell {cells:,} in {column}",
    "dependency": "correct {cells:,} in {column} from rows like them",
    "unit": "read {cells:,} in {column} as numbers",
    "duplicates": "mark {cells:,} as probable duplicates",
}
_TIDYINGS = {"trimmed": "trimmed", "blank": "blanks made null", "parsed": "typed", "normalised": "normalised"}


def summary_screen(summary: Summary) -> RenderableType:
    if summary["status"] == "unchanged":
        return plain(f"{summary['table']}_cleaned already has this source. Nothing was added.")
    balance = (
        f"{summary['rows_in']:,} rows in = {summary['rows_out']:,} cleaned + {summary['rows_rejected']:,} rejected"
    )
    before, after = (sum(column[name] for column in summary["columns"]) for name in ("nulls_before", "nulls_after"))
    changed = f"{summary['values_changed']:,} value{'s' * (summary['values_changed'] != 1)}"
    detail = f"{changed} listed as changed; {before:,} missing before, {after:,} after"
    parts: list[RenderableType] = [plain(f"{summary['table']}: {balance}", "bold"), plain(detail)]
    skipped = summary["lines_skipped"]
    if skipped:
        lines = "1 line that is not a row" if skipped == 1 else f"{skipped:,} lines that are not rows"
        parts.append(plain(f"{lines} (titles, totals, notes) set aside for {summary['table']}_changes"))
    typed = [column for column in summary["columns"] if column["type"] != "text"]
    if typed:
        shown = typed[:MOST_FINDINGS]
        more = f", and {len(typed) - len(shown)} more" * (len(shown) < len(typed))
        parts.append(
            section("Types", "green", plain(", ".join(f"{one['name']}: {one['type']}" for one in shown) + more))
        )
    parts += [*_findings(summary["findings"], whole=False), *_suggestions(summary["suggestions"])]
    examples = (example for finding in summary["findings"] for example in finding["examples"])
    if not summary["unmasked"] and any(map(shapes.is_shape, examples)):
        parts.append(Text(f"\n{shapes.HOW_TO_UNMASK}", "dim"))
    places = {**summary["tables"], "plan": summary["plan"], "report": summary["report"]}
    if written := [(plain(name), plain(path)) for name, path in places.items() if path]:
        parts.append(section("Written", "green", grid(written)))
    elif summary["status"] == "checked":
        parts.append(Text("\nThe check passed. Nothing was written.", "green"))
    return Group(*parts)


def _findings(findings: Sequence[Mapping[str, Any]], whole: bool) -> Iterable[RenderableType]:
    tidied: Counter[str] = Counter()
    listed = []
    for one in findings:
        if one.get("message_id") in _TIDYINGS and not whole:
            tidied[_TIDYINGS[one["message_id"]]] += one["count"]
        elif one.get("topic") != "waiting_suggestions":
            listed.append(one)
    listed = listed if whole else _folded(listed)
    about_columns = [one for one in listed if one["column"]][MOST_FINDINGS:]
    shown = listed if whole else [one for one in listed if one not in about_columns]
    for level, (title, colour) in _SECTIONS.items():
        rows = [finding_row(one, whole) for one in shown if one["level"] == level]
        if level == "info" and tidied:
            rows.append(
                (
                    plain("values"),
                    plain(f"{tidied.total():,}"),
                    plain(", ".join(f"{n:,} {what}" for what, n in tidied.items())),
                )
            )
        if rows:
            yield section(title, colour, grid(rows, numbers=1))
    if len(shown) < len(listed):
        yield Text(f"  and {len(listed) - len(shown)} more findings: see the report, or use --json", "dim")


def _suggestions(suggestions: Sequence[Mapping[str, Any]]) -> Iterable[RenderableType]:
    waiting = sorted((one for one in suggestions if one["accept"] is None), key=lambda one: -one["cells"])
    told = [_OFFERS[one["kind"]].format(**one) for one in waiting[:MOST_SUGGESTIONS]]
    if waiting:
        more = f"; and {len(waiting) - len(told)} more" * (len(told) < len(waiting))
        how = Text("To apply them, use --accept-suggestions, or write accept: true on each in the plan.", "dim")
        yield section("Suggested", "magenta", Group(plain("; ".join(told) + more), how))


def _folded(findings: list[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """One line for a routine finding that many columns share."""
    for message_id, message in _ROUTINE.items():
        if len(alike := [one for one in findings if one.get("message_id") == message_id]) > 3:
            names = ", ".join(one["column"] for one in alike[:4]) + ", …" * (len(alike) > 4)
            line = {
                **alike[0],
                "column": "columns",
                "count": len(alike),
                "message": f"{message}: {names}",
                "examples": [],
            }
            findings = [line if one is alike[0] else one for one in findings if one is alike[0] or one not in alike]
    return findings


def profile_screen(profile: Profile) -> RenderableType:
    size = f"{profile.rows:,} rows"
    if profile.sampled_from:
        size = f"a random sample of {profile.rows:,} of its {profile.sampled_from:,} rows; every figure is the sample's"
    columns = table(
        ["column", "role", "type", "null", "empty", "spaces", "distinct"],
        map(_column_row, profile.columns),
        range(3, 7),
    )
    parts = [
        plain(f"{profile.name}: {size}, {len(profile.columns)} columns", "bold"),
        section("Columns", "green", columns),
    ]
    if common := [(plain(one.name), plain(text)) for one in profile.columns if (text := _commonest(one))]:
        parts.append(section("Commonest values", "green", grid(common)))
    if measured := [(plain(one.name), Text(_statistics(one))) for one in profile.columns if one.statistics]:
        parts.append(section("Statistics", "green", grid(measured)))
    if profile.sample:
        turned = [
            [name, *(_short(row[name]) for row in profile.sample[:3])]
            for name in [*profile.sample[0]][:MOST_SAMPLE_COLUMNS]
        ]
        parts.append(section("First rows", "green", table(["column", *map(str, range(1, len(turned[0])))], turned)))
    findings = _findings([asdict(one) for one in profile.findings if one.topic != "typed"], whole=True)
    return Group(*parts, *findings, *_suggestions(profile.outlook["suggestions"]))


def _column_row(column: ColumnProfile) -> list[str]:
    counts = (column.nulls, column.empty, column.whitespace, column.distinct)
    return [column.name, column.role, column.type, *map(_figure, counts)]


def _commonest(column: ColumnProfile) -> str:
    return ", ".join(f"{_short(one.value)} {one.share:.0%}" for one in column.commonest[:3] if one.count > 1)


def _statistics(column: ColumnProfile) -> str:
    names = ("count", "min", "q1", "median", "q3", "max", "mean", "std")
    return ", ".join(
        f"{name}={_figure(column.statistics[name])}" for name in names if column.statistics.get(name) is not None
    )


def _figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if 1 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _short(text: str | None) -> str:
    return "" if text is None else text if len(text) <= 24 else text[:23] + "…"


# What a terminal shows of a build, and of a table's history.


MOST_FINDINGS_PER_TABLE = 8


def build_screen(summary: Mapping[str, Any]) -> RenderableType:
    tables = summary["tables"]
    if summary["status"] == "unchanged":
        return plain(
            f"Nothing is new, so nothing was written. Up to date: {', '.join(one['table'] for one in tables)}."
        )
    rows = ([one["table"], one["status"], f"{one['rows']:,}", one["detail"]] for one in tables)
    parts: list[RenderableType] = [table(["table", "", "rows", ""], rows, range(2, 3))]
    for one in tables:
        worth = [finding for finding in one["findings"] if finding["level"] != "info" or one["kind"] != "silver"]
        lines: list[RenderableType] = (
            [grid([finding_row(each, False) for each in worth[:MOST_FINDINGS_PER_TABLE]], 1)] if worth else []
        )
        if one["report"]:
            more = f"{len(worth) - MOST_FINDINGS_PER_TABLE} more in " * (len(worth) > MOST_FINDINGS)
            lines.append(plain(f"{more}{one['report']}", "dim"))
        parts += [section(one["table"], "cyan", Group(*lines))] if lines else []
    return Group(*parts)


def history_screen(versions: Sequence[Version]) -> RenderableType:
    counts = {
        "rows_in": "in",
        "rows_out": "cleaned",
        "rows_rejected": "rejected",
        "values_changed": "changes",
        "rows": "in table",
    }
    counts = {name: title for name, title in counts.items() if any(name in one.counts for one in versions)}
    rows = (
        [
            str(one.version),
            one.time.replace("T", " ")[:19],
            one.action + f" {one.restored_version}" * (one.restored_version is not None),
            one.run or "",
            *(f"{one.counts[name]:,}" if name in one.counts else "" for name in counts),
        ]
        for one in versions
    )
    return table(["version", "time (UTC)", "", "run", *counts.values()], rows, range(4, 4 + len(counts)))
