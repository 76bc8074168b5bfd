"""Where entities and components are kept. docs/architecture.md has the reasons."""
