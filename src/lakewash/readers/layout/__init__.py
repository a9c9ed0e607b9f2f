"""Find the table inside a file or a worksheet: its titles, header, rows, totals and notes."""
