"""Whether a few values that differ from the rest are slips, or data. Needs only the standard library."""

from collections import Counter

FEW_IN = 20
MEND_SLIPS = "if only these values are wrong, mend them with replace"


def are_slips(leftovers: Counter[str], readable: int) -> bool:
    """`leftovers` are shapes, with every digit as 9.

    A few words such as `pendiente` are slips. So are values with digits, if each shape of them is rare.
    """
    total = readable + leftovers.total()
    words = Counter({text: n for text, n in leftovers.items() if "9" not in text and "0" not in text})
    garbled = leftovers - words
    few_words = words.total() <= max(1, 0.3 * total) and (len(words) <= 5 or words.total() <= 0.02 * total)
    rare = all(n <= max(total >= 8, 0.005 * total) for n in garbled.values())
    return readable > leftovers.total() and few_words and rare and garbled.total() <= max(1, 0.03 * total)


def may_be_slips(proofs: int, doubtful: int) -> bool:
    """Whether the values that prove a reading are too few to be trusted with all those that depend on it."""
    return 0 < FEW_IN * proofs <= doubtful and proofs <= max(3, 0.005 * doubtful)
