"""The App, which puts the features together."""
