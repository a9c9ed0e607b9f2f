"""A local page for editing a plan."""
