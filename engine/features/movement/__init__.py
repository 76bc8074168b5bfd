"""Components that move entities."""
