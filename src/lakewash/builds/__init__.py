"""Build a lakehouse: bronze files to silver tables to a star schema."""
