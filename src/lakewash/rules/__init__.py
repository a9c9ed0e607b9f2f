"""How to recognise and clean each kind of value or fault.

A rule builds `expr` expressions and never touches an engine, so it is written once for Polars, Spark and the notebooks.
Start with `kind.py`, which says what a kind of value is, and `kinds/boolean.py`, which is the simplest kind.
"""
