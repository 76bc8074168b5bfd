"""Clips, played on a model's nodes and morph targets."""
