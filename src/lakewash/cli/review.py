"""The command that edits a plan in the browser."""


def review() -> None:
    """Edit a plan in the browser."""
