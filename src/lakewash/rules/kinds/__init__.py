"""One file for each kind of value. Every module here has a `KIND`."""

import importlib
import pkgutil

from lakewash.rules.kind import Kind

KINDS: list[Kind] = sorted(
    (importlib.import_module(f"{__name__}.{module.name}").KIND for module in pkgutil.iter_modules(__path__)),
    key=lambda kind: kind.precedence,
)
TYPES = ["text", *(name for kind in KINDS for name in kind.types)]


def kind_of(type_name: str | None) -> Kind | None:
    return next((kind for kind in KINDS if (type_name or "").partition("(")[0] in kind.types), None)
