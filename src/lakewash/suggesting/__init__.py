"""Find repairs in a table's own evidence."""
