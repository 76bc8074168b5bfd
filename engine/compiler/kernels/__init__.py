"""Compiling kernels, which are loops over arrays. docs/architecture.md has their rules."""
