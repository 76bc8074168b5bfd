"""What runs a built game: its options, its crashes, and its rehearsal at build time."""
