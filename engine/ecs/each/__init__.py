"""`App.each`: a function of one entity, compiled into a sweep over all. docs/compiled.md is its manual."""
