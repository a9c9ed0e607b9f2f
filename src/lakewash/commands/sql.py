"""Run a SELECT over a lakehouse's tables, on the engine inside deltalake."""

import re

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


def query(sql: str, lakehouse: str | None) -> pl.DataFrame:
    """Run one SELECT. The engine gets the text as written, except for the names of tables and the case of columns."""
    home = Lakehouse(lakehouse or DEFAULT_LAKEHOUSE)
    plain, versions = _without_versions(sql)
    tree = _parsed(plain)
    engine = QueryBuilder(
        {
            "datafusion.sql_parser.enable_ident_normalization": "false",
            "datafusion.sql_parser.parse_float_as_decimal": "true",
        }
    )
    aliases = [node.alias for node in tree.find_all(exp.Alias, exp.CTE, exp.Subquery, exp.Table) if node.alias]
    names: list[str] = []
    cte_names = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}

    def is_stored_table(node: object) -> bool:
        return isinstance(node, exp.Table) and bool(node.db or node.name.lower() not in cte_names)

    edits: dict[int, tuple[int, str]] = {}  # For the start of each stretch of text, its end and its replacement.
    for i, table in enumerate(tree.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and is_stored_table(table):
            start, end = table.parts[0].meta["start"], table.this.meta["end"] + 1
            store, output = home.table(".".join(part.name for part in table.parts))
            delta = store.writer.table(output, versions.pop(end, None))
            engine.register(f"t{i}", delta)
            names += [*(field.name for field in delta.schema().fields), table.name]
            edits[start] = end, f"t{i}" if table.alias else f"t{i} AS {_quoted(table.name)}"
    if versions:
        raise UsageError("VERSION AS OF goes right after the name of a table.")
    spellings = {name.lower(): name for name in reversed(names + aliases)}
    for identifier in tree.find_all(exp.Identifier):
        needs_respelling = identifier.name not in names and identifier.name.lower() in spellings
        if needs_respelling and "start" in identifier.meta and not is_stored_table(identifier.parent):
            edits[identifier.meta["start"]] = identifier.meta["end"] + 1, _quoted(spellings[identifier.name.lower()])
    for start, (end, text) in sorted(edits.items(), reverse=True):
        plain = plain[:start] + text + plain[end:]
    try:
        rows = pl.DataFrame(engine.execute(plain).read_all())
    except Exception as error:  # The engine raises plain exceptions once it has begun to stream.
        raise UsageError(f"The query failed: {_cause(error)}") from None
    asked = [column.alias for column in tree.selects if column.alias and column.alias not in rows.columns]
    return rows.rename({spellings[alias.lower()]: alias for alias in asked}, strict=False)


def _without_versions(sql: str) -> tuple[str, dict[int, int]]:
    """The text with each `VERSION AS OF` blanked, and the version that stood at each position."""
    code = _TOKEN.sub(lambda quoted: "_" * len(quoted[0]), sql)
    versions = {}
    for clause in _VERSION.finditer(code):
        sql = sql[: clause.start()] + " " * len(clause[0]) + sql[clause.end() :]
        versions[clause.start()] = int(clause[1])
    return sql, versions


def _parsed(sql: str) -> exp.Query:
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
    noise = r"^(Generic|DataFusion|External|Arrow)[\w ]*error: | Column names are case sensitive\..*?configuration\."
    return re.sub(noise, "", " ".join(str(error).split()))[:1000]
