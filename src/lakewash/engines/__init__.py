"""Polars and Spark. They know operations, not rules."""
