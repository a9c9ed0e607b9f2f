"""Dimensions and facts. A notebook embeds these modules, so they need only the standard library."""
