"""`init`, the twin of the command that proposes a build."""

import os
from typing import Any

from lakewash.places import document_path


def init(
    folder: str | os.PathLike[str],
    file: str | os.PathLike[str] = "lakehouse.yaml",
    *,
    locale: str | None = None,
    timezone: str | None = None,
    reshape: bool = False,
) -> dict[str, Any]:
    """Propose a build file and its plans for a folder, and save them. Nothing is overwritten.

    Args:
        folder: A folder of files or of Delta tables, on this machine or on OneLake.
        file: The build file to write. The plans go in `plans` beside it.
        locale: The build's locale, such as `es-ES`.
        timezone: The build's time zone, such as `Europe/Madrid`.
        reshape: Give each table that looks untidy the first way that is suggested to reshape it.

    Returns:
        A dictionary with the `tables`, their `keys` and `references`, and the `models`, `dimensions` and `facts`.
        `unread` has the error of each file that could not be read.

    Raises:
        UsageError: The build file exists, or the folder holds no table that can be read.
        StorageError: Reading or writing failed.

    Example:
        >>> import lakewash as lw
        >>> proposed = lw.init("examples/retail/bronze", "shop/lakehouse.yaml")
        >>> proposed["keys"]["lineas"]
        ['id_pedido', 'linea']
        >>> proposed["references"][0]
        {'from': 'lineas.id_pedido', 'to': 'pedidos.id_pedido'}
    """
    from lakewash.discovery import command  # Only this function needs it, so a clean does not wait for it.

    return command.init(os.fspath(folder), document_path(file).expanduser(), locale, timezone, reshape)
