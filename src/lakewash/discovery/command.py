"""What `lakewash init` does: propose a build file and its plans for a folder, and save them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lakewash import progress
from lakewash.builds.node import counted
from lakewash.commands.plans import Options, with_options
from lakewash.discovery.build_text import Places, build_text
from lakewash.discovery.folder import Folder, list_folder
from lakewash.discovery.keys import find_keys, settle_key
from lakewash.discovery.loads import check_key_across_files, choose_load, declare_key
from lakewash.discovery.reading import FolderReader
from lakewash.discovery.references import find_references
from lakewash.discovery.star import Star, find_dimensions
from lakewash.discovery.table import Link, Table
from lakewash.errors import StorageError, UsageError
from lakewash.files import temporary_folder
from lakewash.places import data_place
from lakewash.plan import Plan
from lakewash.reserved import ROW
from lakewash.storage.file_system import LocalFileSystem


def init(location: str, file: Path, locale: str | None, timezone: str | None, reshape: bool = False) -> dict[str, Any]:
    """Propose a build for the folder at `location`, save it as `file`, and return a summary of it."""
    if file.exists() or file.is_symlink():
        raise _exists(file)
    start = _start(locale, timezone)
    folder = list_folder(data_place(location))
    with temporary_folder() as scratch:
        reader = FolderReader(folder, start, scratch, reshape)
        tables = reader.read()
        if not tables:
            errors = "".join(f"\n{path}: {error}" for path, error in reader.unread.items())
            raise UsageError(f"{location} holds no table that can be read. Nothing was written.{errors}")
        star = _design(tables)
        plans = _plan_paths(tables, file.parent)
        places = Places(
            folder=folder.name,
            sources={table: folder.seen_from(file.parent, table.group.pattern) for table in tables},
            plans={table: path for table, path in plans.items() if path != f"plans/{table.name}.yaml"},
        )
        settings = {"locale": start.locale, "timezone": start.timezone}
        text = build_text(tables, star, places, settings, _left_out(folder, reader))
    _save(file, text, {file.parent / path: table.plan.to_yaml() for table, path in plans.items()})
    return _summary(file, tables, star, places, plans) | {"ignored": folder.ignored, "unread": reader.unread}


def _start(locale: str | None, timezone: str | None) -> Plan:
    """An empty plan with the user's options."""
    start = with_options(None, Options(locale=locale))
    try:
        start.timezone = timezone
    except ValueError:
        raise UsageError(f"The time zone cannot be {timezone}. Give a name such as Europe/Madrid, or UTC.") from None
    return start


def _design(tables: Sequence[Table]) -> Star:
    """Work out the tables' keys, references and loads, and the star that they make."""
    progress.stage("Finding keys")
    for table in tables:
        find_keys(table)
        check_key_across_files(table)
    progress.stage("Finding references")
    find_references(tables)
    referenced = [link.key for table in tables for link in table.links]
    for table in tables:
        settle_key(table, any(key is table.key for key in referenced))
    dimensions = find_dimensions(tables)
    for table in tables:
        choose_load(table, table in dimensions)
    star = Star(tables, dimensions)
    numbered = {query.table for query in star.models if query.key == [ROW]}
    for table in tables:
        declare_key(table, needs_row_number=table in numbered)
    return star


def _plan_paths(tables: Sequence[Table], directory: Path) -> dict[Table, str]:
    """Where each plan goes, from the build file's folder. One that is there already keeps its name."""
    paths: dict[Table, str] = {}
    for table in tables:
        path, number = f"plans/{table.name}.yaml", 1
        while (directory / path).exists() or (directory / path).is_symlink():
            number += 1
            path = f"plans/{table.name}-{number}.yaml"
        paths[table] = path
    return paths


def _left_out(folder: Folder, reader: FolderReader) -> list[str]:
    """Comments on what is not in the build. An error may quote a value, and a document's name may be a person's."""
    notes = []
    if reader.unread:
        notes.append(f"Could not be read: {'; '.join(reader.unread)}. For the reason, run lakewash plan FILE.")
    if folder.ignored:
        notes.append(f"Left out as documents, notes or copies: {counted(len(folder.ignored), 'file')}.")
    return notes


def _exists(file: Path) -> UsageError:
    return UsageError(f"{file} exists, and init overwrites nothing. Name another file with -o, or delete that one.")


def _save(file: Path, text: str, plans: dict[Path, str]) -> None:
    """Save the plans and then the build file, or none of them."""
    files, saved = LocalFileSystem(), []
    try:
        for path, content in {**plans, file: text}.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not files.write_new(path, content):
                raise _exists(path)
            saved.append(path)
    except BaseException as error:
        for path in saved:
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise StorageError(f"Cannot write {error.filename or file}: {error.strerror}.") from None
        raise


def _pairs(links: Sequence[Link]) -> list[dict[str, str]]:
    return [
        {"from": f"{link.child.name}.{name}", "to": f"{link.parent.name}.{part}"}
        for link in links
        for name, part in zip(link.columns, link.key.columns, strict=True)
    ]


def _summary(
    file: Path, tables: Sequence[Table], star: Star, places: Places, plans: dict[Table, str]
) -> dict[str, Any]:
    gold: dict[Table, list[str]] = {table: [] for table in tables}
    queries = {fact.name: fact.query for fact in star.facts} | {entry.name: entry.query for entry in star.dimensions}
    for name, query in queries.items():
        gold[query.table].insert(0, name)
        for parent in dict.fromkeys(join.link.parent for join in query.joins):
            gold[parent].append(name)
    return {
        "status": "proposed",
        "file": str(file),
        "tables": [
            {
                "table": table.name,
                "source": places.sources[table],
                "sheet": table.sheet,
                "files": len(table.group.files),
                "rows": table.height,
                "load": table.load.get("load", "overwrite"),
                "plan": str(file.parent / plans[table]),
                "gold": gold[table],
                "questions": table.questions,
            }
            for table in tables
        ],
        "keys": {table.name: list(table.key.columns) for table in tables if table.key},
        "references": _pairs([link for table in tables for link in table.links]),
        "doubtful": _pairs([link for table in tables for link in table.doubts]),
        "models": [query.model for query in star.models],
        "dimensions": [entry.name for entry in [*star.dimensions, star.calendar] if entry],
        "facts": {fact.name: fact.query.table.name for fact in star.facts},
    }
