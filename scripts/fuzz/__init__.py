"""Fuzzers for all that a peer sends. CONTRIBUTING.md says how to run them.

Each target is a module with `seeds()`, which makes a first corpus, and `run(data)`, which raises only for a
fault of the engine's. They need no atheris, so the tests run them too.
"""
