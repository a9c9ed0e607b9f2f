"""Evidence about a table, and the plan proposed from it."""
