"""Open a file, a glob, a folder or a Delta table."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from lakewash.errors import UsageError
from lakewash.findings import Finding
from lakewash.plan.read import Read
from lakewash.storage.sources.combining import combine
from lakewash.storage.sources.delta import is_delta, read_delta
from lakewash.storage.sources.failures import EmptyError, reading
from lakewash.storage.sources.files import read_file
from lakewash.storage.sources.fingerprints import fingerprint_of
from lakewash.storage.sources.locating import Files, is_url, locate
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.source import Source, examples


@contextmanager
def open_source(location: str | Path | Files, read: Read, shown: str | None = None) -> Iterator[Source]:
    """A snapshot of a source, whose rows can be collected until the block ends. Errors call it `shown`."""
    name = location.identity if isinstance(location, Files) else str(location)
    if isinstance(location, str) and is_url(location):
        raise UsageError("Only the embedded engine reads URLs. Use --engine polars, or `lakewash fabric clean`.")
    with ExitStack() as stack:
        with reading(shown or name):
            folder = stack.enter_context(TemporaryDirectory(prefix="lakewash-", ignore_cleanup_errors=True))
            scratch = Scratch(Path(folder))
            if isinstance(location, Files):
                source = _read(location, read, scratch)
            elif is_delta(path := Path(location).expanduser()):
                source = read_delta(path.resolve(), scratch)
            else:
                source = _read(locate(path), read, scratch)
        yield source


def _read(files: Files, read: Read, scratch: Scratch) -> Source:
    tables, parts, empty = {}, {}, []
    with ThreadPoolExecutor(1) as beside:
        for name, path in files.paths.items():
            try:
                with nullcontext() if files.single else reading(name):
                    digest = beside.submit(fingerprint_of, path)
                    tables[name] = read_file(path, read, scratch)
            except EmptyError:
                empty.append(name)
            parts[name] = digest.result()
    if not tables:
        raise EmptyError("it is empty." if files.single else "all of its files are empty.")
    table = next(iter(tables.values())) if files.single else combine(tables)
    findings = files.findings + table.findings
    if not files.single:
        empty += [name for name, each in tables.items() if each.rows.head(1).collect().is_empty()]
    if empty:
        findings.append(
            Finding(None, "empty_files", len(empty), "Some files hold no rows.", "warning", examples(sorted(empty)))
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
    )
