"""A race over hills: against the clock alone, or for up to four, in split screen or online."""
