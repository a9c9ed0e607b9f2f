"""OneLake as a source and a target, and the signed-in HTTP that it shares with Fabric's REST API."""

from lakewash.errors import UsageError

try:
    import azure.core  # noqa: F401
except ImportError:
    raise UsageError(
        "Fabric and OneLake need their extra: in a clone of lakewash, run pip install '.[fabric]'."
    ) from None
