"""Scene files: TOML that describes entities, and never runs code."""
