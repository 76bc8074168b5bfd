"""The `colony` sample: two colonies of ants forage and fight. `rules` has all that they do."""
