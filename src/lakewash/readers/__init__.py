"""Files, Delta tables and frames, read into rows."""

from lakewash.readers.errors import reading
from lakewash.readers.frames import from_frame
from lakewash.readers.snapshot import open_source
from lakewash.readers.source import Source

__all__ = ["Source", "from_frame", "open_source", "reading"]
