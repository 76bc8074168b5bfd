"""The `ecliptic` command: one file a command."""
