"""Bytes to text."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding
from lakewash.storage.sources.failures import EmptyError
from lakewash.storage.sources.limits import MIB

CHUNK = 4 * MIB

_ENCODINGS = {"utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "cp1252"}
_CONTROL = re.compile(r"[\x02-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Text:
    """A text file and its encoding, which is None for plain ASCII."""

    path: Path
    encoding: str | None
    planned: bool

    def chunks(self, size: int | None = None) -> Iterator[str]:
        """The text in pieces, with its line ends untouched and no byte-order mark."""
        with self.path.open(encoding=self.encoding or "ascii", newline="") as file:
            try:
                yield file.read(size or CHUNK).lstrip("\ufeff")
                yield from iter(partial(file.read, size or CHUNK), "")
            except UnicodeError:
                if self.planned:
                    raise DataError(
                        f"it is not {self.encoding} text, as the plan says. Change or remove `read.encoding`."
                    ) from None
                raise UsageError(
                    f"it starts as {self.encoding} text and then breaks that encoding. Save it again as UTF-8, or "
                    "name its encoding in the plan's `read.encoding`."
                ) from None

    def head(self) -> str:
        return next(self.chunks(MIB))

    @property
    def findings(self) -> list[Finding]:
        if self.planned or self.encoding != "cp1252":
            return []
        message = "The text is not Unicode and was read as Windows-1252. If letters look wrong, set `read.encoding`."
        return [Finding(None, "encoding", 1, message)]


def open_text(path: Path, planned: str | None) -> Text:
    sample = _sample(path)
    found = None if sample.isascii() else _detect(sample)
    contradicts = planned and found in ("utf-8", "utf-16") and not codecs.lookup(planned).name.startswith(found or "")
    if contradicts and _decodes(Text(path, found, planned=False)):
        raise DataError(
            f"it is {found} text, but the plan says {planned}. "
            f"Set `read.encoding: {found}`, or remove it if the files differ."
        )
    text = Text(path, planned or found, planned=planned is not None)
    head = text.head() if text.encoding or sample.isascii() else None
    if head is None or len(_CONTROL.findall(head)) * 50 > len(head) or head.count("\0") * 5 > len(head) * 2:
        raise UsageError(
            "it is not a table in any format that lakewash reads. If it is text in an encoding other than UTF-8, "
            "Windows-1252 or UTF-16 with a byte-order mark, name that in the plan's `read.encoding`."
        )
    if not head.strip() and len(head) < MIB // 2:
        raise EmptyError
    return text


def _sample(path: Path) -> bytes:
    """The first stretch of the file that is not plain ASCII, which would tell nothing."""
    with path.open("rb") as file:
        chunk = next((chunk for chunk in iter(partial(file.read, MIB), b"") if not chunk.isascii()), b"")
        # Stop before two ASCII bytes, where neither UTF-8 nor UTF-16 is inside a character.
        rest = takewhile(lambda pair: not pair.isascii(), iter(partial(file.read, 2), b""))
        return chunk + b"".join(islice(rest, MIB))


def _detect(sample: bytes) -> str | None:
    """The first encoding that decodes the sample. Ranking by how natural the text looks would garble sound UTF-8."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((spelling for name, spelling in _ENCODINGS.items() if name in possible), None)


def _decodes(text: Text) -> bool:
    try:
        return all(chunk is not None for chunk in text.chunks())
    except UsageError:
        return False
