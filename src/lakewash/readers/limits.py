"""The largest input that lakewash accepts. Each limit is far above real use."""

from lakewash.errors import UsageError

MIB = 2**20

COLUMNS = 5_000
FIELD_CHARACTERS = 10_000_000
LINE_CHARACTERS = 50_000_000
UNPACKED_BYTES = 512 * MIB
UNPACKED_RATIO = 200
IN_MEMORY_BYTES = 2048 * MIB


def check_columns(count: int) -> None:
    """Refuse a table with too many columns."""
    if count > COLUMNS:
        raise UsageError(f"it has {count:,} columns and the limit is {COLUMNS:,}. Check the separator, or split it.")


def check_field(length: int) -> None:
    """Refuse a field of too many characters."""
    if length > FIELD_CHARACTERS:
        raise UsageError(f"one field is longer than the limit of {FIELD_CHARACTERS:,} characters.")


def check_line(length: int) -> None:
    """Refuse a line of too many characters."""
    if length > LINE_CHARACTERS:
        raise UsageError(f"one line is longer than the limit of {LINE_CHARACTERS:,} characters.")


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse an archive that grows beyond all proportion when it is unpacked. Both sizes are in bytes."""
    if unpacked > max(UNPACKED_BYTES, packed * UNPACKED_RATIO):
        raise UsageError(
            f"it unpacks to over {UNPACKED_BYTES // MIB} MiB and over {UNPACKED_RATIO} times its size, which is the "
            "limit. If that is expected, unpack it or save it as CSV first."
        )


def check_in_memory(size: int, instead: str) -> None:
    """Refuse a file that must be held in memory and is too large. `instead` is a format that streams."""
    if size > IN_MEMORY_BYTES:
        raise UsageError(f"it holds more than the limit of {IN_MEMORY_BYTES // MIB:,} MiB. Save it as {instead}.")
