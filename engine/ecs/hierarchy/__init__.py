"""Poses, the hierarchy, and the World that holds them."""
