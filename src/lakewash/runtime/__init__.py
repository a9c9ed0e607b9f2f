"""The load cycle, and all else that notebooks embed.

`load.py` is the cycle: check the target, write, commit and record. `append.py` has what only an append needs.

This package may import only pyspark, the standard library, and other lakewash modules that keep the same rule. A
notebook gets a copy of each function, constant and method that it uses, so keep apart what only some plans need.
"""
