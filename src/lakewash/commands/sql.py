"""Run a SELECT over a lakehouse's tables, on the engine inside deltalake."""

import re
from dataclasses import dataclass

import polars as pl
import sqlglot
from deltalake import QueryBuilder
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakewash.commands.lakehouse import Lakehouse
from lakewash.errors import UsageError
from lakewash.storage.factory import DEFAULT_LAKEHOUSE

_VERSION = re.compile(r"(?i)\s+(?:FOR\s+)?VERSION\s+AS\s+OF\s+([0-9]+)\b")
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|--[^\n]*|/\*.*?\*/""", re.S)
"""A quoted text, a quoted name or a comment: anything that may look like a clause and is not one."""
_ENGINE_SETTINGS = {
    "datafusion.sql_parser.enable_ident_normalization": "false",
    "datafusion.sql_parser.parse_float_as_decimal": "true",
}


@dataclass(frozen=True)
class Replacement:
    """New text for the part of a query from `start` up to `end`."""

    start: int
    end: int
    text: str


def query(sql: str, lakehouse: str | None) -> pl.DataFrame:
    """Run one SELECT. The engine gets the text as written, except for the names of tables and the case of columns."""
    home = Lakehouse(lakehouse or DEFAULT_LAKEHOUSE)
    text, versions = _without_versions(sql)
    tree = _parse(text)
    engine = QueryBuilder(_ENGINE_SETTINGS)
    replacements, names = _register_tables(engine, home, tree, versions)

    aliases = [node.alias for node in tree.find_all(exp.Alias, exp.CTE, exp.Subquery, exp.Table) if node.alias]
    spellings = {name.lower(): name for name in reversed(names + aliases)}  # Reversed, so that the first one wins.
    replacements += _respell_names(tree, names, spellings)
    try:
        rows = pl.DataFrame(engine.execute(_apply(text, replacements)).read_all())
    except Exception as error:  # The engine raises plain exceptions once it has begun to stream.
        raise UsageError(f"The query failed: {_cause(error)}") from None
    # An alias may have been respelled too. The answer has it as the user wrote it.
    respelled = [column.alias for column in tree.selects if column.alias and column.alias not in rows.columns]
    return rows.rename({spellings[alias.lower()]: alias for alias in respelled}, strict=False)


def _register_tables(
    engine: QueryBuilder, home: Lakehouse, tree: exp.Query, versions: dict[int, int]
) -> tuple[list[Replacement], list[str]]:
    """Give the engine each table that the query reads, at its version, under a made-up name.

    Returns the replacements that put those names in the query, and the names of the tables and all their columns.
    """
    cte_names = _cte_names(tree)
    unused_versions = dict(versions)
    replacements = []
    names: list[str] = []
    for number, table in enumerate(tree.find_all(exp.Table)):
        if not (isinstance(table.this, exp.Identifier) and _is_stored_table(table, cte_names)):
            continue
        start, end = table.parts[0].meta["start"], table.this.meta["end"] + 1
        store, output = home.table(".".join(part.name for part in table.parts))
        delta = store.writer.table(output, unused_versions.pop(end, None))
        registered = f"t{number}"
        engine.register(registered, delta)
        names += [field.name for field in delta.schema().fields]
        names.append(table.name)
        reference = registered if table.alias else f"{registered} AS {_quoted(table.name)}"
        replacements.append(Replacement(start, end, reference))
    if unused_versions:
        raise UsageError("VERSION AS OF goes right after the name of a table.")
    return replacements, names


def _respell_names(tree: exp.Query, names: list[str], spellings: dict[str, str]) -> list[Replacement]:
    """The replacements that let a name match in any case. `spellings` has each known name by its lower case."""
    cte_names = _cte_names(tree)
    replacements = []
    for identifier in tree.find_all(exp.Identifier):
        needs_respelling = identifier.name not in names and identifier.name.lower() in spellings
        if needs_respelling and "start" in identifier.meta and not _is_stored_table(identifier.parent, cte_names):
            spelling = _quoted(spellings[identifier.name.lower()])
            replacements.append(Replacement(identifier.meta["start"], identifier.meta["end"] + 1, spelling))
    return replacements


def _cte_names(tree: exp.Query) -> set[str]:
    return {cte.alias.lower() for cte in tree.find_all(exp.CTE)}


def _is_stored_table(node: object, cte_names: set[str]) -> bool:
    """Whether the node is a table of the lakehouse, and not one that a WITH clause defines."""
    return isinstance(node, exp.Table) and bool(node.db or node.name.lower() not in cte_names)


def _apply(text: str, replacements: list[Replacement]) -> str:
    """Make the replacements, from the end of the text so that each leaves the positions before it as they are."""
    by_start = {replacement.start: replacement for replacement in replacements}
    for start, replacement in sorted(by_start.items(), reverse=True):
        text = text[:start] + replacement.text + text[replacement.end :]
    return text


def _without_versions(sql: str) -> tuple[str, dict[int, int]]:
    """The text with each `VERSION AS OF` blanked, and the version that stood at each position."""
    code = _TOKEN.sub(lambda quoted: "_" * len(quoted[0]), sql)
    versions = {}
    for clause in _VERSION.finditer(code):
        sql = sql[: clause.start()] + " " * len(clause[0]) + sql[clause.end() :]
        versions[clause.start()] = int(clause[1])
    return sql, versions


def _parse(sql: str) -> exp.Query:
    """The syntax tree of one SELECT, with the position of each name in the text."""
    standard = _TOKEN.sub(_without_backticks, sql)
    try:
        statements = [statement for statement in sqlglot.parse(standard, dialect="postgres") if statement]
    except SqlglotError as error:
        raise UsageError(f"This is not valid SQL: {str(error).splitlines()[0]}") from None
    tree = statements[0] if len(statements) == 1 else None
    if not isinstance(tree, exp.Query) or tree.find(exp.Into, exp.DML):
        raise UsageError("lakewash sql runs one SELECT, and changes nothing.")
    return tree


def _without_backticks(token: re.Match[str]) -> str:
    """A name in backticks as one of the same length in double quotes. Any other token stays as it is."""
    text = token.group()
    return '"' + text[1:-1].replace('"', "_") + '"' if text.startswith("`") else text


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cause(error: Exception) -> str:
    """The engine's message on one line, without its prefixes and its advice about settings."""
    noise = r"^(Generic|DataFusion|External|Arrow)[\w ]*error: | Column names are case sensitive\..*?configuration\."
    return re.sub(noise, "", " ".join(str(error).split()))[:1000]
