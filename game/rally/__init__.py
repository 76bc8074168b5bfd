"""A race against the clock, over hills."""
