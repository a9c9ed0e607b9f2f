"""The code that notebooks embed.

It may import only pyspark, the standard library, and other lakewash modules that keep the same rule. A notebook gets
a copy of each definition that it uses, so prefer a small function to a method: it can be left out.
"""
