"""Snapshots, saved games, recordings and rewinding."""
