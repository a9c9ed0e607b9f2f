"""Files, Delta tables and the lakehouse layout."""
