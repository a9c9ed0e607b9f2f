"""Whether a few values that differ from the rest are slips, or data. Needs only the standard library."""

import re
from collections import Counter

FEW_IN = 20
NO_VALUE = (
    r"(?iu:[(\[]?(?:error|erro|err(?::[0-9]+)?|#+|#¡?[a-zú]+!|#error|inv[aá]lido?|tb[acd]|n[./]? ?[ad]|s[./] ?[df]"
    r"|pendiente|pendente|pending|pdte|(?:por|a|sin) (?:confirmar|definir|determinar|especificar)|undefined"
    r"|(?:a )?consultar|sob consulta|on request"
    r"|desconocida|desconhecid[ao]|ignorado|sin (?:fecha|informaci[oó]n)|sem (?:dados?|data|informa[cç][aã]o)"
    r"|no (?:data|date|aplica|disponible|informado)|n[aã]o (?:consta|dispon[ií]vel|informado|se aplica)"
    r"|not (?:applicable|available|known|provided|recorded|reported|specified))[.)\]]?"
    r"|[0-9]{1,2}(?:[/.-]{2}[0-9]{1,2}[/.-]|[/.-][0-9]{1,2}[/.-]{2})[0-9]{4})"
)
"""What plainly stands where a number or a date is lacking: `pendiente`, `TBD`, an error, or a broken date."""


def are_slips(leftovers: Counter[str], readable: int) -> bool:
    """Whether the unreadable values of a column may be cleared. Any other word, however rare, may carry meaning."""
    return readable >= leftovers.total() and all(re.fullmatch(NO_VALUE, text) for text in leftovers)


def may_be_slips(proofs: int, doubtful: int) -> bool:
    """Whether the values that prove a reading are too few to be trusted with all those that depend on it."""
    return 0 < FEW_IN * proofs <= doubtful and proofs <= max(3, 0.005 * doubtful)
