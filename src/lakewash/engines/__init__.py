"""The engines, Polars and Spark, which evaluate expressions on tables. They know operations, not cleaning rules.

Start at `table`, the interface that both implement.
"""
