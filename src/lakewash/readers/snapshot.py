"""Open a file, a glob, a folder or a Delta table."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from operator import attrgetter
from pathlib import Path

from lakewash.errors import StorageError, UsageError
from lakewash.files import temporary_folder
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.delta import is_delta, read_delta
from lakewash.readers.errors import EmptyError, reading
from lakewash.readers.folder import combine
from lakewash.readers.formats import read_file
from lakewash.readers.locations import Files, fingerprint_of, is_url, locate
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import Source, examples

SMALL_FILE = 4 * 2**20


@contextmanager
def open_source(location: str | Path | Files, read: Read, shown: str | None = None) -> Iterator[Source]:
    """A snapshot of a source, whose rows can be collected until the block ends. Errors call it `shown`."""
    name = location.identity if isinstance(location, Files) else str(location)
    if isinstance(location, str) and is_url(location):
        raise UsageError("Only Polars reads URLs. Use --engine polars, or `lakewash fabric clean`.")
    with ExitStack() as stack:
        with reading(shown or name):
            scratch = Scratch(stack.enter_context(temporary_folder()))
            if isinstance(location, Files):
                source = _read(location, read, scratch)
            elif is_delta(path := Path(location).expanduser()):
                source = read_delta(path.resolve(), scratch)
            else:
                source = _read(locate(path), read, scratch)
        yield source


@contextmanager
def _unchanged(file: Path) -> Iterator[None]:
    """Half of one version and half of the next would pass for a table, or for a damaged file."""
    state = attrgetter("st_ino", "st_size", "st_mtime_ns")
    before = state(file.stat())
    try:
        yield
    finally:
        if state(file.stat()) != before:
            raise StorageError("it changed while it was being read. Run again when it is complete.")


def _read(files: Files, read: Read, scratch: Scratch) -> Source:
    tables, parts, empty = {}, {}, []
    sizes = [path.stat().st_size for path in files.paths.values()]
    scratch.expect(sum(sizes))
    with ThreadPoolExecutor(1) as beside:
        for name, path in files.paths.items():
            try:
                with nullcontext() if files.single else reading(name), _unchanged(path):
                    digest = beside.submit(fingerprint_of, path)
                    try:
                        tables[name] = read_file(path, read, scratch)
                    finally:
                        parts[name] = digest.result()
            except EmptyError:
                empty.append(name)
    if not tables:
        raise EmptyError("it is empty." if files.single else "all of its files are empty.")
    small = max(sizes) < SMALL_FILE
    table = next(iter(tables.values())) if files.single else combine(tables, scratch.merged if small else list)
    findings = files.findings + table.findings
    if not files.single:
        empty += [name for name, each in tables.items() if each.rows.head(1).collect().is_empty()]
    if empty:
        findings.append(
            Finding(
                None,
                "empty_files",
                len(empty),
                Message("empty_files"),
                "warning",
                examples(sorted(empty)),
                example_kind="names",
            )
        )
    return Source(
        table.rows,
        table.read,
        findings,
        files.name,
        files.identity,
        parts,
        None,
        list(files.paths.values()),
        table.native,
        table.skipped,
    )
