"""Code that runs inside the notebooks. It is copied into them, and needs only pyspark and the standard library."""
