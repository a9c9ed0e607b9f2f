"""The former home of these names, which are now in `personal`."""

from lakewash.rules.personal import HIDDEN, mask

__all__ = ["HIDDEN", "mask"]
