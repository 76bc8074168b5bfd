"""Compiling kernels: the engine's own loops over arrays. docs/architecture.md has their rules."""
