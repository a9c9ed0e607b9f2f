"""Readers that turn files, Delta tables and frames into a `Source`.

`snapshot` is the way in. It asks `locations` for the files, `formats` for the reader of each, and `folder` to stack
them. Delimited text and worksheets share `layout`, which finds the table among titles, totals and notes.
"""

from lakewash.readers.errors import reading
from lakewash.readers.frames import from_frame
from lakewash.readers.snapshot import open_source
from lakewash.readers.source import Source

__all__ = ["Source", "from_frame", "open_source", "reading"]
