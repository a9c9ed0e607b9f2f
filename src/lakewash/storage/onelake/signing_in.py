"""Whose tokens are used: a fixed one, the Fabric notebook's, or those of azure-identity's default chain."""

import importlib
import logging
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import Any

from azure.core.credentials import AccessToken, TokenCredential

from lakewash.errors import UsageError
from lakewash.storage.onelake.endpoints import ONELAKE, Endpoint

ASSUMED_LIFE = 600
_storage_tokens: Callable[[], str] | None = None


@dataclass(frozen=True)
class Supplied:
    """A token of unknown age, which is therefore asked for again every few minutes."""

    token: Callable[[], str] = field(repr=False)

    def get_token(self, *scopes: str, **_: Any) -> AccessToken:
        return AccessToken(self.token(), int(time.time()) + ASSUMED_LIFE)


def use_storage_tokens(get_token: Callable[[], str]) -> None:
    """Take OneLake's tokens from this function, in a process that a notebook started and that cannot sign in."""
    global _storage_tokens
    _storage_tokens = get_token


def credential(endpoint: Endpoint) -> TokenCredential:
    variable = endpoint.variable("TOKEN")
    if token := os.environ.get(variable, "").strip():
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError(f"{variable} must hold the token alone, with no spaces or line breaks.")
        return Supplied(lambda: token)
    if endpoint.is_plain_http:
        raise UsageError(f"Your sign-in is never sent over plain HTTP. Set {variable} for {endpoint.url}.")
    if endpoint == ONELAKE and _storage_tokens:
        return Supplied(_storage_tokens)
    if endpoint == ONELAKE and (notebook := _notebook_credentials()):
        return Supplied(lambda: notebook.getToken("storage"))
    return _default_chain()


def _notebook_credentials() -> Any:
    """Outside Fabric, a package of this name is only a stub for editors, whose tokens are empty."""
    try:
        credentials = importlib.import_module("notebookutils").credentials
    except ImportError:
        return None
    return credentials if credentials.getToken("storage") else None


@cache
def _default_chain() -> TokenCredential:
    if not find_spec("azure.identity"):
        raise UsageError("Signing in needs the extra: in a clone of lakewash, run pip install '.[fabric]'.")
    from azure.identity import DefaultAzureCredential

    logging.getLogger("azure.identity").addHandler(logging.NullHandler())  # It would print each failure twice.
    return DefaultAzureCredential()
