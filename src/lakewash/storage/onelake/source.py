"""A source on OneLake. Files are downloaded, and then read as local ones are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lakewash.errors import UsageError
from lakewash.plan.read import Read
from lakewash.storage.onelake.address import FORM, Address
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.tables import read_table
from lakewash.storage.sources import Source, open_source, reading
from lakewash.storage.sources.locating import WILDCARD, locate
from lakewash.storage.sources.scratch import Scratch


@contextmanager
def open_onelake(url: str, read: Read) -> Iterator[Source]:
    address = Address.parse(url).checked()
    if not address.parts:
        raise UsageError(f"{address} is a whole lakehouse. Name a table or file in it: {FORM}.")
    lake = OneLake()
    with TemporaryDirectory(prefix="lakewash-", ignore_cleanup_errors=True) as temporary:
        root = Path(temporary).resolve()
        is_folder = (lake.entries(address.parent) or {}).get(address.name)
        if is_folder and lake.has_log(address):
            yield read_table(lake, address, Scratch(root))
            return
        with reading(str(address)):
            _outline(lake, address, root, is_folder)
            for file in locate(root.joinpath(*address.parts)).paths.values():
                with file.open("wb") as copy:
                    lake.download(address.lakehouse / file.relative_to(root), copy)
        with open_source(root.joinpath(*address.parts), read, str(address)) as source:
            yield replace(source, identity=str(address), paths=[])


def _outline(lake: OneLake, address: Address, root: Path, is_folder: bool | None) -> None:
    """Copy the names alone, as empty files, so that the local rules can say which of them make the source."""

    def copy(folder: Address, pattern: tuple[str, ...]) -> None:
        for name, nested in (lake.entries(folder) or {}).items():
            path = _place(root, folder / name, nested)
            if not nested or name == "_delta_log":
                continue
            if pattern[:1] == ("**",) or (not pattern and "=" in name):
                copy(folder / name, pattern)
            elif len(pattern) > 1 and path.match(pattern[0]):
                copy(folder / name, pattern[1:])

    if is_folder is not None:
        _place(root, address, is_folder)
        if is_folder:
            copy(address, ())
    elif wild := [i for i, part in enumerate(address.parts) if WILDCARD.search(part)]:
        copy(replace(address, parts=address.parts[: wild[0]]), address.parts[wild[0] :])


def _place(root: Path, address: Address, is_folder: bool) -> Path:
    path = root.joinpath(*address.parts)
    if not path.is_relative_to(root):  # On Windows, a name such as `C:` would start another path.
        raise UsageError(f"the name {address.name} cannot be used on this system.")
    (path if is_folder else path.parent).mkdir(parents=True, exist_ok=True)
    if not is_folder:
        path.touch()
    return path
