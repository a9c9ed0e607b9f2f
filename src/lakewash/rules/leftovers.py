"""Whether the values that a type cannot read are slips, to be cleared and listed, or data of another shape."""

from collections import Counter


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
