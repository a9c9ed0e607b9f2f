"""Files, Delta tables and frames, read into rows."""

from lakewash.storage.sources.failures import reading
from lakewash.storage.sources.frames import from_frame
from lakewash.storage.sources.opening import open_source
from lakewash.storage.sources.source import Source

__all__ = ["Source", "from_frame", "open_source", "reading"]
