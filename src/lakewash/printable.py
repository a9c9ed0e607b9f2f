"""Users' text as a terminal may safely show it."""


def visible(text: str) -> str:
    """Each control character becomes its escape, so none can move the cursor or break a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
