"""A run from end to end: open the source, settle the plan, clean, and commit."""
