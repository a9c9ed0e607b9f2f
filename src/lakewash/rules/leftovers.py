"""The former home of these names, which are now in `verdicts`."""

from lakewash.rules.verdicts import FEW_IN, NO_VALUE

__all__ = ["FEW_IN", "NO_VALUE"]
