"""Users' text as a terminal may safely show it."""


def visible(text: str) -> str:
    """Replace each unprintable character with its escape, so that none can move the cursor or break a line."""
    return "".join(char if char.isprintable() else repr(char).strip("'") for char in text)
