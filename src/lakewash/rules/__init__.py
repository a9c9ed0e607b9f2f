"""How to recognise and clean each kind of value or fault, in `expr` alone."""
