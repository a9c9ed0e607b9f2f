"""Turn a plan into a program that any engine can run, and run it.

`compile.py` has the order of the steps, and says how to add one. `execution.py` runs the program.
"""
